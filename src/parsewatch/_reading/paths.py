"""Paths into a provider's response, the same for SDK objects and for dicts.

`choices.0.message` walks fields and indexes, `*` takes every entry of a list, and `[type=text]` keeps
the nodes whose field has one of the values (`a|b`; empty for a field that is unset or false).
"""

import re
from functools import cache
from operator import itemgetter
from typing import Any

_PLACE = itemgetter(0)


class _Branch:
    """One step of one or more paths. Paths share their common start, so that it is walked once."""

    def __init__(self, step: str) -> None:
        self.children: dict[str, _Branch] = {}
        self.ends: list[tuple[int, int]] = []
        """The place of each path that ends here, and its group."""
        self.name, is_filter, values = step.strip("[]").partition("=")
        self.allowed = frozenset(values.split("|")) if is_filter else None
        self.wire_name = re.sub(r"_(\w)", lambda letter: letter[1].upper(), self.name) if "_" in self.name else None

    def walk(self, node: Any, found: list[tuple[int, int, Any]]) -> None:
        for place, group in self.ends:
            found.append((place, group, node))
        for child in self.children.values():
            if child.name in ("*", "0"):
                if isinstance(node, (list, tuple)):
                    for entry in node if child.name == "*" else node[:1]:
                        child.walk(entry, found)
                continue
            value = get(node, child.name, child.wire_name)
            if child.allowed is not None:
                if (value if isinstance(value, str) else "true" if value else "") in child.allowed:
                    child.walk(node, found)
            elif value is not None:
                child.walk(value, found)


def select(root: Any, paths: str) -> list[Any]:
    """Everything at `paths` that is not None. Paths are apart by white space, and their finds come in order."""
    return select_each(root, (paths,))[0]


def select_each(root: Any, groups: tuple[str, ...]) -> list[list[Any]]:
    found: list[tuple[int, int, Any]] = []
    _compile(groups).walk(root, found)
    found.sort(key=_PLACE)
    selected: list[list[Any]] = [[] for _ in groups]
    for _, group, node in found:
        selected[group].append(node)
    return selected


def first_names(paths: str) -> set[str]:
    """The fields of the root that `paths` start from."""
    return {name for child in _compile((paths,)).children.values() for name in (child.name, child.wire_name) if name}


def get(node: Any, name: str, wire_name: str | None = None) -> Any:
    if isinstance(node, dict):
        value = node.get(name)
        return node.get(wire_name) if value is None and wire_name else value
    if isinstance(node, str):
        return None
    # A missing attribute of a pydantic model costs an exception, and most probes miss.
    extra: Any = getattr(node, "__pydantic_extra__", False)
    if extra is False:
        return getattr(node, name, None)
    value = node.__dict__.get(name)
    return extra.get(name) if value is None and extra else value


def fields_of(node: Any) -> dict[str, Any]:
    if isinstance(node, dict):
        return node
    return {**getattr(node, "__dict__", {}), **(getattr(node, "__pydantic_extra__", None) or {})}


@cache
def _compile(groups: tuple[str, ...]) -> _Branch:
    root = _Branch("")
    paths = [(group, path) for group, paths in enumerate(groups) for path in paths.split()]
    for place, (group, path) in enumerate(paths):
        branch = root
        for step in re.findall(r"\[[^\]]*\]|[^.\[]+", path):
            branch = branch.children.setdefault(step, _Branch(step))
        branch.ends.append((place, group))
    return root
