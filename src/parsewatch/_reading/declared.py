"""The shape that a request declares, checked loosely.

Applications accept "1" for 1, extra keys and omitted defaults, even under `strict`. So only keys and container
types are checked, and scalars are left to the application's own validator.
"""

import marshal
from functools import lru_cache
from typing import Any

from parsewatch._events import Outcome
from parsewatch._forking import cached_property
from parsewatch._interrupts import ignoring
from parsewatch._reading.result import AnyReading, Reading
from parsewatch._reading.shapes import Shape, whole
from parsewatch._reading.subschemas import Node, alternatives, members, parts, required_keys, resolve, types_of

Flaw = tuple[tuple[str, ...], str]
"""A path of declared keys, and the kind of error."""
Known = dict[tuple[int, int], Flaw | None]
"""By rule and value. A schema that refers to itself would otherwise take for ever, or time exponential in the depth."""

MISNAMED = "misnamed"
"""A declared key is missing beside one that is not declared."""

_KINDS: dict[type, str] = {dict: "object", list: "array", type(None): "null"}
_ANYTHING: Node = {}
_SCALARS = {"scalar", "null"}
_LARGEST_CACHED = 64 * 1024


class Declared(Shape):
    def __init__(self, schema: Node) -> None:
        self.schema, self._rules = schema, _Rules(schema)
        self.names = self._members = members(resolve(schema, schema))
        if len(self._members) == 1:
            self.key = next(filter(self._is_list, self._members), None)

    def fit(self, data: Any) -> AnyReading:
        if flaw := self._rules.of(self.schema).flaw(data, {}):
            path, error = flaw
            lacks_list = error in ("missing", MISNAMED) and len(path) == 1 and self._is_list(path[0])
            outcome = Outcome.MISSING_KEY if lacks_list else Outcome.SCHEMA_MISMATCH
            return Reading(outcome, field_errors={(".".join(path[:8]) or "(root)", error): 1})
        entries = data.get(self.key, []) if self.key is not None and isinstance(data, dict) else data
        return whole(entries) if isinstance(entries, list) else Reading(Outcome.OK, data)

    def _is_list(self, key: str) -> bool:
        return "array" in types_of(resolve(self._members.get(key), self.schema))


def declared(schema: Node) -> Declared:
    """A call site sends the same schema every time, so its rules are worked out once."""
    with ignoring(ValueError):  # It holds something other than plain data.
        if len(written := marshal.dumps(schema, 2)) <= _LARGEST_CACHED:
            return _of_written(written)
    return Declared(schema)


@lru_cache(maxsize=64)
def _of_written(written: bytes) -> Declared:
    return Declared(marshal.loads(written))


class Wrapped(Shape):
    """A list that a framework asks for under a key of its own, since a tool's schema has to be an object."""

    def __init__(self, key: str, wanted: Shape) -> None:
        self.key, self.names, self.item, self._wanted = key, (key,), wanted.item, wanted

    def fit(self, data: Any) -> AnyReading:
        has_key = isinstance(data, dict) and self.key in data
        return self._wanted.fit(data[self.key]) if has_key else Reading(Outcome.MISSING_KEY)


class _Rule:
    """What one node of a schema asks, worked out once."""

    def __init__(self, node: Node, rules: "_Rules") -> None:
        self._node, self._rules = node, rules
        types = types_of(node)
        self._kinds = (types | _SCALARS if types - {*_KINDS.values()} else types) or {*_KINDS.values(), *_SCALARS}
        self._choices, self._parts = alternatives(node), parts(node)
        self._has_branches = bool(self._choices or self._parts)

    def flaw(self, data: Any, known: Known) -> Flaw | None:
        if _KINDS.get(type(data), "scalar") not in self._kinds:
            return (), "type"
        if not self._has_branches:
            return self._inside(data, known)
        if (key := (id(self._node), id(data))) not in known:
            known[key] = None
            known[key] = self._of_branches(data, known) or self._inside(data, known)
        return known[key]

    @cached_property
    def _surely_fit(self) -> set[str]:
        """The kinds of value that need no further look, as a null or a number in an optional field."""
        plain = (rule for rule in map(self._rules.of, self._choices or [self._node]) if not rule._has_branches)
        return set() if self._parts else {kind for rule in plain for kind in rule._kinds & self._kinds & _SCALARS}

    @cached_property
    def _items(self) -> "_Rule":
        return self._rules.of(self._node.get("items"))

    @cached_property
    def _members(self) -> dict[str, "_Rule"]:
        return {key: self._rules.of(schema) for key, schema in members(self._node).items()}

    def _of_branches(self, data: Any, known: Known) -> Flaw | None:
        if self._choices and all(self._rules.of(choice).flaw(data, known) for choice in self._choices):
            return self._rules.of(self._choices[0]).flaw(data, known)
        return next(filter(None, (self._rules.of(part).flaw(data, known) for part in self._parts)), None)

    def _inside(self, data: Any, known: Known) -> Flaw | None:
        if isinstance(data, list):
            for entry in data:
                if _KINDS.get(type(entry), "scalar") not in self._items._surely_fit and (
                    flaw := self._items.flaw(entry, known)
                ):
                    return flaw
        for key, rule in self._members.items() if isinstance(data, dict) else ():
            if key in data:
                if _KINDS.get(type(data[key]), "scalar") not in rule._surely_fit and (
                    flaw := rule.flaw(data[key], known)
                ):
                    return (key, *flaw[0]), flaw[1]
            elif not data.keys() <= self._members.keys():  # A default would hide that.
                return (key,), MISNAMED
            elif key in required_keys(self._node) and not self._has_default(key):
                return (key,), "missing"
        return None

    def _has_default(self, key: str) -> bool:
        """Strict mode lists every key as required, and drops a default of null."""
        schema, node = members(self._node)[key], self._members[key]._node
        is_given = isinstance(schema, dict) and "default" in schema
        return is_given or any("null" in types_of(each) for each in (node, *alternatives(node)))


class _Rules:
    def __init__(self, root: Node) -> None:
        self._root = root
        self._by_node: dict[int, _Rule] = {}

    def of(self, schema: Any) -> _Rule:
        node = resolve(schema, self._root) or _ANYTHING
        if id(node) not in self._by_node:
            self._by_node[id(node)] = _Rule(node, self)
        return self._by_node[id(node)]
