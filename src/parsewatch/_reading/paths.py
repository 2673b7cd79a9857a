"""Paths into a provider's response, the same for SDK objects and for dicts.

`choices.0.message` walks fields and indexes, `*` takes every entry of a list, and `[type=text]` keeps
the nodes whose field has one of the values (`a|b`; empty for a field that is unset or false).
"""

import re
from collections.abc import Iterable
from functools import cache
from operator import itemgetter
from typing import Any

_PLACE = itemgetter(0)


class _Branch:
    """One step of one or more paths. Paths share their common start, so that it is walked once."""

    def __init__(self) -> None:
        self.children: dict[str, _Branch] = {}
        self.ends: list[tuple[int, int]] = []
        """The place of each path that ends here, and its group."""
        self.names: set[str] = set()
        self.fields: dict[str, _Branch] = {}
        self.filters: list[tuple[str, str, frozenset[str], _Branch]] = []
        self.entries: list[tuple[slice, _Branch]] = []

    def child(self, step: str) -> "_Branch":
        if step not in self.children:
            self.children[step] = child = _Branch()
            name, is_filter, values = step.strip("[]").partition("=")
            wire_name = re.sub(r"_(\w)", lambda letter: letter[1].upper(), name)
            self.names |= {name, wire_name}
            if is_filter:
                self.filters.append((name, wire_name, frozenset(values.split("|")), child))
            elif name == "*" or name.isdigit():
                self.entries.append((slice(None) if name == "*" else slice(int(name), int(name) + 1), child))
            else:
                self.fields.update(dict.fromkeys((name, wire_name), child))
        return self.children[step]

    def walk(self, node: Any, found: list[tuple[int, int, Any]]) -> None:
        for place, group in self.ends:
            found.append((place, group, node))
        if type(node) is dict:
            fields = node
        elif type(node) is str or not self.children:
            return
        elif isinstance(node, list) or type(node) is tuple:
            for some, child in self.entries:
                for entry in node[some]:
                    child.walk(entry, found)
            return
        else:
            fields = fields_of(node, self.names)
        # A node has fewer fields than there are paths.
        for name, value in fields.items():
            if name in self.fields and value is not None:
                self.fields[name].walk(value, found)
        for name, wire_name, allowed, child in self.filters:
            value = fields.get(name) or fields.get(wire_name)
            if (value if isinstance(value, str) else "true" if value else "") in allowed:
                child.walk(node, found)


def select(root: Any, paths: str) -> list[Any]:
    """Everything at `paths` that is not None. Paths are apart by white space, and their finds come in order."""
    return [node for _, _, node in find(root, (paths,))]


def select_each(root: Any, groups: tuple[str, ...]) -> list[list[Any]]:
    selected: list[list[Any]] = [[] for _ in groups]
    for _, group, node in find(root, groups):
        selected[group].append(node)
    return selected


def find(root: Any, groups: tuple[str, ...]) -> list[tuple[int, int, Any]]:
    """Each find with the place of its path and of its group, in that order."""
    found: list[tuple[int, int, Any]] = []
    _compile(groups).walk(root, found)
    found.sort(key=_PLACE)
    return found


def first_names(paths: str) -> set[str]:
    """The fields of the root that `paths` start from."""
    return _compile((paths,)).names


def get(node: Any, name: str) -> Any:
    return (node if type(node) is dict else fields_of(node, (name,))).get(name)


def fields_of(node: Any, names: Iterable[str] | None = None) -> dict[str, Any]:
    """Of an object that is no pydantic model, only the `names` if there are any, since they may be properties."""
    if isinstance(node, dict):
        return node
    # A missing attribute of a pydantic model costs an exception, and most probes miss.
    extra: Any = getattr(node, "__pydantic_extra__", False)
    if extra is False and names is not None:
        return {name: getattr(node, name, None) for name in names}
    own: dict[str, Any] = getattr(node, "__dict__", {})
    return {**own, **extra} if extra else own


@cache
def _compile(groups: tuple[str, ...]) -> _Branch:
    root = _Branch()
    paths = [(group, path) for group, paths in enumerate(groups) for path in paths.split()]
    for place, (group, path) in enumerate(paths):
        branch = root
        for step in re.findall(r"\[[^\]]*\]|[^.\[]+", path):
            branch = branch.child(step)
        branch.ends.append((place, group))
    return root
