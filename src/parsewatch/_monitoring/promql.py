"""The words that the rules and the dashboards are both written in."""

from dataclasses import dataclass
from typing import Any

Rule = dict[str, Any]

DEFAULT_LABELS = ("cluster", "namespace", "job")
GAIN = "step:parsewatch_counts:gain5m"
SUM = "step:parsewatch_counts:sum"
ALLOWED = "step:parsewatch_allowed_loss:ratio"

# Which of the recorded counts each word means.
ANSWERS = 'counter="answers"'
CALLS = 'counter="calls"'
LOST = 'counter="unreadable_answers", recovered="false"'
NOTHING_KEPT = 'counter="nothing_kept"'
UNREADABLE = f'{ANSWERS}, understood="false"'


@dataclass(frozen=True)
class Scope:
    """The labels by which counts are added up."""

    labels: tuple[str, ...]

    def __str__(self) -> str:
        return ", ".join(self.labels)

    def plus(self, *labels: str) -> "Scope":
        return Scope((*self.labels, *(label for label in labels if label not in self.labels)))

    def count(self, what: str, window: str) -> str:
        """Absent where it is zero."""
        return f'sum by ({self}) ({SUM}{{{what}, window="{window}"}})'

    def share(self, part: str, whole: str, window: str) -> str:
        total = self.count(whole, window)
        return f"(({self.count(part, window)} or 0 * {total}) / {total})"

    def recent(self, each_window: str, whole: str, least: object, windows: tuple[str, ...]) -> str:
        """`each_window`, with WINDOW set to the first that holds `least` of `whole`, or else to the last."""
        *shorter, longest = windows
        enough = [f"{each_window} and {self.count(whole, 'WINDOW')} >= {least}".replace("WINDOW", w) for w in shorter]
        # A process's first counts reach the longer windows late.
        others = [each_window.replace("WINDOW", window) for window in (longest, shorter[0])]
        return "(" + "\nor ".join(enough + others) + ")"


def over_time(gain: str, window: str) -> str:
    """Gains that are five minutes apart do not overlap. The last one may be five minutes old."""
    return gain if window == "5m" else f"sum_over_time({gain}[{window}:5m])"


def record(name: str, expr: str, **labels: str) -> Rule:
    return {"record": name, **({"labels": labels} if labels else {}), "expr": expr}
