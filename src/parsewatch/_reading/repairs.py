"""Whether a repair changed nothing but syntax.

Its keys and values are laid over the source in order. Each has to stand there as it is, with only syntax between.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any

from parsewatch._reading.syntax import ESCAPES, unescaped, with_valid_escapes

Repair = Callable[[str], Any]

_SPACE = r"(?:\s|//[^\n]*\n|#(?!\S)[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)"
_OPENS_OBJECT = re.compile(rf"\{{+(?:{_SPACE}|,)*")
_OPENS_LIST = re.compile(rf"[\[(](?:{_SPACE}|,)*")
_CLOSES = re.compile(rf"(?:(?:{_SPACE}|[,;，])*[}}\])])*")
# A comma may be missing only where a quote, a bracket or a line break shows the place.
_SEPARATOR = re.compile(rf"""{_SPACE}*(?:[,;，]{_SPACE}*)+|[ \t]*\r?\n{_SPACE}*|{_SPACE}*(?=["'{{\[])""")
_AFTER_KEY = re.compile(rf"\s*(?:=>|[:=：]){_SPACE}*")
_COMMA = re.compile(r",\s*")
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?(?![\w.+-])")
_CONSTANT = re.compile(r"(true|false|null|none)\b", re.IGNORECASE)
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None}
_BARE_KEY = re.compile(r"[\w$@][\w$ .-]*")
_NO_TEXT = "true|false|null|none|nil|nan|undefined|infinity|str|string|int|integer|float|number|bool|boolean"
_BARE_WORDS = re.compile(rf"(?!(?i:{_NO_TEXT})\b(?! \w))[^\W\d](?:[\w .'’]|[-/](?=\w))*")
_QUOTES = {'"': '"”', "'": "'", "`": "`", "“": '”“"', "”": '”"', "‘": "’‘"}
_LEFT_OPEN = re.compile(r'[ \t]*,?[ \t]*\r?\n\s*["}\]]')
_SWALLOWED = r"{0}\s*[:+}}\]]|{0}\s*,\s*[\"'{{\[]|{0}\s+(?:(?:or|and)\s+)?{0}"


class _Changed(Exception):
    pass


def changes_only_syntax(source: str, repaired: Any) -> bool:
    """Raises ValueError where the source's backslashes can be read in two ways."""
    overlay = _Overlay(with_valid_escapes(source))
    try:
        return overlay.value(repaired, 0) == len(overlay.text)
    except _Changed:
        return False


class _Overlay:
    """Each method takes the place at which something has to begin, and gives the place of its end."""

    def __init__(self, source: str) -> None:
        self.text = self._masked = source
        if "\\" in source:
            self.text = ESCAPES.sub(unescaped, source)
            self._masked = ESCAPES.sub(lambda escapes: "_" * len(unescaped(escapes)), source)

    def skip(self, at: int, syntax: re.Pattern[str]) -> int:
        return _matched(syntax, self._masked, at).end()

    def value(self, value: Any, at: int, bare: re.Pattern[str] | None = None) -> int:
        """`bare` is what a string may be without quotes."""
        if isinstance(value, str):
            return self._string(value, at, bare)
        if isinstance(value, dict):
            return self._entries(value.items(), self._pair, self.skip(at, _OPENS_OBJECT))
        if isinstance(value, list | tuple):
            return self._entries(value, self.value, self.skip(at, _OPENS_LIST))
        if value is None or isinstance(value, bool):
            word = _matched(_CONSTANT, self.text, at)
            _require(_CONSTANTS[word[0].lower()] is value)
            return word.end()
        number = _matched(_NUMBER, self.text, at)
        _require(value == (int(number[0]) if number[0].lstrip("+-").isdigit() else float(number[0])))
        return number.end()

    def _entries(self, entries: Iterable[Any], lay: Callable[[Any, int], int], at: int) -> int:
        for place, entry in enumerate(entries):
            at = lay(entry, self.skip(at, _SEPARATOR) if place else at)
        return self.skip(at, _CLOSES)

    def _pair(self, pair: tuple[Any, Any], start: int) -> int:
        at = self.value(pair[1], self.skip(self.value(pair[0], start, _BARE_KEY), _AFTER_KEY), _BARE_WORDS)
        # The same pair twice says no more than once.
        while (comma := _COMMA.match(self.text, at)) and self.text.startswith(self.text[start:at], comma.end()):
            start, at = comma.end(), comma.end() + at - start
        return at

    def _string(self, value: str, at: int, bare: re.Pattern[str] | None) -> int:
        closers = _QUOTES.get(self.text[at : at + 1])
        if closers is None:
            _require(bare is not None and _matched(bare, self.text, at)[0].rstrip() == value)
            return at + len(value)
        end = at + 1 + len(value)
        _require(self.text.startswith(value, at + 1) and end < len(self.text))
        inside = self._masked[at + 1 : end]
        _require(closers[0] not in inside or not re.search(_SWALLOWED.format(closers[0]), inside))
        if self._masked[end] in closers:
            return end + 1
        _matched(_LEFT_OPEN, self._masked, end)
        return end


def _matched(pattern: re.Pattern[str], text: str, at: int) -> re.Match[str]:
    if (match := pattern.match(text, at)) is None:
        raise _Changed
    return match


def _require(is_unchanged: bool) -> None:
    if not is_unchanged:
        raise _Changed
