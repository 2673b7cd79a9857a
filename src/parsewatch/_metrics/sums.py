"""Adding up the counts of several processes. Pure."""

from collections.abc import Iterable

from prometheus_client.samples import Sample

from parsewatch._metrics.catalogue import Metric

Snapshot = dict[Metric, list[Sample]]


def plus(snapshot: Snapshot, other: Snapshot) -> Snapshot:
    return {metric: merged(metric, samples, other.get(metric, [])) for metric, samples in snapshot.items()}


def minus(snapshot: Snapshot, part: Snapshot) -> Snapshot:
    """Gauges stay as they are."""
    counts = (metric for metric in part if metric.kind != "gauge")
    return plus(snapshot, {metric: [each._replace(value=-each.value) for each in part[metric]] for metric in counts})


def merged(metric: Metric, later: Iterable[Sample], earlier: list[Sample]) -> list[Sample]:
    if not earlier:
        return list(later)
    by_series = {(each.name, frozenset(each.labels.items())): each for each in earlier}
    for each in later:
        key = (each.name, frozenset(each.labels.items()))
        other = by_series.get(key)
        by_series[key] = each._replace(value=combined(metric, other.value, each.value)) if other else each
    return list(by_series.values())


def combined(metric: Metric, earlier: float, value: float) -> float:
    if metric.kind != "gauge":
        return earlier + value
    return min(earlier, value) if metric.combine == "min" else max(earlier, value) if metric.combine == "max" else value
