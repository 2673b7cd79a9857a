"""Counts of one process, in prometheus-client's own types."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any, cast

from prometheus_client import Counter, Gauge, Histogram
from prometheus_client.samples import Sample

from parsewatch._metrics.catalogue import METRICS, Metric

Update = Callable[..., None]
"""Adds to a counter (with an exemplar, if it takes one), sets a gauge or observes into a histogram."""


class MemoryStore:
    def __init__(self) -> None:
        self._families = {metric: _family(metric) for metric in METRICS}

    def updater(self, metric: Metric, labels: tuple[str, ...], *, takes_exemplar: bool = False) -> Update:
        family = self._families[metric]
        series = family.labels(*labels) if labels else family
        if metric.kind == "gauge":
            return cast(Update, series.set)
        # inc() and observe() check what we already have, and that is a third of their cost. So they are
        # passed by, for as long as prometheus-client keeps its values under these names.
        if metric.kind == "counter":
            return cast(Update, series.inc if takes_exemplar else getattr(series, "_value", series).inc)
        if hasattr(series, "_sum") and hasattr(series, "_buckets"):
            return observer(metric, series._sum.inc, [bucket.inc for bucket in series._buckets])
        return cast(Update, series.observe)

    def samples(self, metric: Metric) -> list[Sample]:
        # _created series would double what is stored, and parsewatch_start_timestamp_seconds does their job.
        return [each for each in self._families[metric].collect()[0].samples if not each.name.endswith("_created")]

    def close(self) -> None:
        pass


def observer(metric: Metric, add_to_sum: Update, add_to_buckets: list[Update]) -> Update:
    bounds = metric.buckets

    def observe(amount: float) -> None:
        add_to_sum(amount)
        add_to_buckets[bisect_left(bounds, amount)](1.0)

    return observe


def _family(metric: Metric) -> Any:
    if metric.kind == "histogram":
        return Histogram(metric.name, metric.help, metric.labels, registry=None, buckets=metric.buckets)
    return (Counter if metric.kind == "counter" else Gauge)(metric.name, metric.help, metric.labels, registry=None)
