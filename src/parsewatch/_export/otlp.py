"""OTLP for applications that have no meter provider, set up by the standard environment variables."""

import importlib
import netrc  # noqa: F401  requests would import it at the first send, when forks are not held back.
import time
from collections import defaultdict
from contextlib import suppress
from itertools import pairwise
from typing import Any

from opentelemetry.sdk.metrics import Exemplar, export
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from prometheus_client.samples import Sample

from parsewatch import _log
from parsewatch._export.destinations import INTERVAL_SECONDS, Destination, otel_setting
from parsewatch._interrupts import pass_interrupt
from parsewatch._metrics.catalogue import START, Metric
from parsewatch._metrics.sums import Snapshot

_CUMULATIVE = export.AggregationTemporality.CUMULATIVE


class Otlp(Destination):
    name = "the OTLP endpoint"

    def __init__(self, instance: str | None) -> None:
        protocol = otel_setting("EXPORTER_OTLP_METRICS_PROTOCOL") or otel_setting("EXPORTER_OTLP_PROTOCOL")
        transport = "grpc" if protocol == "grpc" else "http"
        module = importlib.import_module(f"opentelemetry.exporter.otlp.proto.{transport}.metric_exporter")
        self._exporter = module.OTLPMetricExporter()
        self._instance = instance
        self._resource = _resource()
        self.interval = _interval()

    def sender(self, run_name: str) -> dict[str, Any]:
        """A store knows it by the whole resource, whose defaults differ from process to process."""
        identity = Resource({"service.instance.id": self._instance or run_name})
        return dict(self._resource.merge(identity).merge(OTELResourceDetector().detect()).attributes)

    def send(self, snapshot: Snapshot, sender: dict[str, Any]) -> None:
        times = int(snapshot[START][0].value * 1e9), time.time_ns()
        metrics = [
            export.Metric(metric.otel_name, metric.help, metric.otel_unit, _data(metric, samples, times))
            for metric, samples in snapshot.items()
            if samples
        ]
        resource = Resource(sender, self._resource.schema_url)
        scope = export.ScopeMetrics(InstrumentationScope("parsewatch"), metrics, "")
        result = self._exporter.export(export.MetricsData([export.ResourceMetrics(resource, [scope], "")]))
        if result is not export.MetricExportResult.SUCCESS:
            raise ConnectionError


def _resource() -> Resource:
    try:
        return Resource.create()
    except RuntimeError as error:  # It runs its detectors in a pool, which takes no work while Python exits.
        pass_interrupt(error)
        return Resource({"service.name": "unknown_service"})


def _interval() -> float:
    """A value that is no positive number is ignored, as the specification says. `inf` sends only on a flush."""
    if milliseconds := otel_setting("METRIC_EXPORT_INTERVAL"):
        with suppress(ValueError):
            if float(milliseconds) > 0:
                return float(milliseconds) / 1000
        _log.warn("parsewatch.setting_ignored", detail="OTEL_METRIC_EXPORT_INTERVAL takes milliseconds, above 0")
    return INTERVAL_SECONDS


def _data(metric: Metric, samples: list[Sample], times: tuple[int, int]) -> Any:
    if metric.kind == "histogram":
        return export.Histogram(_histogram_points(metric, samples, times), _CUMULATIVE)
    points = [export.NumberDataPoint(each.labels, *times, float(each.value), _exemplars(each)) for each in samples]
    return export.Sum(points, _CUMULATIVE, is_monotonic=True) if metric.kind == "counter" else export.Gauge(points)


def _exemplars(sample: Sample) -> list[Exemplar]:
    if sample.exemplar is None:
        return []
    ids, value, at = sample.exemplar
    return [Exemplar({}, float(value), int(float(at or 0) * 1e9), int(ids["span_id"], 16), int(ids["trace_id"], 16))]


def _histogram_points(metric: Metric, samples: list[Sample], times: tuple[int, int]) -> list[Any]:
    below: dict[str, list[int]] = defaultdict(list)
    sums = {}
    for each in samples:
        if "le" in each.labels:
            below[each.labels["step"]].append(int(each.value))
        elif each.name.endswith("_sum"):
            sums[each.labels["step"]] = each.value
    points = []
    unknown: Any = None  # For the minimum and maximum, which OTLP leaves optional.
    for step, running in below.items():
        running.sort()
        in_buckets = [upper - lower for lower, upper in pairwise([0, *running])]
        points.append(
            export.HistogramDataPoint(
                {"step": step}, *times, running[-1], sums[step], in_buckets, metric.buckets, unknown, unknown
            )
        )
    return points
