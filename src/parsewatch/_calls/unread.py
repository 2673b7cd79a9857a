"""What is kept of completions that were forgotten unread, since a batch job may ask everything before it reads."""

from collections import OrderedDict
from dataclasses import dataclass

from parsewatch._calls import clock, shelf
from parsewatch._calls.recall import DISTINCTIVE
from parsewatch._calls.wording import Wording
from parsewatch._events import Answer

SECONDS = 3600


@dataclass(slots=True)
class _Counted:
    answer: Answer
    key: int
    at: float = 0.0
    copies: int = 0
    unparsed: int = 0
    """Those of them that were asked for as JSON, and that no parser was heard to take."""


class Unread:
    """By the hash of the text, oldest first."""

    def __init__(self) -> None:
        self._counted: OrderedDict[int, _Counted] = OrderedDict()
        self._by_key: dict[int, dict[int, None]] = {}
        self.unparsed = 0

    def __bool__(self) -> bool:
        return bool(self._counted)

    def add(self, wording: Wording, answer: Answer, at: float, *, is_unparsed: bool) -> None:
        digest = hash(wording.text)
        counted = self._counted.setdefault(digest, _Counted(answer, wording.key))
        self._counted.move_to_end(digest)
        counted.answer, counted.at = answer, at
        self._by_key.setdefault(counted.key, {})[digest] = None
        self._change(digest, 1, is_unparsed)
        self._expire()

    def take(self, wording: Wording, *, is_literal: bool = False, is_unparsed: bool = False) -> Answer | None:
        """How it was counted. Each copy is handed out once. `is_literal`: not one that only has the same value."""
        self._expire()
        is_telling = not is_literal and len(wording.letters) >= DISTINCTIVE
        for digest in (hash(wording.text), *(self._by_key.get(wording.key, ()) if is_telling else ())):
            if (found := self._counted.get(digest)) and (found.unparsed or not is_unparsed):
                self._change(digest, -1, -bool(found.unparsed))
                return found.answer
        return None

    def _change(self, digest: int, copies: int, unparsed: int) -> None:
        counted = self._counted[digest]
        counted.copies += copies
        counted.unparsed += unparsed
        self.unparsed += unparsed
        if not counted.copies:
            del self._counted[digest], self._by_key[counted.key][digest]
            if not self._by_key[counted.key]:
                del self._by_key[counted.key]

    def _expire(self) -> None:
        while self._counted:
            digest, oldest = next(iter(self._counted.items()))
            if len(self._counted) <= shelf.MAX_ATTEMPTS and oldest.at >= clock.now() - SECONDS:
                return
            self._change(digest, -oldest.copies, -oldest.unparsed)
