"""The last minutes of each step, from summaries that are taken now and then."""

import time
from collections import deque
from typing import NamedTuple

from parsewatch._report.summary import Summary

SECONDS = 600
BARS = 60


class Gain(NamedTuple):
    answers: int
    bad: int
    """Unreadable or with nothing kept. Whether a retry recovers one is known too late for a trend."""


class Trend:
    def __init__(self) -> None:
        self._totals: dict[str, Gain] = {}
        self._slots: deque[tuple[int, dict[str, Gain]]] = deque(maxlen=BARS)

    def note(self, summary: Summary) -> None:
        if not self._slots or self._slots[-1][0] != _slot():
            self._slots.append((_slot(), {}))
        gains, before = self._slots[-1][1], self._totals
        self._totals = {s.name: Gain(s.answers, s.with_verdict(False) + s.nothing_kept) for s in summary.steps}
        for name, total in self._totals.items():
            earlier, so_far = before.get(name, Gain(0, 0)), gains.get(name, Gain(0, 0))
            if total != earlier:
                gains[name] = Gain(
                    *(had + max(0, now - was) for had, now, was in zip(so_far, total, earlier, strict=True))
                )

    def of(self, step: str) -> list[Gain]:
        """One for each bar, the newest last."""
        now, slots = _slot(), dict(self._slots)
        return [slots.get(slot, {}).get(step, Gain(0, 0)) for slot in range(now - BARS + 1, now + 1)]


def _slot() -> int:
    return int(time.monotonic() * BARS // SECONDS)
