"""Which process of a family reports to OpenTelemetry, so that no count is sent twice or not at all.

An owner with a meter provider reports its workers' counts too. Under an owner without one, workers that
have a provider report their own, and the built-in OTLP sender stands down. They tell each other through
empty files in the shared directory.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prometheus_client.samples import Sample

from parsewatch._export import processes
from parsewatch._export.counts import Counts
from parsewatch._interrupts import ignoring
from parsewatch._metrics.catalogue import ANSWERS, Metric
from parsewatch._metrics.shared import Snapshot

if TYPE_CHECKING:
    from parsewatch._export.otel import Bridge

API_MODULE = "opentelemetry.context"

_OWNER_REPORTS = "parsewatch.owner-has-provider"
_WORKER_REPORTS = "parsewatch.worker-has-provider"
# Past this, the SDK merges series into one that has no labels.
_SDK_SERIES_LIMIT = 1999


class Telemetry:
    def __init__(self, counts: Callable[[], Counts]) -> None:
        self.bridge: Bridge | None = None
        self.is_settled = False
        """OpenTelemetry was found in the process, and bridged if that was possible."""
        self._counts = counts
        self._of_workers: Snapshot = {}

    def attach(self, provider: Any = None) -> None:
        """Bridge to `provider`, or to the global one once the application has imported OpenTelemetry."""
        if provider is None and (self.is_settled or API_MODULE not in sys.modules):
            return
        if provider is not None and self.bridge and provider is self.bridge.provider:
            return
        self.is_settled = True
        from parsewatch._export.otel import Bridge

        if self.bridge:
            self.bridge.is_retired = True
        self.bridge = Bridge(provider, self._samples)

    @property
    def provider(self) -> Any:
        return self.bridge.provider if self.bridge else None

    def announce(self, counts: Counts) -> None:
        if self.provider is not None and not _holds(counts.owner, _OWNER_REPORTS):
            counts.adopt_workers(for_provider=True)
            with ignoring(OSError):
                if counts.workers:
                    (counts.workers / _OWNER_REPORTS).touch()
                if counts.owner:
                    (counts.owner / _WORKER_REPORTS).touch()

    def otlp_is_needed(self) -> bool:
        self.attach()
        directory = self._counts().workers or processes.multiprocess_directory()
        return self.provider is None and not _holds(directory, _WORKER_REPORTS)

    def _samples(self, metric: Metric) -> list[Sample]:
        counts = self._counts()
        if metric is ANSWERS:  # The first of each collection.
            self.announce(counts)
            counts.check()
            self._of_workers = {} if _holds(counts.workers, _WORKER_REPORTS) else counts.of_workers()
        if _holds(counts.owner, _OWNER_REPORTS):
            return []
        samples = counts.samples(metric, self._of_workers)
        if len(samples) > _SDK_SERIES_LIMIT // 2:
            samples = [each for each in samples if each.value]
        if len(samples) > _SDK_SERIES_LIMIT:
            counts.ledger.problem("label_cap", f"{metric.name} has more series than the OpenTelemetry SDK keeps apart")
        return samples


def _holds(directory: Path | None, name: str) -> bool:
    return directory is not None and (directory / name).exists()
