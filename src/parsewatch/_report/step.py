"""What is known of one step, and what follows from it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from parsewatch._events import UNDERSTOOD, Outcome
from parsewatch._metrics.ledger import DEFAULT_OBJECTIVE, UNKNOWN
from parsewatch._report.advice import ADVICE, FOR_STAGE

_MOST_CAUSES = 5
_LEAST_ALLOWED = 1e-6


class Cause(NamedTuple):
    answers: int
    outcome: str
    """An unreadable one, or `nothing_kept`."""
    model: str | None = None
    prompt_version: str | None = None
    stage: str | None = None

    @property
    def advice(self) -> str | None:
        return FOR_STAGE.get(self.stage) if self.stage else ADVICE.get(Outcome(self.outcome))


@dataclass
class Step:
    name: str
    objective: float = DEFAULT_OBJECTIVE
    by_version: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    """Answers, by outcome, model and prompt version."""
    requests: int = 0
    lost: int = 0
    recovered: int = 0
    emptied: Counter[str] = field(default_factory=Counter)
    """Answers of which nothing was kept, by stage."""
    results: Counter[str] = field(default_factory=Counter)
    field_errors: Counter[tuple[str, str]] = field(default_factory=Counter)
    stage_in: Counter[str] = field(default_factory=Counter)
    stage_out: Counter[str] = field(default_factory=Counter)
    decisions: Counter[str] = field(default_factory=Counter)
    speak_band: dict[str, float] = field(default_factory=dict)
    rule_tries: Counter[str] = field(default_factory=Counter)
    rule_matches: Counter[str] = field(default_factory=Counter)
    queries: Counter[str] = field(default_factory=Counter)
    spread_sum: float = 0.0
    cleaned: int = 0
    empty_parses: int = 0

    @property
    def outcomes(self) -> Counter[str]:
        outcomes: Counter[str] = Counter()
        for (outcome, _, _), count in self.by_version.items():
            outcomes[outcome] += count
        return outcomes

    @property
    def answers(self) -> int:
        return self.by_version.total()

    def with_verdict(self, understood: bool | None) -> int:
        return sum(count for (outcome, _, _), count in self.by_version.items() if verdict_of(outcome) is understood)

    @property
    def unchecked(self) -> int:
        return self.with_verdict(None)

    @property
    def waiting(self) -> int:
        """Unreadable answers that a retry may yet recover."""
        return max(0, self.with_verdict(False) - self.lost - self.recovered)

    @property
    def nothing_kept(self) -> int:
        return self.emptied.total()

    @property
    def understood_ratio(self) -> float | None:
        """As in the recording rule: unknown answers are left out, and there is no ratio where they are most."""
        known = self.answers - self.unchecked
        return self.with_verdict(True) / known if known and known >= self.unchecked else None

    @property
    def delivered(self) -> int:
        """The answers that were neither lost nor kept nothing of."""
        return max(0, self.answers - self.lost - self.nothing_kept)

    def burn(self, bad: float, answers: float) -> float:
        """How many times the share that the objective allows, as on the dashboard."""
        times = min(1, bad / answers) / max(1 - self.objective, _LEAST_ALLOWED) if answers else 0
        return min(round(times, 6), 1000)

    @property
    def is_over(self) -> bool:
        return self.burn(self.lost + self.nothing_kept, self.answers) > 1

    @property
    def is_at_risk(self) -> bool:
        return self.burn(self.lost + self.nothing_kept + self.waiting, self.answers) > 1

    @property
    def badness(self) -> tuple[float, ...]:
        bad = self.lost + self.nothing_kept
        return self.burn(bad, self.answers), bad, self.waiting, self.results["raised"], self.unchecked

    @property
    def causes(self) -> list[Cause]:
        unreadable = [
            Cause(count, outcome, *(None if each == UNKNOWN else each for each in labels))
            for (outcome, *labels), count in self.by_version.items()
            if verdict_of(outcome) is False
        ]
        emptied = [Cause(count, "nothing_kept", stage=stage) for stage, count in self.emptied.items()]
        return sorted(unreadable + emptied, key=lambda each: (-each.answers, repr(each)))[:_MOST_CAUSES]

    @property
    def advice(self) -> str | None:
        return next((each.advice for each in self.causes), None)

    @property
    def dead_rules(self) -> list[str]:
        return sorted(rule for rule in self.rule_tries if not self.rule_matches[rule])

    @property
    def measured_queries(self) -> int:
        return self.queries["ok"] + self.queries["flat"]

    def as_json(self) -> dict[str, Any]:
        measured, errors = self.measured_queries, self.field_errors.most_common()
        return {
            "step": self.name,
            "answers": self.answers,
            "lost": self.lost,
            "recovered": self.recovered,
            "waiting": self.waiting,
            "nothing_kept": self.nothing_kept,
            "unchecked": self.unchecked,
            "raised": self.results["raised"],
            "cancelled": self.results["cancelled"],
            "understood_ratio": self.understood_ratio,
            "objective": self.objective,
            "outcomes": dict(self.outcomes.most_common()),
            "results": dict(self.results.most_common()),
            "causes": [each._asdict() for each in self.causes],
            "field_errors": [{"field": name, "error": error, "count": count} for (name, error), count in errors],
            "advice": self.advice,
            "stages": {name: {"in": count, "out": self.stage_out[name]} for name, count in self.stage_in.items()},
            "speak_rate": self.decisions["spoke"] / self.decisions.total() if self.decisions else None,
            "rules_tried": len(self.rule_tries),
            "dead_rules": self.dead_rules,
            "mean_spread": self.spread_sum / measured if measured else None,
            "flat_share": self.queries["flat"] / measured if measured else None,
        }


def verdict_of(outcome: Any) -> bool | None:
    """None also for an outcome that a later release has added."""
    return UNDERSTOOD.get(outcome)
