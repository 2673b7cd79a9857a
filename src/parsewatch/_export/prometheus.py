"""Our counts as a prometheus-client collector."""

from collections.abc import Callable
from typing import Any

from prometheus_client import CollectorRegistry
from prometheus_client.metrics_core import Metric as Family
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from parsewatch._export.counts import multiprocess_directory
from parsewatch._metrics.catalogue import BY_FAMILY, METRICS, Metric
from parsewatch._metrics.sums import Snapshot


class Collector:
    def __init__(self, snapshot: Callable[[], Snapshot]) -> None:
        self._snapshot = snapshot

    def describe(self) -> list[Family]:
        # An application's MultiProcessCollector yields our series too, and must be free to claim the names.
        return [] if multiprocess_directory() else families({metric: [] for metric in METRICS})

    def collect(self) -> list[Family]:
        return [family for family in families(self._snapshot()) if family.samples]


def families(snapshot: Snapshot) -> list[Family]:
    made = []
    for metric, samples in snapshot.items():
        made.append(Family(metric.family, metric.help, metric.kind))
        made[-1].samples = samples
    return made


def snapshot_of(text: str, **group: str | None) -> Snapshot:
    """Our series with these labels in an exposition, as they were before they were given them."""
    return {
        metric: [_as_ours(metric, each) for each in family.samples if group.items() <= each.labels.items()]
        for family in text_string_to_metric_families(text)
        if (metric := BY_FAMILY.get(family.name))
    }


def _as_ours(metric: Metric, sample: Sample) -> Sample:
    labels = {name: sample.labels.get(name, "") for name in metric.labels}
    if "le" in sample.labels:  # Go writes 1.0 as 1.
        labels["le"] = str(float(sample.labels["le"])).replace("inf", "+Inf")
    return Sample(sample.name, labels, sample.value)


def collectors_of(registry: CollectorRegistry) -> list[Any]:
    # prometheus-client has no public way to list them.
    return list(getattr(registry, "_collector_to_names", ()))
