import os
from itertools import accumulate
from unittest import mock

import pytest
from opentelemetry.exporter.prometheus import PrometheusMetricReader
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from prometheus_client import REGISTRY, generate_latest
from support.answers import CUT, GOOD, chat, read
from support.everything import record_everything
from support.metrics import Metrics
from support.processes import PARSEWATCH, finish, free_port, http_server, script

import parsewatch as pw
from parsewatch._export.destinations import Sending
from parsewatch._export.telemetry import Telemetry
from parsewatch._metrics.catalogue import METRICS
from parsewatch._runtime import runtime


@pytest.fixture
def bridged(monkeypatch):
    monkeypatch.setattr(runtime.export, "telemetry", Telemetry(runtime.export._for_provider, print))
    providers = []

    def bridge(reader):
        providers.append(MeterProvider([reader], shutdown_on_exit=False))
        pw.configure(meter_provider=providers[0])
        return reader

    yield bridge
    providers[0].shutdown()


def comparable(metrics):
    def labels(sample):
        return frozenset(
            (name, float(value) if name == "le" else value)
            for name, value in sample.labels.items()
            if not name.startswith("otel_")
        )

    return {(each.name, labels(each)): each.value for each in metrics.samples() if each.name.startswith("parsewatch_")}


def test_both_back_ends_give_the_same_names_labels_and_values(bridged, metrics):
    bridged(PrometheusMetricReader())
    record_everything()
    native, translated = comparable(metrics), comparable(Metrics(lambda: generate_latest(REGISTRY).decode()))
    assert native == pytest.approx(translated, rel=1e-12)
    assert {metric.name for metric in METRICS} <= {name.removesuffix("_sum") for name, _ in native}


def points(reader, name):
    scope = reader.get_metrics_data().resource_metrics[0].scope_metrics
    return [
        point for each in scope for metric in each.metrics if metric.name == name for point in metric.data.data_points
    ]


def test_the_outcome_goes_on_the_span_and_the_trace_id_on_exemplars_and_the_log(bridged, caplog):
    reader = bridged(InMemoryMetricReader())
    with TracerProvider().get_tracer("test").start_as_current_span("extract") as span:
        read(chat(CUT, "length"), step="step")
    trace_id = span.get_span_context().trace_id
    assert dict(span.attributes) == {
        "parsewatch.step": "step",
        "parsewatch.outcome": "truncated",
        "parsewatch.understood": False,
        "gen_ai.response.model": "gpt-test",
        "gen_ai.response.finish_reasons": ("length",),
    }
    assert [each.trace_id for point in points(reader, "parsewatch.answers") for each in point.exemplars] == [trace_id]
    native = [each.exemplar for family in runtime.export.registry.collect() for each in family.samples if each.exemplar]
    assert {each.labels["trace_id"] for each in native} == {caplog.records[0].trace_id} == {f"{trace_id:032x}"}


def test_a_tracers_own_attributes_are_left_alone_and_ours_follow_the_latest_answer():
    theirs = {"gen_ai.response.finish_reasons": ("stop", "stop")}
    with TracerProvider().get_tracer("test").start_as_current_span("extract", attributes=theirs) as span:
        read(chat(CUT, "length"), model_name="first"), read(chat(CUT, "length"), model_name="second")
    assert span.attributes.items() >= {**theirs, "gen_ai.response.model": "second"}.items()


def test_many_steps_do_not_overflow_the_sdk(bridged):
    reader = bridged(InMemoryMetricReader())
    steps = [pw.watch(f"step-{number}")(read) for number in range(150)]
    points(reader, "parsewatch.answers")
    for step in steps:
        step(GOOD)
    assert (
        sum(point.value for point in points(reader, "parsewatch.answers") if point.attributes.get("outcome") == "ok")
        == 150
    )


APP = """
import multiprocessing, sys
import parsewatch as pw

@pw.watch("work")
def work(number):
    return pw.read("[1]").items

def in_a_pool(method):
    with multiprocessing.get_context(method).Pool(2) as pool:
        pool.map(work, range(10))

def set_provider(reader):
    from opentelemetry import metrics
    from opentelemetry.sdk.metrics import MeterProvider
    metrics.set_meter_provider(MeterProvider([reader]))
"""


def test_a_late_provider_feeding_the_default_registry_doubles_nothing(tmp_path):
    main = """
work(0)
assert not any(name.startswith(("opentelemetry", "structlog")) for name in sys.modules)
import prometheus_client
from opentelemetry.exporter.prometheus import PrometheusMetricReader
set_provider(PrometheusMetricReader())
work(1)
in_a_pool("fork")
print(prometheus_client.generate_latest().decode())
"""
    output = finish(script(tmp_path, APP + main)).stdout
    assert (Metrics(lambda: output).outcomes(), Metrics(lambda: output).problems()) == ({"ok": 12}, set())


def test_one_registry_is_not_doubled_in_multiprocess_mode_either(tmp_path):
    main = """
import prometheus_client
from opentelemetry.exporter.prometheus import PrometheusMetricReader
set_provider(PrometheusMetricReader())
work(1)
print(prometheus_client.generate_latest().decode())
"""
    output = finish(script(tmp_path, APP + main), PROMETHEUS_MULTIPROC_DIR=tmp_path).stdout
    assert Metrics(lambda: output).outcomes() == {"ok": 1}


