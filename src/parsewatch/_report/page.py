"""The summary as one HTML file, saved or live."""

import threading
import time
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from _parsewatch_boot.forks import importing
from parsewatch._metrics.sums import Snapshot
from parsewatch._report import words
from parsewatch._report.step import Step, verdict_of
from parsewatch._report.summary import Summary, of_snapshot
from parsewatch._report.trend import BARS, SECONDS, Gain, Trend

if TYPE_CHECKING:
    from jinja2 import Template

_LOOK_SECONDS = 5
# Keeping the trend takes at most one part in so many of a core, however many steps there are.
_THRIFT = 200
_NOW_BARS = 12
_FEWEST_FOR_NOW = 5


class Card(NamedTuple):
    step: Step
    verdict: words.Verdict
    bars: list[Gain]
    now: Gain


def render(summary: Summary, trend: Trend | None = None) -> bytes:
    cards = [_card(step, trend.of(step.name) if trend else []) for step in summary.steps]
    cards.sort(key=lambda card: card.verdict.tone != "bad")
    page = _template().render(
        summary=summary,
        cards=cards,
        is_live=trend is not None,
        words=words,
        verdict_of=verdict_of,
        made_at=time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime()),
        minutes=SECONDS // 60,
        now_minutes=SECONDS * _NOW_BARS // BARS // 60,
    )
    return page.encode(errors="backslashreplace")


def _card(step: Step, bars: list[Gain]) -> Card:
    """Hours of health must not hide an incident that has just begun."""
    now = Gain(*(round(sum(figures)) for figures in zip(*bars[-_NOW_BARS:], strict=True)))
    is_failing = now.bad - step.recovered >= _FEWEST_FOR_NOW and step.burn(now.bad, now.answers) > 2
    verdict = words.Verdict("bad", "failing now") if is_failing and not step.is_over else words.verdict(step)
    return Card(step, verdict, bars, now)


@cache
def _template() -> "Template":
    with importing:
        import jinja2

        loader = jinja2.PackageLoader("parsewatch._report", "templates")
        environment = jinja2.Environment(
            loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        environment.filters["grouped"] = "{:,}".format
        return environment.get_template("page.html")


class LivePage:
    def __init__(self, snapshot: Callable[[], Snapshot]) -> None:
        self._snapshot = snapshot
        self._trend = Trend()
        self._lock = threading.Lock()
        self._next_look = time.monotonic() + _LOOK_SECONDS

    def render(self) -> bytes:
        with self._lock:
            return render(self._look(), self._trend)

    def keep_up(self) -> None:
        """So that the trend is there when somebody first looks."""
        if time.monotonic() >= self._next_look:
            with self._lock:
                self._look()

    def _look(self) -> Summary:
        started, self._next_look = time.thread_time(), time.monotonic() + _LOOK_SECONDS
        summary = of_snapshot(self._snapshot())
        self._trend.note(summary)
        self._next_look += (time.thread_time() - started) * _THRIFT
        return summary
