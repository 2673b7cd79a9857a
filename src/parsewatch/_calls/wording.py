"""Whether a text or a value came from an answer, however the application has trimmed or parsed it. Pure."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum
from itertools import islice
from typing import Any

_SYNTAX = bytes(code for code in range(128) if not chr(code).isalnum())
_ESCAPES = re.compile(r"(\\(?:u[0-9a-fA-F]{4}(?:\\u[0-9a-fA-F]{4})*|[nrt]))")
_WORD = re.compile(r"\w+")
_TRAILING_ZEROS = re.compile(r"\.(\d*?)0+(?!\d)")
_MOST_VALUES_SEEN = 2000


class Wording:
    def __init__(self, text: str) -> None:
        self.text = text.strip()
        self._letters: bytes | None = None
        self._words: str | None = None
        self._folded: str | None = None
        self._key: int | None = None

    @property
    def letters(self) -> bytes:
        """What is left without syntax and white space, which is the same for a text and for its parsed value."""
        if self._letters is None:
            self._letters = _letters(self.text)
        return self._letters

    @property
    def words(self) -> str:
        if self._words is None:
            self._words = _words(_unescaped(self.text))
        return self._words

    @property
    def key(self) -> int:
        """The same for a value with and without the prose or fence around it."""
        if self._key is None:
            start = min((start for start in map(self.text.find, "{[") if start >= 0), default=0)
            end = max(map(self.text.rfind, "}]"))
            is_wrapped = 0 < start < end or 0 < end < len(self.text) - 1
            self._key = hash(_letters(self.text[start:end]) if is_wrapped else self.letters)
        return self._key

    def holds(self, part: "Wording", shortest: int) -> bool:
        """A piece shorter than `shortest` could be in any answer."""
        if part.text == self.text or (len(part.text) >= shortest and part.text in self.text):
            return True
        return len(part.letters) >= max(shortest, 1) and part.letters in self.letters

    def shares_words_with(self, handed: "Wording") -> float:
        """The share of the other's words that stand in this one. 0 if each has words of its own, as two answers do."""
        own, words = set(self.words.split()), set(handed.words.split())
        return len(own & words) / len(words) if words and (own <= words or words <= own) else 0.0

    def mentions(self, value: Any) -> bool:
        """Whether something in a parsed value stands in this text, in whatever syntax."""
        phrases = (_words(str(each)) for each in _telling(value))
        return any(each.strip() and each in self.words for each in phrases)

    def gave(self, value: Any, others: Sequence["Wording"]) -> bool:
        """Whether a parser's result holds one of this JSON's values that no other has, and so is no mere default."""
        rivals = [each for each in others if each.text != self.text]
        return any(self._has_value(each) and not any(r._has_value(each) for r in rivals) for each in _telling(value))

    def _has_value(self, value: str | float) -> bool:
        if self._folded is None:
            self._folded = _unescaped(self.text).casefold()
        written = str(value).strip().casefold()
        if isinstance(value, str):
            return f'"{written}"' in self._folded or f"'{written}'" in self._folded
        return re.search(rf"(?<![\w.]){re.escape(written)}(?!\w|\.\d)", self._folded) is not None


def _telling(value: Any) -> list[str | float]:
    """Its strings, or else its numbers. Any answer can hold a `false`."""
    found = list(islice(scalars(value), _MOST_VALUES_SEEN))
    return [each for each in found if isinstance(each, str)] or [each for each in found if not isinstance(each, bool)]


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
    return "".join(_TRAILING_ZEROS.split(_unescaped(text))).encode(errors="ignore").lower().translate(None, _SYNTAX)


def _words(text: str) -> str:
    """Each between spaces, so that a search finds whole words only."""
    plain = _TRAILING_ZEROS.sub(r".\1", text.casefold())
    return f" {' '.join(_WORD.findall(plain))} "


def _unescaped(text: str) -> str:
    """An answer can have thousands of escapes, but few different ones."""
    parts = _ESCAPES.split(text)
    plain = {
        each: bytes.fromhex(each.replace("\\u", "")).decode("utf-16-be", "ignore") if each[1] == "u" else " "
        for each in set(parts[1::2])
    }
    parts[1::2] = map(plain.__getitem__, parts[1::2])
    return "".join(parts)