def received_over_otlp(command, variable="OTEL_EXPORTER_OTLP_ENDPOINT"):
    """The last value of each metric from each instance."""
    latest = {}

    def receive(handler, body):
        for sent in ExportMetricsServiceRequest.FromString(body).resource_metrics:
            resource = {each.key: each.value.string_value for each in sent.resource.attributes}
            for metric in (metric for scope in sent.scope_metrics for metric in scope.metrics):
                latest[resource["service.name"], resource.get("service.instance.id"), metric.name] = metric
        handler.reply(content_type="application/x-protobuf")

    with http_server(receive) as url:
        finish(command, OTEL_SERVICE_NAME="shop", **{variable: url})
    return lambda name: [metric for (service, _, found), metric in latest.items() if (service, found) == ("shop", name)]


def added_up(metrics):
    return sum(point.as_double + point.as_int for metric in metrics for point in metric.sum.data_points)


@pytest.mark.parametrize("wrapped", [False, True], ids=["alone", "under-run"])
def test_the_standard_variables_are_enough(wrapped, tmp_path):
    main = """
if __name__ == "__main__":
    work(0)
    in_a_pool("spawn")
    from opentelemetry import metrics
    assert "Proxy" in type(metrics.get_meter_provider()).__name__
"""
    prefix = [*PARSEWATCH, "run", "--port", free_port(), "--"] * wrapped
    received = received_over_otlp([*prefix, *script(tmp_path, APP + main)])
    (durations,) = received("parsewatch.call_duration")[0].histogram.data_points
    assert (
        added_up(received("parsewatch.answers")) == durations.count == [*accumulate(durations.bucket_counts)][-1] == 11
    )


@pytest.mark.parametrize("wrapped", [False, True], ids=["alone", "under-run"])
def test_the_applications_provider_replaces_the_built_in_sender(wrapped, tmp_path):
    main = """
from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
set_provider(PeriodicExportingMetricReader(OTLPMetricExporter()))
work(0)
in_a_pool("fork")
"""
    prefix = [*PARSEWATCH, "run", "--port", free_port(), "--"] * wrapped
    received = received_over_otlp([*prefix, *script(tmp_path, APP + main)])
    assert added_up(received("parsewatch.answers")) == 11


@pytest.mark.parametrize("interval", ["60s", "0", "-1", "inf", "nan"])
def test_an_odd_interval_neither_floods_nor_stops_anything(interval, tmp_path):
    sends = []
    with http_server(lambda handler, _: (sends.append(1), handler.reply(content_type="application/x-protobuf"))) as url:
        variables = {"OTEL_EXPORTER_OTLP_ENDPOINT": url, "OTEL_METRIC_EXPORT_INTERVAL": interval}
        source = APP + "work(0)\nimport time; time.sleep(1)"
        finish(script(tmp_path, source), PARSEWATCH_TEXTFILE=tmp_path / "out.prom", **variables)
    assert (sends, Metrics((tmp_path / "out.prom").read_text).outcomes()) == ([1], {"ok": 1})


@pytest.mark.parametrize(
    ("variables", "is_sent"),
    [
        ({}, False),
        ({"METRICS_EXPORTER": "otlp"}, True),
        ({"METRICS_EXPORTER": "console, OTLP"}, True),
        ({"METRICS_EXPORTER": "", "EXPORTER_OTLP_METRICS_ENDPOINT": "http://127.0.0.1:9"}, True),
        ({"METRICS_EXPORTER": "none", "EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:9"}, False),
        ({"METRICS_EXPORTER": "otlp", "SDK_DISABLED": "TRUE"}, False),
    ],
)
def test_the_variables_say_whether_otlp_is_sent(variables, is_sent):
    with mock.patch.dict(os.environ, {f"OTEL_{name}": value for name, value in variables.items()}):
        assert [each.is_otlp for each in Sending().destinations().values()] == [True] * is_sent


@pytest.mark.parametrize(
    "where",
    ["if __name__ == '__main__':", "if True:", "if __name__ == '__main__' or 'SECOND' in os.environ:"],
    ids=["the parent", "every process", "the parent and one pool of two"],
)
def test_a_provider_hears_once_of_workers_whose_parent_counts_nothing(where, tmp_path):
    source = f"""
    import concurrent.futures, multiprocessing, parsewatch as pw
    from opentelemetry import metrics
    from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
    from opentelemetry.sdk.metrics import MeterProvider, export
    from opentelemetry.sdk.resources import Resource
    import os
    {where}
        reader = export.PeriodicExportingMetricReader(OTLPMetricExporter(os.environ["RECEIVER"]))
        resource = Resource({{"service.name": "shop", "service.instance.id": str(os.getpid())}})
        metrics.set_meter_provider(MeterProvider([reader], resource))
    if __name__ == "__main__":
        for _ in range(2):
            with concurrent.futures.ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
                list(pool.map(pw.record, ["ok"] * 5))
            os.environ["SECOND"] = "1"
    """
    assert added_up(received_over_otlp(script(tmp_path, source), "RECEIVER")("parsewatch.answers")) == 10
