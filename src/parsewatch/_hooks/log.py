"""The warnings for answers that are unreadable, or of which nothing is kept. A flood is summarised."""

import threading
import time
from dataclasses import dataclass

from parsewatch import _log
from parsewatch._events import UNDERSTOOD, Answer, Stage
from parsewatch._hooks.records import record_fields
from parsewatch._metrics.catalogue import ANSWERS, NOTHING_KEPT
from parsewatch._metrics.ledger import as_label

LINES_PER_WINDOW = 20
WINDOW_SECONDS = 60


@dataclass
class _Window:
    opened_at: float
    answers: int = 0


class UnreadableLog:
    def __init__(self) -> None:
        self._windows: dict[tuple[str, str], _Window] = {}
        self._emptied_at: dict[str, float] = {}
        self._lock = threading.RLock()

    def write(self, answer: Answer) -> None:
        if UNDERSTOOD[answer.outcome] is False and self._admit(answer.step, answer.outcome.value):
            _log.warn(
                "parsewatch.unreadable_answer",
                **record_fields(answer),
                prompt_version=answer.prompt_version and as_label(answer.prompt_version),
                parser=answer.parser and as_label(answer.parser),
                error=answer.error,
                **(answer.trace or {}),
                counter=ANSWERS.name,
            )

    def write_if_emptied(self, stage: Stage) -> None:
        """Once a minute, since a function may filter on purpose."""
        now, last = time.monotonic(), self._emptied_at.get(stage.step)
        if stage.name == "parser" and stage.before and not stage.after and (not last or now - last > WINDOW_SECONDS):
            self._emptied_at[stage.step] = now
            _log.warn("parsewatch.nothing_kept", step=stage.step, offered=stage.before, counter=NOTHING_KEPT.name)

    def _admit(self, step: str, outcome: str) -> bool:
        """Whether this answer gets a line of its own."""
        now, ended = time.monotonic(), None
        with self._lock:
            window = self._windows.get((step, outcome))
            if window is None or now - window.opened_at > WINDOW_SECONDS:
                ended, window = window, _Window(now)
                self._windows[step, outcome] = window
            window.answers += 1
            is_admitted = window.answers <= LINES_PER_WINDOW
        if ended:
            _summarise(step, outcome, ended)
        return is_admitted

    def flush(self) -> None:
        with self._lock:
            windows, self._windows = self._windows, {}
        for (step, outcome), window in windows.items():
            _summarise(step, outcome, window)


def _summarise(step: str, outcome: str, window: _Window) -> None:
    if (suppressed := window.answers - LINES_PER_WINDOW) > 0:
        _log.warn(
            "parsewatch.unreadable_flood",
            step=step,
            outcome=outcome,
            suppressed=suppressed,
            counter=ANSWERS.name,
        )
