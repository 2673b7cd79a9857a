"""Paths into a provider's response, the same for SDK objects and for dicts.

`choices.0.message` walks fields and indexes, `*` takes every entry of a list, and `[type=text]` keeps
the nodes whose field has one of the values (`a|b`; empty for a field that is unset or false).
"""

import re
from functools import cache
from typing import Any

_Step = tuple[str, str, frozenset[str] | None]


def select(root: Any, path: str) -> list[Any]:
    """Everything at `path` that is not None. Paths apart by white space are tried one after another."""
    found: list[Any] = []
    for steps in _compile(path):
        nodes = [root]
        for name, camel_name, allowed in steps:
            if allowed is not None:
                nodes = [node for node in nodes if _plain(get(node, name)) in allowed]
            elif name == "*":
                nodes = [entry for node in nodes if isinstance(node, list | tuple) for entry in node]
            elif name == "0":
                nodes = [node[0] for node in nodes if isinstance(node, list | tuple) and node]
            else:
                nodes = [child for node in nodes if (child := get(node, name, camel_name)) is not None]
            if not nodes:
                break
        found += nodes
    return found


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


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else "true" if value else ""


@cache
def _compile(paths: str) -> list[list[_Step]]:
    return [[_step(part) for part in re.findall(r"\[[^\]]*\]|[^.\[]+", path)] for path in paths.split()]


def _step(part: str) -> _Step:
    if part[0] == "[":
        name, _, values = part[1:-1].partition("=")
        return name, name, frozenset(values.split("|"))
    return part, re.sub(r"_(\w)", lambda letter: letter[1].upper(), part), None
