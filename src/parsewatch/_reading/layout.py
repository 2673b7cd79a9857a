"""What a pydantic schema says about field names, read once from its core schema."""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from parsewatch._interrupts import pass_interrupt

_LISTS = ("list", "set", "frozenset", "tuple")
_MOST_TRIES = 30
_Node = Mapping[str, Any]


@dataclass
class Field:
    name: str
    keys: tuple[str, ...]
    """The JSON keys that can fill it, the preferred one first."""
    is_list: bool
    is_required: bool
    nested: "Layout"


@dataclass
class Layout:
    """The fields of a model, dataclass or TypedDict; of a list, those of its entries."""

    fields: list[Field] = field(default_factory=list)
    keys: set[str] = field(default_factory=set)

    def supplied(self, value: Any, data: Mapping[str, Any]) -> AbstractSet[str]:
        """The fields that the answer filled, as opposed to a default."""
        fields_set: set[str] | None = getattr(value, "model_fields_set", None)
        if fields_set is not None:
            return fields_set & self.keys
        return {each.name for each in self.fields if any(key in data for key in each.keys)}

    def misnamed_list(self, value: Any, data: Any, validate: Callable[[Any], Any]) -> str | None:
        """The path of a list that took its default, while an unknown key is almost its name or holds its entries."""
        for tries, (path, corrected) in enumerate(self._suspects(value, data)):
            if corrected is None or (tries < _MOST_TRIES and _is_valid(corrected, validate)):
                return path
        return None

    def _suspects(self, value: Any, data: Any) -> Iterator[tuple[str, Any]]:
        """Each with the data as it would be with an unknown key's entry in the list; or None, if the name tells."""
        if isinstance(data, list) and isinstance(value, list | tuple):
            for entry, given in zip(value, data, strict=False):
                yield from ((path, each and [each]) for path, each in self._suspects(entry, given))
        for each in self.fields if isinstance(data, dict) else ():
            key = each.keys[0]
            if each.is_list and key not in data and each.name not in self.supplied(value, data):
                strangers = {name: held for name, held in data.items() if name not in self.keys or name in each.keys}
                if any(is_near(stranger, name) for stranger in strangers for name in each.keys):
                    yield each.name, None
                lists = (held.get(key) if isinstance(held, dict) else held for held in strangers.values())
                entries = (entry for held in lists if isinstance(held, list) for entry in held[:3])
                yield from ((each.name, {**data, key: [entry]}) for entry in islice(entries, _MOST_TRIES))
            elif each.nested.fields and (key := next((name for name in each.keys if name in data), "")):
                for path, inner in each.nested._suspects(field_of(value, each.name), data[key]):
                    yield f"{each.name}.{path}", inner and {**data, key: inner}


class Outline:
    """The facts about a whole schema that the reader needs."""

    def __init__(self, core_schema: _Node) -> None:
        nodes = list(_walk(core_schema))
        self._definitions = {node["ref"]: node for node in nodes if isinstance(node.get("ref"), str)}
        self._layouts: dict[int, Layout] = {}
        self.layout = self._layout_of(core_schema)
        self.is_list = self._unwrap(core_schema)["type"] in _LISTS
        self.is_strict = any(node.get("strict") is True for node in nodes)
        every_field = [self._field(name, spec) for node in nodes for name, spec in _fields_in(node)]
        self.has_defaulted_list = any(each.is_list and not each.is_required for each in every_field)
        required = ([self._field(*each).is_required for each in _fields_in(node)] for node in nodes)
        self.has_all_default_model = any(flags and not any(flags) for flags in required)
        self._names = {key: each.name for each in every_field for key in each.keys}

    def path(self, location: tuple[int | str, ...]) -> str:
        """A validation error's location, with nothing in it that came from the answer."""
        names = [self._names.get(part, "*") for part in location if isinstance(part, str)]
        return ".".join(names[:8]).rstrip(".*") or "(root)"

    def _unwrap(self, node: _Node) -> _Node:
        while True:
            if node["type"] == "definition-ref":
                node = self._definitions[node["schema_ref"]]
            elif inner := node.get("schema") or node.get("json_schema") or node.get("lax_schema"):
                node = inner
            else:
                return node

    def _layout_of(self, node: _Node) -> Layout:
        node = self._unwrap(node)
        if id(node) not in self._layouts:
            layout = self._layouts[id(node)] = Layout()
            if isinstance(entry := node.get("items_schema"), dict):
                self._layouts[id(node)] = self._layout_of(entry)
            layout.fields += [self._field(name, spec) for name, spec in _fields_in(node)]
            layout.keys.update(key for each in layout.fields for key in each.keys)
        return self._layouts[id(node)]

    def _field(self, name: str, spec: _Node) -> Field:
        alias = spec.get("validation_alias") or []
        paths = [alias] if isinstance(alias, str) or (alias and isinstance(alias[0], str)) else alias
        keys = [path if isinstance(path, str) else path[0] for path in paths]
        return Field(
            name,
            (*keys, name),
            is_list=self._unwrap(spec)["type"] in _LISTS,
            is_required=spec["schema"]["type"] != "default" and spec.get("required", True),
            nested=self._layout_of(spec),
        )


def field_of(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)


def is_near(written: object, wanted: str) -> bool:
    """Whether a key looks like a try at another: `Risks`, `risk` or `risk_list` for `risks`."""
    if not isinstance(written, str) or len(written) > 4 * len(wanted) + 16:
        return False
    one, other = (re.sub(r"[\W_]|list$|array$", "", key.casefold()).removesuffix("s") for key in (written, wanted))
    return one == other or bool(difflib.get_close_matches(one, [other], cutoff=0.8))


def _is_valid(data: Any, validate: Callable[[Any], Any]) -> bool:
    try:
        validate(data)
    except Exception as error:
        pass_interrupt(error)
        return False
    return True


def _fields_in(node: _Node) -> list[tuple[str, _Node]]:
    if node.get("type") in ("model-fields", "typed-dict"):
        return list(node["fields"].items())
    if node.get("type") == "dataclass-args":
        return [(spec["name"], spec) for spec in node["fields"]]
    return []


def _walk(node: Any) -> Iterator[_Node]:
    if isinstance(node, dict):
        is_schema = isinstance(node.get("type"), str) or "strict" in node
        if is_schema:
            yield node
        for key, child in node.items():
            if not (is_schema and key in ("default", "metadata", "serialization")):
                yield from _walk(child)
    elif isinstance(node, list | tuple):
        for child in node:
            yield from _walk(child)
