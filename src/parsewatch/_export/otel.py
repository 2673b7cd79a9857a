"""Our metrics on the application's meter provider.

Counters and gauges are observed from the same store that Prometheus scrapes, so they cost a call nothing
and a provider that is set late misses nothing. OpenTelemetry has no observable histogram.
"""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from opentelemetry import metrics, trace
from opentelemetry.context import Context
from prometheus_client.samples import Sample

from parsewatch._forking import ForkBarrier
from parsewatch._metrics.catalogue import METRICS, Metric

_EXEMPLAR_SECONDS = 300
_HISTOGRAMS = {metric.otel_name for metric in METRICS if metric.kind == "histogram"}


class Bridge:
    def __init__(self, provider: Any, samples: Callable[[Metric], list[Sample]], barrier: ForkBarrier) -> None:
        """With no provider, the global one is used, whenever the application sets it."""
        self.is_retired = False
        self._provider = provider
        self._samples, self._barrier = samples, barrier
        self._histograms: dict[Metric, Callable[[float, dict[str, str]], None]] = {}
        meter = metrics.get_meter("parsewatch", meter_provider=provider)
        for metric in METRICS:
            about: dict[str, Any] = {
                "name": metric.otel_name,
                "unit": metric.otel_unit,
                "description": metric.help,
            }
            if metric.kind == "histogram":
                histogram = meter.create_histogram(**about, explicit_bucket_boundaries_advisory=metric.buckets)
                self._histograms[metric] = histogram.record
            else:
                create = getattr(meter, f"create_observable_{metric.kind}")
                create(**about, callbacks=[partial(self._observations, metric)])

    @property
    def provider(self) -> Any:
        """The provider that really exports, or None while there is only the API's stand-in."""
        provider = self._provider or metrics.get_meter_provider()
        return None if type(provider).__module__.startswith("opentelemetry.metrics") else provider

    @property
    def is_shut_down(self) -> bool:
        """It is so during the provider's last collection. No public API tells."""
        return getattr(self.provider, "_shutdown", None) is True

    def observe(self, metric: Metric, step: str, value: float) -> None:
        with self._barrier.lock:
            self._histograms[metric](value, {"step": step})

    def forget_observations(self) -> None:
        """In a forked child, whose copy of the provider would report its parent's again. No public API does it."""
        consumer = getattr(self.provider, "_measurement_consumer", None)
        for storage in getattr(consumer, "_reader_storages", {}).values():
            observed = storage._instrument_view_instrument_matches
            for instrument in [each for each in observed if each.name in _HISTOGRAMS]:
                del observed[instrument]

    def feeds(self, collectors: list[Any]) -> bool:
        """Whether the provider's Prometheus reader is among a registry's collectors. No public API tells."""
        provider = self.provider
        readers = getattr(provider, "_metric_readers", None)
        if readers is None:
            readers = getattr(getattr(provider, "_sdk_config", None), "metric_readers", ())
        return any(getattr(reader, "_collector", None) in collectors for reader in readers)

    def _observations(self, metric: Metric, _options: Any) -> Iterable[metrics.Observation]:
        samples = [] if self.is_retired else self._samples(metric)
        return [metrics.Observation(each.value, each.labels, _context(each)) for each in samples]


class ProviderFlush:
    name = "the meter provider"

    def __init__(self, provider: Any) -> None:
        self._provider = provider

    def is_due(self) -> bool:
        return False

    def run(self) -> None:
        if self._provider.force_flush() is False:
            raise ConnectionError


def _context(sample: Sample) -> Context:
    # Never the current context: the collecting thread's span has nothing to do with the count.
    if sample.exemplar is None or time.time() - float(sample.exemplar.timestamp or 0) > _EXEMPLAR_SECONDS:
        return Context()
    ids = sample.exemplar.labels
    sampled = trace.TraceFlags(trace.TraceFlags.SAMPLED)
    span = trace.SpanContext(int(ids["trace_id"], 16), int(ids["span_id"], 16), False, sampled)
    return trace.set_span_in_context(trace.NonRecordingSpan(span), Context())
