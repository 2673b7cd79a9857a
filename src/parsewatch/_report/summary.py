"""From exported samples to a few figures for each step."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from prometheus_client.metrics_core import Metric as Family

from parsewatch._events import UNDERSTOOD
from parsewatch._metrics import catalogue
from parsewatch._metrics.ledger import DEFAULT_OBJECTIVE

# The label by which each sample's values are added up.
_SPLIT_BY = {
    catalogue.ANSWERS.name: "outcome",
    catalogue.CALLS.name: "result",
    catalogue.NOTHING_KEPT.name: "stage",
    catalogue.DECISIONS.name: "decision",
    catalogue.RULE_TRIES.name: "rule",
    catalogue.RULE_MATCHES.name: "rule",
    catalogue.QUERIES.name: "spread",
    f"{catalogue.SPREAD.name}_sum": "",
}


@dataclass
class Step:
    name: str
    objective: float = DEFAULT_OBJECTIVE
    sums: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    @property
    def outcomes(self) -> Counter[str]:
        return +self.sums[catalogue.ANSWERS.name]

    def figures(self) -> dict[str, Any]:
        decisions, queries = self.sums[catalogue.DECISIONS.name], self.sums[catalogue.QUERIES.name]
        tried, matches = +self.sums[catalogue.RULE_TRIES.name], self.sums[catalogue.RULE_MATCHES.name]
        spread_sum, measured = self.sums[f"{catalogue.SPREAD.name}_sum"].total(), queries["ok"] + queries["flat"]
        return {
            "step": self.name,
            "answers": self.outcomes.total(),
            "understood_ratio": understood_ratio(self.outcomes),
            "objective": self.objective,
            "outcomes": dict(self.outcomes.most_common()),
            "results": dict((+self.sums[catalogue.CALLS.name]).most_common()),
            "nothing_kept": self.sums[catalogue.NOTHING_KEPT.name].total(),
            "speak_rate": decisions["spoke"] / decisions.total() if decisions.total() else None,
            "rules_tried": len(tried),
            "dead_rules": sorted(rule for rule in tried if not matches[rule]),
            "mean_spread": spread_sum / measured if measured else None,
            "flat_share": queries["flat"] / measured if measured else None,
        }

    def trouble(self) -> float:
        """The share of answers that gave nothing for a bad or unknown reason, beyond what the objective allows."""
        outcomes = self.outcomes
        bad = sum(count for name, count in outcomes.items() if understood_ratio(Counter([name])) == 0)
        bad += outcomes["unexplained_empty"] + self.sums[catalogue.NOTHING_KEPT.name].total()
        return bad / outcomes.total() - (1 - self.objective) if outcomes else -1.0


def understood_ratio(outcomes: Counter[str]) -> float | None:
    """As in the recording rule: unknown answers are left out, and there is no ratio where they are most."""
    by_verdict: Counter[bool | None] = Counter()
    for outcome, count in outcomes.items():
        by_verdict[UNDERSTOOD.get(outcome)] += count  # type: ignore[call-overload]
    known = by_verdict[True] + by_verdict[False]
    return by_verdict[True] / known if known and known >= by_verdict[None] else None


def summarise(families: Iterable[Family]) -> list[Step]:
    """Worst first."""
    steps: dict[str, Step] = {}
    for sample in (sample for family in families for sample in family.samples):
        name = sample.labels.get("step")
        if name is None or not sample.name.startswith(catalogue.PREFIX) or not 0 <= sample.value < float("inf"):
            continue
        step = steps.get(name) or steps.setdefault(name, Step(name))
        if sample.name == catalogue.OBJECTIVE.name:
            step.objective = sample.value
        elif (label := _SPLIT_BY.get(sample.name)) is not None:
            amount: Any = int(sample.value) if label else sample.value
            step.sums[sample.name][sample.labels.get(label, "")] += amount
    return sorted(steps.values(), key=lambda step: (-step.trouble(), step.name))
