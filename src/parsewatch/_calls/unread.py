"""What is kept of completions that were forgotten unread, since a batch job may ask everything before it reads."""

from collections import OrderedDict
from typing import NamedTuple

from parsewatch._calls import clock, shelf
from parsewatch._events import Answer

SECONDS = 3600


class _Counted(NamedTuple):
    answer: Answer
    copies: int
    at: float


class Unread:
    """By the hash of the text, oldest first."""

    def __init__(self) -> None:
        self._counted: OrderedDict[int, _Counted] = OrderedDict()

    def __bool__(self) -> bool:
        return bool(self._counted)

    def add(self, text: str, answer: Answer, at: float) -> None:
        earlier = self._counted.pop(hash(text), None)
        self._counted[hash(text)] = _Counted(answer, earlier.copies + 1 if earlier else 1, at)
        self._expire()

    def take(self, text: str) -> Answer | None:
        """How it was counted. Each copy is handed out once."""
        self._expire()
        if (found := self._counted.get(hash(text))) is None:
            return None
        if found.copies > 1:
            self._counted[hash(text)] = found._replace(copies=found.copies - 1)
        else:
            del self._counted[hash(text)]
        return found.answer

    def _expire(self) -> None:
        counted, oldest_allowed = self._counted, clock.now() - SECONDS
        while counted and (len(counted) > shelf.MAX_ATTEMPTS or next(iter(counted.values())).at < oldest_allowed):
            counted.popitem(last=False)
