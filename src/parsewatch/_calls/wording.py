"""Whether a text or a value came from an answer, however the application has trimmed or parsed it. Pure."""

import re
from collections.abc import Iterator
from enum import Enum
from itertools import islice
from typing import Any

_SYNTAX = bytes(code for code in range(128) if not chr(code).isalnum())
_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\[nrt]")
_WORD = re.compile(r"[\w.-]+")
_MOST_VALUES_SEEN = 200


class Wording:
    def __init__(self, text: str) -> None:
        self.text = text.strip()
        self._letters: bytes | None = None

    @property
    def letters(self) -> bytes:
        """What is left without syntax and white space, which is the same for a text and for its parsed value."""
        if self._letters is None:
            self._letters = _letters(self.text)
        return self._letters

    @property
    def key(self) -> int:
        """The same for a value with and without the prose or fence around it."""
        starts = [start for start in map(self.text.find, "{[") if start >= 0]
        end = max(map(self.text.rfind, "}]"))
        start = min(starts, default=0)
        return hash(_letters(self.text[start:end]) if 0 < start < end or 0 < end < len(self.text) - 1 else self.letters)

    def holds(self, part: "Wording", shortest: int) -> bool:
        """A piece shorter than `shortest` could be in any answer."""
        if part.text == self.text or (len(part.text) >= shortest and part.text in self.text):
            return True
        return len(part.letters) >= max(shortest, 1) and part.letters in self.letters

    def gave(self, value: Any) -> bool:
        """Whether something in a parsed value stands in this text, so that the value is no mere default."""
        found = list(islice(scalars(value), _MOST_VALUES_SEEN))
        if strings := [each for each in found if isinstance(each, str) and each.strip() != self.text]:
            letters = self.letters.lower()
            return any((word := _letters(each).lower()) and word in letters for each in strings)
        words = set(_WORD.findall(self.text.lower()))
        return any(str(each).lower() in words for each in found)


def scalars(root: Any) -> Iterator[str | int | float]:
    """The numbers and non-empty strings in a value. None of the application's code runs, and no iterator is used."""
    stack = [root]
    seen: set[int] = set()
    while stack:
        value = stack.pop()
        if isinstance(value, Enum):
            stack.append(value.value)
        elif isinstance(value, str | int | float):
            if value != "":
                yield value
        elif id(value) not in seen and len(seen) < 10 * _MOST_VALUES_SEEN:
            seen.add(id(value))
            stack += reversed(_contents(value))


def _contents(value: Any) -> list[Any]:
    for kind in (list, tuple, set, frozenset):
        if isinstance(value, kind):
            return list(islice(kind.__iter__(value), _MOST_VALUES_SEEN))  # type: ignore[arg-type]
    if isinstance(value, dict):
        return list(islice(dict.values(value), _MOST_VALUES_SEEN))
    names = [*getattr(value, "__dict__", ()), *getattr(type(value), "__slots__", ())] if not callable(value) else []
    return [_attribute(value, name) for name in names if not name.startswith("_")]


def _attribute(value: Any, name: str) -> Any:
    attributes = getattr(value, "__dict__", {})
    return attributes[name] if name in attributes else getattr(value, name, None)


def _letters(text: str) -> bytes:
    if "\\" in text:
        text = _ESCAPES.sub(_unescaped, text)
    return text.encode(errors="ignore").translate(None, _SYNTAX)


def _unescaped(escapes: re.Match[str]) -> str:
    digits = escapes[0].replace("\\u", "") if escapes[0][1] == "u" else ""
    return bytes.fromhex(digits).decode("utf-16-be", "ignore")
