"""Real OTLP into VictoriaMetrics. It is not part of `make test`; run `make test-otlp`."""

import json
import shutil
import sys

from support.everything import record_everything
from support.processes import finish, free_port, running, wait_until
from support.stack import get


def test_a_real_receiver_stores_the_names_that_prometheus_scrapes(tmp_path, metrics):
    program = shutil.which("victoria-metrics")
    assert program, "put victoria-metrics 1.112 or newer on PATH"
    url = f"http://{(address := f'127.0.0.1:{free_port()}')}"
    record_everything()
    expected = {sample.name for sample in metrics.samples()}

    def stored():
        get(f"{url}/internal/force_flush")
        return [
            json.loads(line)
            for line in get(f"{url}/api/v1/export?match[]=%7B__name__=~%22parsewatch.*%22%7D").splitlines()
        ]

    with running(
        [program, f"-httpListenAddr={address}", f"-storageDataPath={tmp_path}", "-opentelemetry.usePrometheusNaming"]
    ):
        wait_until(lambda: get(f"{url}/health"))
        finish([sys.executable, "-m", "support.everything"], OTEL_EXPORTER_OTLP_ENDPOINT=f"{url}/opentelemetry")
        wait_until(lambda: {series["metric"]["__name__"] for series in stored()} == expected, 20)
        answers = [series for series in stored() if series["metric"]["__name__"] == "parsewatch_answers_total"]
    assert {
        each["metric"]["outcome"]: each["values"][-1] for each in answers if each["values"][-1]
    } == metrics.outcomes()
