"""What this process reports to the application's meter provider, so that no count is sent twice or not at all.

It reports its own counts and its descendants', unless an ancestor's provider reports them.
"""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from prometheus_client.samples import Sample

from _parsewatch_boot.forks import importing
from parsewatch._forking import barrier
from parsewatch._metrics.catalogue import ANSWERS, Metric
from parsewatch._metrics.sums import Snapshot

if TYPE_CHECKING:
    from parsewatch._export.otel import Bridge

API_MODULE = "opentelemetry.context"

# Past this, the SDK merges series into one that has no labels.
_SDK_SERIES_LIMIT = 1999


class Telemetry:
    def __init__(self, snapshot: Callable[[], Snapshot], on_overflow: Callable[[str], None]) -> None:
        self.bridge: Bridge | None = None
        self.is_settled = False
        """OpenTelemetry was found in the process, and bridged if that was possible."""
        self._snapshot, self._on_overflow = snapshot, on_overflow
        self._collected: Snapshot = {}

    def attach(self, provider: Any = None) -> None:
        """Bridge to `provider`, or to the global one once the application has imported OpenTelemetry."""
        if provider is None and (self.is_settled or API_MODULE not in sys.modules):
            return
        if provider is not None and self.bridge and provider is self.bridge.provider:
            return
        self.is_settled = True
        with importing:
            from parsewatch._export.otel import Bridge

        if self.bridge:
            self.bridge.is_retired = True
        self.bridge = Bridge(provider, self._samples, barrier)

    @property
    def provider(self) -> Any:
        return self.bridge.provider if self.bridge else None

    def _samples(self, metric: Metric) -> list[Sample]:
        if metric is ANSWERS:  # The first of each collection.
            self._collected = self._snapshot()
        samples = self._collected.get(metric, [])
        if len(samples) > _SDK_SERIES_LIMIT // 2:
            samples = [each for each in samples if each.value]
        if len(samples) > _SDK_SERIES_LIMIT:
            self._on_overflow(f"{metric.name} has more series than the OpenTelemetry SDK keeps apart")
        return samples
