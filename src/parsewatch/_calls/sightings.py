"""Knowing an exception or a failed request again, without keeping it and its frames alive."""

import time
import weakref
from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

from parsewatch._calls.attempt import Attempt

_MOST_SIGHTINGS = 16


class Sighting(NamedTuple):
    token: Any
    attempt: Attempt
    caught_at: object
    at: float

    def token_is(self, thing: object) -> bool:
        token = self.token
        return token() is thing if isinstance(token, weakref.ref) else token is getattr(thing, "__dict__", None)


class Sightings:
    def __init__(self) -> None:
        self._by_id: dict[int, Sighting] = {}
        self._by_attempt: dict[Attempt, deque[int]] = {}

    def __contains__(self, attempt: Attempt) -> bool:
        return attempt in self._by_attempt

    def add(self, attempt: Attempt, things: Iterable[object], caught_at: object = None) -> None:
        for thing in things:
            ids = self._by_attempt.setdefault(attempt, deque())
            if len(ids) == _MOST_SIGHTINGS:
                self._drop(ids.popleft(), attempt)
            ids.append(id(thing))
            # A built-in exception takes no weak reference, but its empty __dict__ is as much its own.
            token = weakref.ref(thing) if type(thing).__weakrefoffset__ else vars(thing)
            self._by_id[id(thing)] = Sighting(token, attempt, caught_at, time.perf_counter())

    def find(self, things: Iterable[object]) -> Sighting | None:
        for thing in things:
            if (seen := self._by_id.get(id(thing))) and seen.token_is(thing):
                return seen
        return None

    def forget(self, attempt: Attempt) -> None:
        for key in self._by_attempt.pop(attempt, ()):
            self._drop(key, attempt)

    def _drop(self, key: int, attempt: Attempt) -> None:
        if key in self._by_id and self._by_id[key].attempt is attempt:
            del self._by_id[key]
