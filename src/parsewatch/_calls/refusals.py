"""What it means that the application's validator refused a piece of an answer. Pure."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple
from weakref import WeakKeyDictionary

from parsewatch._calls.wording import Wording
from parsewatch._interrupts import pass_interrupt

_DECODER = json.JSONDecoder(strict=False)
_OPENING = re.compile(r'(?:([\[,])\s*)?\{(?=\s*")')
_CLOSING = re.compile(r"\s*\]")


class Piece(NamedTuple):
    """A closed object in an answer."""

    entries: int = 0
    """How many its list holds; 0 if it stands in none."""
    copies: int = 1
    is_last: bool = False


class Refusals(NamedTuple):
    copies: Mapping[bytes, int] = MappingProxyType({})
    """Of each refused piece, by its letters."""
    among: int = 0
    is_last_word: bool = False
    """More was to come, and the validator has been given none of it."""

    @property
    def dropped(self) -> int:
        return sum(self.copies.values())

    @property
    def took_all(self) -> bool:
        return self.is_last_word or 0 < self.among <= self.dropped

    def refuse(self, given: Wording, piece: Piece | None) -> "Refusals":
        """With no `piece` it is the start of a stream, closed by a lenient parser."""
        if piece is None:
            return self._replace(is_last_word=True)
        copies = {**self.copies, given.letters: piece.copies}
        return Refusals(copies, max(self.among, piece.entries), not piece.is_last)

    def accept(self, given: Wording, piece: Piece | None) -> "Refusals":
        copies = {letters: count for letters, count in self.copies.items() if letters != given.letters}
        return Refusals(copies, max(self.among, piece.entries if piece else 0, sum(copies.values()) + 1))


_pieces: WeakKeyDictionary[Wording, dict[bytes, Piece]] = WeakKeyDictionary()


def pieces_of(answer: Wording) -> dict[bytes, Piece]:
    """By their letters. The answer may be a stream's text so far."""
    if answer not in _pieces:
        _pieces[answer] = _pieces_in(answer.text)
    return _pieces[answer]


def _pieces_in(text: str) -> dict[bytes, Piece]:
    runs: dict[int, list[bytes]] = {}  # Objects with only commas between them, by where the last one ends.
    pieces: dict[bytes, Piece] = {}
    for opening in _OPENING.finditer(text):
        start = opening.end() - 1
        try:
            end = _DECODER.raw_decode(text, start)[1]
        except (ValueError, RecursionError) as error:
            pass_interrupt(error)
            continue
        letters = Wording(text[start:end]).letters
        pieces[letters] = Piece()
        if opening[1]:
            runs[end] = runs.pop(opening.start(), []) if opening[1] == "," else []
            runs[end].append(letters)
    for end, run in runs.items():
        last = run[-1] if _CLOSING.match(text, end) else None
        pieces.update({each: Piece(len(run), copies, each == last) for each, copies in Counter(run).items()})
    return pieces
