"""From exported samples to steps, worst first."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from parsewatch._metrics import catalogue
from parsewatch._metrics.ledger import UNKNOWN
from parsewatch._metrics.sums import Snapshot
from parsewatch._report.step import Step

# The step's field in which each counter is added up, by its labels.
_COUNTERS = {
    metric.name: (name, labels or metric.labels[1:])
    for metric, name, labels in (
        (catalogue.ANSWERS, "by_version", ("outcome", "model", "prompt_version")),
        (catalogue.NOTHING_KEPT, "emptied", ()),
        (catalogue.CALLS, "results", ()),
        (catalogue.FIELD_ERRORS, "field_errors", ()),
        (catalogue.STAGE_IN, "stage_in", ()),
        (catalogue.STAGE_OUT, "stage_out", ()),
        (catalogue.DECISIONS, "decisions", ()),
        (catalogue.RULE_TRIES, "rule_tries", ()),
        (catalogue.RULE_MATCHES, "rule_matches", ()),
        (catalogue.QUERIES, "queries", ()),
    )
}


class Summary(NamedTuple):
    steps: list[Step]
    incomplete: list[str]
    """Why something is left out of it."""

    def total(self, figure: str) -> int:
        return sum(getattr(step, figure) for step in self.steps)

    def calls(self, result: str) -> int:
        return sum(step.results[result] for step in self.steps)

    def as_json(self) -> dict[str, Any]:
        return {"steps": [step.as_json() for step in self.steps], "counts_incomplete": self.incomplete}


def of_steps(steps: Iterable[Step], incomplete: Iterable[str] = ()) -> Summary:
    by_name = sorted(steps, key=lambda step: step.name)
    return Summary(sorted(by_name, key=lambda step: step.badness, reverse=True), sorted(incomplete))


def of_snapshot(snapshot: Snapshot) -> Summary:
    return _of_samples(sample for samples in snapshot.values() for sample in samples)


def of_exposition(text: str) -> Summary:
    """Raises ValueError for a line that is not Prometheus's."""
    # Parsing is what takes the time, and most lines are buckets or zeros.
    lines = (line.rstrip() for line in text.split("\n") if line.startswith(catalogue.PREFIX) and "_bucket{" not in line)
    telling = (line for line in lines if not line.endswith((" 0.0", " 0")) or line.startswith(catalogue.OBJECTIVE.name))
    return _of_samples(each for family in text_string_to_metric_families("\n".join(telling)) for each in family.samples)


def _of_samples(samples: Iterable[Sample]) -> Summary:
    steps: dict[str, Step] = {}
    incomplete = set()
    for name, labels, value, *_ in samples:
        if not (0 < value < math.inf or (value == 0 and name == catalogue.OBJECTIVE.name)):
            continue
        if name == catalogue.LAST_INCOMPLETE.name:
            incomplete.add(labels.get("reason", ""))
        elif (step := labels.get("step")) is not None:
            _add(steps.get(step) or steps.setdefault(step, Step(step)), name, labels, value)
    # A call site has only requests where a watch on the parser counts their answers.
    return of_steps((each for each in steps.values() if each.answers or each.results or not each.requests), incomplete)


def _add(step: Step, name: str, labels: dict[str, str], value: float) -> None:
    count: Any = int(value) if value == int(value) else value
    if counter := _COUNTERS.get(name):
        key = tuple(labels.get(label, UNKNOWN) for label in counter[1])
        getattr(step, counter[0])[key if len(key) > 1 else key[0]] += count
    elif name == catalogue.UNREADABLE.name and labels.get("recovered") == "true":
        step.recovered += count
    elif name == catalogue.UNREADABLE.name:
        step.lost += count
    elif name == catalogue.OBJECTIVE.name:
        step.objective = value
    elif name == catalogue.EXPECTED_SPEAK.name:
        step.speak_band[labels.get("bound", "")] = value
    elif name == catalogue.REQUESTS.name:
        step.requests += count
    elif name == catalogue.EMPTY_PARSES.name:
        step.empty_parses += count
    elif name == catalogue.CLEANED.name:
        step.cleaned += count
    elif name == f"{catalogue.SPREAD.name}_sum":
        step.spread_sum += value
