"""Attempts, filed so that a search for the one that some evidence speaks of looks at only a few."""

from collections import deque
from enum import IntEnum
from itertools import islice

from parsewatch._calls.attempt import Attempt
from parsewatch._calls.owners import Owner
from parsewatch._calls.wording import Wording

SHORTEST_PART = 8
# Many answers are `{"items": []}`, and only a longer text is surely the one that another task was given.
DISTINCTIVE = 12
_NEWEST = 64
RECENT = 8


class Role(IntEnum):
    """An answer takes each of these once, so that equal texts are told apart."""

    VERB = 0
    ARGUMENT = 1


class Recall:
    """The attempts of one outermost call, or those outside all calls."""

    def __init__(self) -> None:
        self.recent: deque[Attempt] = deque(maxlen=RECENT)
        self._free: dict[Role, dict[Attempt, None]] = {Role.VERB: {}, Role.ARGUMENT: {}}
        self._latest: dict[Owner | None, Attempt] = {}

    def add(self, attempt: Attempt) -> None:
        if attempt.order > getattr(self._latest.get(attempt.owner), "order", -1):
            self._latest[attempt.owner] = attempt
        can_be_handed = attempt.sent is not None or attempt.evidence.reply is not None
        if can_be_handed and attempt.evidence.verdict is None:
            self._free[Role.VERB][attempt] = None
        if can_be_handed and not attempt.evidence.is_argument:
            self._free[Role.ARGUMENT][attempt] = None
        self.refresh(attempt)

    def refresh(self, attempt: Attempt) -> None:
        """Something has come of it, which makes it the newest."""
        if not attempt.is_in_flight or (attempt.sent and attempt.sent.listener):
            if attempt not in self.recent:
                self.recent.append(attempt)
            for free in self._free.values():
                if attempt in free:
                    free[attempt] = free.pop(attempt)

    def claim(self, attempt: Attempt, role: Role) -> None:
        self._free[role].pop(attempt, None)

    def forget(self, attempt: Attempt) -> None:
        for free in self._free.values():
            free.pop(attempt, None)
        if attempt in self.recent:
            self.recent.remove(attempt)
        if self._latest.get(attempt.owner) is attempt:
            del self._latest[attempt.owner]

    def is_free(self, attempt: Attempt, role: Role) -> bool:
        return attempt in self._free[role]

    def latest(self, owner: Owner | None) -> Attempt | None:
        return self._latest.get(owner)

    def free(self, role: Role, most: int) -> list[Attempt]:
        """The newest, and then the oldest, since a batch is read in the order in which it was asked."""
        free = self._free[role]
        newest = list(islice(reversed(free), _NEWEST))
        return newest + list(islice(free, min(len(free) - len(newest), most)))

    def unspoken(self, owner: Owner, most: int) -> list[Attempt]:
        """The requests that nothing has spoken of, beginning with this task's or thread's latest."""
        latest = self._latest.get(owner)
        return list(filter(self._is_unspoken, [*filter(None, [latest]), *self.free(Role.VERB, most)]))

    def _is_unspoken(self, attempt: Attempt) -> bool:
        is_parsed = attempt.evidence.raised is not None or attempt.evidence.returned is not None
        is_free = all(attempt in free for free in self._free.values())
        has_response = attempt.sent is not None and (attempt.sent.listener is not None or not attempt.is_in_flight)
        return has_response and is_free and not is_parsed and not attempt.is_void


def holds(attempt: Attempt, handed: Wording, shortest: int = SHORTEST_PART) -> bool:
    return any(wording.holds(handed, shortest) for wording in attempt.wordings)


def holds_literally(attempt: Attempt, handed: Wording) -> bool:
    return any(handed.text in wording.text for wording in attempt.wordings)
