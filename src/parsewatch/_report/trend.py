"""The last minutes of each step, from summaries that are taken now and then."""

import time
from typing import NamedTuple

from parsewatch._report.summary import Summary

SECONDS = 600
BARS = 60


class Gain(NamedTuple):
    answers: float = 0
    bad: float = 0
    """Unreadable or with nothing kept. Whether a retry recovers one is known too late for a trend."""


class Trend:
    def __init__(self) -> None:
        self._totals: dict[str, Gain] = {}
        self._bars: dict[int, dict[str, Gain]] = {}
        self._noted_at = _now()

    def note(self, summary: Summary) -> None:
        """What is new is spread over the bars since the last look, or steady traffic would seem to dip."""
        then, now, before = self._noted_at, max(_now(), self._noted_at + 1e-6), self._totals
        self._totals = {s.name: Gain(s.answers, s.with_verdict(False) + s.nothing_kept) for s in summary.steps}
        self._noted_at, self._bars = now, {bar: self._bars.get(bar, {}) for bar in _shown(now)}
        shares = {bar: (min(now, bar + 1) - max(then, bar)) / (now - then) for bar in self._bars if bar + 1 > then}
        for name, total in self._totals.items():
            answers, bad = (max(0, new - old) for new, old in zip(total, before.get(name, Gain()), strict=True))
            for bar, share in shares.items() if answers or bad else ():
                had = self._bars[bar].get(name, Gain())
                self._bars[bar][name] = Gain(had.answers + share * answers, had.bad + share * bad)

    def of(self, step: str) -> list[Gain]:
        """One for each bar, the newest last."""
        return [gains.get(step, Gain()) for gains in self._bars.values()]


def _now() -> float:
    """In bars."""
    return time.monotonic() * BARS / SECONDS


def _shown(now: float) -> range:
    return range(int(now) - BARS + 1, int(now) + 1)
