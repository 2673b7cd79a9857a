"""Our counts as a prometheus-client collector."""

from collections.abc import Callable
from typing import Any

from prometheus_client import CollectorRegistry
from prometheus_client.metrics_core import Metric as Family

from parsewatch._export.counts import multiprocess_directory
from parsewatch._metrics.catalogue import METRICS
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


def collectors_of(registry: CollectorRegistry) -> list[Any]:
    # prometheus-client has no public way to list them.
    return list(getattr(registry, "_collector_to_names", ()))
