"""The words that the rules and the dashboards are both written in."""

from dataclasses import dataclass
from typing import Any

Rule = dict[str, Any]

DEFAULT_LABELS = ("cluster", "namespace", "job")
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

    @property
    def allowed(self) -> str:
        """Without any label that the ruler adds to what it records."""
        return f"max by ({self}) ({ALLOWED})"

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
        return "(" + "\nor ".join([*enough, each_window.replace("WINDOW", longest)]) + ")"


def record(name: str, expr: str, **labels: str) -> Rule:
    return {"record": name, **({"labels": labels} if labels else {}), "expr": expr}
