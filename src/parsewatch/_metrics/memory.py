"""Counts of one process, in prometheus-client's own types."""

from collections.abc import Callable
from typing import Any, cast

from prometheus_client import Counter, Gauge, Histogram
from prometheus_client.samples import Sample

from parsewatch._metrics.catalogue import METRICS, Metric

Update = Callable[..., None]
"""Adds to a counter (perhaps with an exemplar), sets a gauge or observes into a histogram."""

_UPDATE_METHODS = {"counter": "inc", "gauge": "set", "histogram": "observe"}


class MemoryStore:
    def __init__(self) -> None:
        self._families = {metric: _family(metric) for metric in METRICS}

    def updater(self, metric: Metric, labels: tuple[str, ...]) -> Update:
        family = self._families[metric]
        series = family.labels(*labels) if labels else family
        return cast(Update, getattr(series, _UPDATE_METHODS[metric.kind]))

    def samples(self, metric: Metric) -> list[Sample]:
        # _created series would double what is stored, and parsewatch_start_timestamp_seconds does their job.
        return [each for each in self._families[metric].collect()[0].samples if not each.name.endswith("_created")]

    def close(self) -> None:
        pass


def _family(metric: Metric) -> Any:
    if metric.kind == "histogram":
        return Histogram(metric.name, metric.help, metric.labels, registry=None, buckets=metric.buckets)
    return (Counter if metric.kind == "counter" else Gauge)(metric.name, metric.help, metric.labels, registry=None)
