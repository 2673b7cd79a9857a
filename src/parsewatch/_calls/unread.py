"""What is kept of completions that were forgotten unread, since a batch job may ask everything before it reads."""

from collections import OrderedDict
from typing import NamedTuple

from parsewatch._calls import clock, shelf
from parsewatch._calls.recall import DISTINCTIVE
from parsewatch._calls.wording import Wording
from parsewatch._events import Answer

SECONDS = 3600


class _Counted(NamedTuple):
    answer: Answer
    copies: int
    was_parsed: bool
    at: float


class Unread:
    """By a hash of the wording, oldest first."""

    def __init__(self) -> None:
        self._counted: OrderedDict[int, _Counted] = OrderedDict()

    def __bool__(self) -> bool:
        return bool(self._counted)

    def has_unparsed(self, wording: Wording) -> bool:
        found = self._counted.get(_key(wording)) if self._counted else None
        return found is not None and not found.was_parsed

    def add(self, wording: Wording, answer: Answer, at: float, *, was_parsed: bool) -> None:
        earlier = self._counted.pop(key := _key(wording), None)
        self._counted[key] = _Counted(answer, earlier.copies + 1 if earlier else 1, was_parsed, at)
        self._expire()

    def take(self, wording: Wording) -> Answer | None:
        """How it was counted. Each copy is handed out once."""
        self._expire()
        if (found := self._counted.get(key := _key(wording))) is None:
            return None
        if found.copies > 1:
            self._counted[key] = found._replace(copies=found.copies - 1)
        else:
            del self._counted[key]
        return found.answer

    def _expire(self) -> None:
        counted, oldest_allowed = self._counted, clock.now() - SECONDS
        while counted and (len(counted) > shelf.MAX_ATTEMPTS or next(iter(counted.values())).at < oldest_allowed):
            counted.popitem(last=False)


def _key(wording: Wording) -> int:
    return wording.key if len(wording.letters) >= DISTINCTIVE else hash(wording.text)
