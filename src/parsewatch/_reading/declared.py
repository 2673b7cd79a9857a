"""The shape that a request declares, checked loosely.

Applications accept "1" for 1, extra keys and omitted defaults, even under `strict`. So only keys and container
types are checked, and scalars are left to the application's own validator.
"""

from typing import Any

from parsewatch._events import Outcome
from parsewatch._reading.result import AnyReading, Reading
from parsewatch._reading.shapes import Shape, whole
from parsewatch._reading.subschemas import Node, alternatives, members, parts, required_keys, resolve, types_of

Flaw = tuple[tuple[str, ...], str]
"""A path of declared keys, and the kind of error."""

MISNAMED = "misnamed"
"""A declared key is missing beside one that is not declared."""

_CONTAINERS: dict[type, str] = {dict: "object", list: "array"}


class Declared(Shape):
    def __init__(self, schema: Node) -> None:
        self.schema = schema
        self.names = self._members = members(resolve(schema, schema))
        if len(self._members) == 1:
            self.key = next(filter(self._is_list, self._members), None)

    def fit(self, data: Any) -> AnyReading:
        if flaw := _Check(self.schema).flaw(self.schema, data):
            path, error = flaw
            lacks_list = error in ("missing", MISNAMED) and len(path) == 1 and self._is_list(path[0])
            outcome = Outcome.MISSING_KEY if lacks_list else Outcome.SCHEMA_MISMATCH
            return Reading(outcome, field_errors={(".".join(path[:8]) or "(root)", error): 1})
        entries = data.get(self.key, []) if self.key is not None and isinstance(data, dict) else data
        return whole(entries) if isinstance(entries, list) else Reading(Outcome.OK, data)

    def _is_list(self, key: str) -> bool:
        return "array" in types_of(resolve(self._members.get(key), self.schema))


class Wrapped(Shape):
    """A list that a framework asks for under a key of its own, since a tool's schema has to be an object."""

    def __init__(self, key: str, wanted: Shape) -> None:
        self.key, self.names, self.item, self._wanted = key, (key,), wanted.item, wanted

    def fit(self, data: Any) -> AnyReading:
        has_key = isinstance(data, dict) and self.key in data
        return self._wanted.fit(data[self.key]) if has_key else Reading(Outcome.MISSING_KEY)


class _Check:
    def __init__(self, root: Node) -> None:
        self._root = root
        # A schema that refers to itself would otherwise take for ever, or time exponential in the answer's depth.
        self._known: dict[tuple[int, int], Flaw | None] = {}

    def flaw(self, schema: Any, data: Any) -> Flaw | None:
        if not (node := resolve(schema, self._root)):
            return None
        pair = id(node), id(data)
        if pair not in self._known:
            self._known[pair] = None
            self._known[pair] = self._of_type(node, data) or self._of_branches(node, data) or self._inside(node, data)
        return self._known[pair]

    def _of_type(self, node: Node, data: Any) -> Flaw | None:
        types, container = types_of(node), _CONTAINERS.get(type(data))
        if container is not None:
            fits = container in types
        else:
            fits = bool(types - {"object", "array", "null"}) or (data is None and "null" in types)
        return None if fits or not types else ((), "type")

    def _of_branches(self, node: Node, data: Any) -> Flaw | None:
        if (choices := alternatives(node)) and all(self.flaw(choice, data) for choice in choices):
            return self.flaw(choices[0], data)
        return next(filter(None, (self.flaw(part, data) for part in parts(node))), None)

    def _inside(self, node: Node, data: Any) -> Flaw | None:
        if isinstance(data, list):
            return next(filter(None, (self.flaw(node.get("items"), entry) for entry in data)), None)
        if not isinstance(data, dict):
            return None
        declared = members(node)
        for key, schema in declared.items():
            if key in data:
                if flaw := self.flaw(schema, data[key]):
                    return (key, *flaw[0]), flaw[1]
            elif not data.keys() <= declared.keys():  # A default would hide that.
                return (key,), MISNAMED
            elif key in required_keys(node) and not self._has_default(schema):
                return (key,), "missing"
        return None

    def _has_default(self, schema: Any) -> bool:
        """Strict mode lists every key as required, and drops a default of null."""
        if isinstance(schema, dict) and "default" in schema:
            return True
        node = resolve(schema, self._root)
        return any("null" in types_of(each) for each in (node, *alternatives(node)))
