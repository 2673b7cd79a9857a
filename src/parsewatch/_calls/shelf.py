"""Attempts, oldest first, within a number and a size."""

from collections import OrderedDict
from collections.abc import Iterator

from parsewatch._calls.attempt import Attempt

MAX_ATTEMPTS = 10_000
MAX_BYTES = 32 * 1024 * 1024


class Shelf:
    def __init__(self) -> None:
        self._sizes: OrderedDict[Attempt, int] = OrderedDict()
        self._bytes = 0

    def __contains__(self, attempt: Attempt) -> bool:
        return attempt in self._sizes

    def __iter__(self) -> Iterator[Attempt]:
        return iter(self._sizes)

    def __len__(self) -> int:
        return len(self._sizes)

    def put(self, attempt: Attempt) -> None:
        size = attempt.size
        self._bytes += size - self._sizes.get(attempt, 0)
        self._sizes[attempt] = size

    def remove(self, attempt: Attempt) -> None:
        self._bytes -= self._sizes.pop(attempt, 0)

    @property
    def oldest(self) -> Attempt:
        return next(iter(self._sizes))

    @property
    def is_overfull(self) -> bool:
        return len(self._sizes) > MAX_ATTEMPTS or (bool(self._sizes) and self._bytes > MAX_BYTES)
