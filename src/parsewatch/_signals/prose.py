"""Turning data, or text that is data's repr, into prose with nothing left out."""

import dataclasses
import re
from collections import deque
from collections.abc import Mapping, MappingView, Set
from enum import Enum
from types import GeneratorType
from typing import Any

from parsewatch._interrupts import pass_interrupt

# A quote ends a string only where data can go on, so that "it's" keeps its apostrophe.
_STRING = r"""(?P<quote>["'])(?P<words>(?:[^\\]|\\[\s\S]|\\\Z)*?)(?:(?P=quote)(?=\s*(?:[,:}\])]|\Z))|\Z)"""
_QUOTED = r"""(?:"[^"\n]{1,200}"|'[^'\n]{1,200}')"""
_KEY = rf"{_QUOTED}\s*:"
_ALL_DATA = re.compile(
    rf"""\s*(?:```\w*\s*)?((?:\[\s*){{0,200}}(?:\{{\s*(?:{_KEY}|\}}|\d+\s*:)|\[\s*(?:\]|{_QUOTED}\s*[,\]])))"""
)
# Within prose: an object with quoted keys, or a list of strings. What stands in a code span is meant to.
_DATA_IN_PROSE = re.compile(
    rf"""(?P<code>```.*?```|`[^`\n]+`)|(?:\[\s*)?\{{\s*{_KEY}|(?<![\w\])])\[{_QUOTED},\s*["']""", re.DOTALL
)
_TOKEN = re.compile(rf"""{_STRING}(?P<is_key>\s*:)?|[{{}}\[\],]|[^{{}}\[\],"']+(?:(?<=\w)["'][^{{}}\[\],"']*)*""")
_ESCAPE = re.compile(r"""\\(?:u([0-9a-fA-F]{4})|([nrt"'\\/]))""")
_CONTAINERS = (list, tuple, Set, deque, MappingView, GeneratorType)
_MAX_ROUNDS = 50


def to_prose(value: object) -> tuple[str, bool]:
    """The prose, and whether the value would have shown as raw data."""
    text, is_structure = _render(value)
    prose = text
    # Data can be nested in strings, so go on until nothing changes. That also makes a second run change nothing.
    for _ in range(_MAX_ROUNDS):
        if (cleaned := _clean(prose)) == prose:
            break
        prose = cleaned
    return prose, is_structure or prose != text


def _render(root: object) -> tuple[str, bool]:
    pieces: list[str] = []
    is_structure = False
    inside: set[int] = set()
    # A stack, not recursion: depth is the value's to choose. An int marks the end of the container with that id.
    stack: list[tuple[Any, int | None]] = [(root, None)]
    while stack:
        value, left = stack.pop()
        if left is not None:
            inside.discard(left)
        elif (parts := None if isinstance(value, str) else _parts(value)) is None:
            pieces.append(_word(value) if value is not None or root is not None else "")
        elif id(value) not in inside:
            is_structure = True
            inside.add(id(value))
            stack += [(value, id(value)), *((part, None) for part in reversed(parts))]
    return "".join(pieces), is_structure


def _parts(value: Any) -> list[Any] | None:
    """A container's contents with the words between them; None for a single value."""
    try:
        if getattr(value, "ndim", None) == 0 or isinstance(value, bytes | bytearray | Enum | type):
            return None
        if dataclasses.is_dataclass(value):
            value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        elif hasattr(value, "model_fields_set"):
            value = dict(value)
        elif hasattr(value, "_asdict"):
            value = value._asdict()
        elif hasattr(value, "tolist"):
            value = value.tolist()
        elif not isinstance(value, (Mapping, *_CONTAINERS)):
            has_words = any("__str__" in vars(base) for base in type(value).__mro__[:-1])
            if has_words or not getattr(value, "__dict__", None):
                return None
            value = {name: each for name, each in vars(value).items() if not name.startswith("_")}
        if isinstance(value, Mapping):
            return [part for key, each in value.items() for part in ("; ", _key(_word(key)), each)][1:]
        return [part for each in value for part in ("; ", each)][1:]
    except Exception as error:
        pass_interrupt(error)
        return None


def _word(value: Any) -> str:
    try:
        if isinstance(value, bytes | bytearray):
            return value.decode(errors="replace")
        return "none" if value is None else str(value.value if isinstance(value, Enum) else value)
    except Exception as error:
        pass_interrupt(error)
        return type(value).__name__


def _key(name: str) -> str:
    return f"{name.replace('_', ' ') if name.isidentifier() else name}: "


def _clean(text: str) -> str:
    if whole := _ALL_DATA.match(text):
        prose, end = _strip_syntax(text, whole.start(1))
        if not text[end:].strip("` \t\r\n"):
            return prose
    pieces: list[str] = []
    done = position = 0
    while found := _DATA_IN_PROSE.search(text, position):
        position = found.end()
        if not found["code"]:
            prose, position = _strip_syntax(text, found.start())
            pieces += text[done : found.start()], prose
            done = position
    return "".join(pieces) + text[done:]


def _strip_syntax(text: str, start: int) -> tuple[str, int]:
    """The words of the value at `start`, and its end. It is not parsed, so a broken one loses nothing either."""
    pieces: list[str] = []
    depth, end = 0, len(text)
    for token in _TOKEN.finditer(text, start):
        if token["quote"]:
            words = _ESCAPE.sub(_unescape, token["words"])
            pieces.append(_key(words) if token["is_key"] else words)
        elif token[0] in "{[":
            depth += 1
        elif token[0] in "}]":
            depth -= 1
            if depth <= 0:
                end = token.end()
                break
        elif token[0] == ",":
            pieces.append("; ")
        else:
            pieces.append(token[0].lstrip() if not pieces or pieces[-1].endswith(" ") else token[0].rstrip("\n "))
    # Escaped surrogate pairs come back together here.
    return "".join(pieces).strip().encode("utf-16", "surrogatepass").decode("utf-16", "replace"), end


def _unescape(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else {"n": "\n", "r": "\r", "t": "\t"}.get(escape[2], escape[2])
