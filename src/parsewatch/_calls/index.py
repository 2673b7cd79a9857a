"""Every completion that is remembered, by its wording. Most are never looked for, so filing waits for a search."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from itertools import filterfalse, islice

from parsewatch._calls.attempt import Attempt
from parsewatch._calls.owners import Owner
from parsewatch._calls.wording import Wording

_MOST_TWINS = 8
_MOST_ALIKE = 64
_NEWEST_OF_ALL = 32


class _Hand(threading.local):
    holds: tuple[Owner, Attempt] | None = None


class Index:
    def __init__(self) -> None:
        self._unfiled: dict[Attempt, bool] = {}
        """With whether it goes behind the others."""
        self._keys: dict[Attempt, set[int]] = {}
        self._filed: dict[int, OrderedDict[Attempt, None]] = {}
        self._longest = 0
        self._hand = _Hand()
        self.arrivals = 0
        """How many completions have come."""
        self._arrived_as: dict[Attempt, int] = {}

    def __bool__(self) -> bool:
        return bool(self._arrived_as)

    def add(self, attempt: Attempt, *, is_new: bool = True) -> None:
        self.forget(attempt)
        self.arrivals += is_new
        self._arrived_as[attempt] = self.arrivals if is_new else 0
        self._unfiled[attempt], self._hand.holds = False, None

    def forget(self, attempt: Attempt) -> None:
        self._unfiled.pop(attempt, None)
        self._arrived_as.pop(attempt, None)
        for key in self._keys.pop(attempt, ()):
            del self._filed[key][attempt]
            if not self._filed[key]:
                del self._filed[key]

    def arrival_of(self, attempt: Attempt) -> int:
        return self._arrived_as.get(attempt, self.arrivals)

    def take(self, attempt: Attempt, owner: Owner, *, has_failed: bool = False) -> None:
        """That task is working on it. It goes behind the others, so that a search comes to each of any number.

        If it has failed, it stays in front for a second try, which has only its wording.
        """
        self._hand.holds = owner, attempt
        if attempt in self._unfiled:
            self._unfiled[attempt] = not has_failed
        for key in self._keys.get(attempt, ()):
            is_in_front = has_failed and any(key == each.key for each in attempt.wordings)
            self._filed[key].move_to_end(attempt, last=is_in_front)

    def in_hand(self, owner: Owner) -> Attempt | None:
        """The one that the task took last, unless a completion has come since."""
        taker, attempt = self._hand.holds or (None, None)
        return attempt if taker == owner and attempt in self._arrived_as else None

    def twins(self, handed: Wording) -> list[Attempt]:
        """A few with its very text."""
        return self._under(hash(handed.text), _MOST_TWINS)

    def alike(self, handed: Wording) -> list[Attempt]:
        """Its twins, and then the others with its wording."""
        return list(dict.fromkeys(self.twins(handed) + self._under(handed.key, _MOST_ALIKE)))

    def longest(self) -> int:
        """Of all the texts that it has had."""
        self._file()
        return self._longest

    def likely(self, handed: Wording) -> Iterator[Attempt]:
        """Those that are alike, and then the newest of all, of which it may be a piece."""
        # Most often it is the very text that came last, and the search ends before anything has to be filed.
        last = [each for each in islice(reversed(self._unfiled), 1) if is_text_of(each, handed)]
        yield from last
        yield from filterfalse(last.__contains__, alike := self.alike(handed))
        yield from filterfalse(alike.__contains__, list(islice(reversed(self._keys), _NEWEST_OF_ALL)))

    def _under(self, key: int, most: int) -> list[Attempt]:
        """The newest of those that were not taken come first."""
        self._file()
        return list(islice(reversed(self._filed.get(key, {})), most))

    def _file(self) -> None:
        unfiled, self._unfiled = self._unfiled, {}
        for attempt, is_behind in unfiled.items():
            self._keys[attempt] = keys = {key for each in attempt.wordings for key in (each.key, hash(each.text))}
            self._longest = max([self._longest, *(len(wording.text) for wording in attempt.wordings)])
            for key in keys:
                self._filed.setdefault(key, OrderedDict())[attempt] = None
                self._filed[key].move_to_end(attempt, last=not is_behind)


def is_text_of(attempt: Attempt, handed: Wording) -> bool:
    return any(handed.text == wording.text for wording in attempt.wordings)
