"""Every way to start processes, crossed with every way to export. No launcher is used, and every cell is exact."""

import sys
import tempfile
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from support.metrics import Metrics, scraped
from support.processes import finish, free_port, http_server, running, script, wait_until
from support.stack import server

CALLS = 24
APP = """
import os, sys
if os.getenv("PATCH"):
    from gevent import monkey; monkey.patch_all()
import multiprocessing, subprocess, time
import prometheus_client
import parsewatch as pw

if port := os.getenv("SERVE"):
    pw.serve(int(port))

def work(number):
    with pw.watch("work"):
        pw.read("[1]" if number % 4 else "[1")

def wsgi(environ, start_response):
    if environ["PATH_INFO"] == "/metrics":
        return prometheus_client.make_wsgi_app()(environ, start_response)
    work(int(environ["PATH_INFO"][1:]))
    start_response("200 OK", [])
    return [b"done"]

async def asgi(scope, receive, send):
    if scope["path"] == "/metrics":
        return await prometheus_client.make_asgi_app()(scope, receive, send)
    work(int(scope["path"][1:]))
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": b"done"})

def in_children(how, numbers):
    if how == "loky":
        import joblib
        joblib.Parallel(2)(map(joblib.delayed(work), numbers))
    elif how.startswith("subprocess"):
        for half in (numbers[::2], numbers[1::2]):
            source = f"import app; list(map(app.work, {half}))"
            subprocess.run([sys.executable, "-c", source], env={} if "bare" in how else None, check=True)
    else:
        with multiprocessing.get_context(how).Pool(2) as pool:
            pool.map(work, numbers, 1)

if __name__ == "__main__":
    how, calls, web = sys.argv[1:]
    prometheus_client.start_http_server(int(web), "127.0.0.1")
    in_children(how, range(int(calls)))
    time.sleep(100)
"""
TASKS = """
import os, sys, celery, celery.signals, prometheus_client
from app import work
app = celery.Celery(broker="filesystem://")
app.conf.broker_transport_options = {"data_folder_in": "queue", "data_folder_out": "queue", "polling_interval": 0.05}
app.conf.worker_prefetch_multiplier = 100
task = app.task(name="work")(work)

@celery.signals.worker_ready.connect
def begin(**_):
    prometheus_client.start_http_server(int(os.environ["WEB"]), "127.0.0.1")
    for number in range(int(os.environ["CALLS"])):
        task.delay(number)
"""
GUNICORN = "gunicorn app:wsgi --bind 127.0.0.1:{web} --workers 3"
SERVERS = {
    "gunicorn": GUNICORN,
    "gunicorn preload": f"{GUNICORN} --preload",
    "gunicorn gevent": f"{GUNICORN} -k gevent",
    "gunicorn gevent preload": f"{GUNICORN} -k gevent --preload",
    "uvicorn": "uvicorn app:asgi --host 127.0.0.1 --port {web} --workers 3 --lifespan off",
}
CELERY = "celery -A tasks:app worker -c2 --max-tasks-per-child=7 --without-mingle --without-gossip --pidfile="
STARTS = ["fork", "spawn", "forkserver", "loky", "subprocess", "subprocess bare", "celery", *SERVERS]


def own_route(started, directory, web):
    return {}, lambda: scraped(web).total("answers_total")


def serve(started, directory, web):
    return {"SERVE": (port := free_port())}, lambda: scraped(port).total("answers_total")


def push(started, directory, web):
    port = started.enter_context(server("pushgateway", directory, "--persistence.file="))
    return {"PARSEWATCH_PUSH": f"127.0.0.1:{port}"}, lambda: scraped(port).total("answers_total")


def textfile(started, directory, web):
    return {"PARSEWATCH_TEXTFILE": (path := directory / "out.prom")}, lambda: Metrics(path.read_text).total(
        "answers_total"
    )


def otlp(started, directory, web):
    latest = {}

    def receive(handler, body):
        (sent,) = ExportMetricsServiceRequest.FromString(body).resource_metrics
        answers = (each for each in sent.scope_metrics[0].metrics if each.name == "parsewatch.answers")
        latest[str(sent.resource)] = sum(point.as_double for each in answers for point in each.sum.data_points)
        handler.reply(content_type="application/x-protobuf")

    url = started.enter_context(http_server(receive))
    return {"OTEL_EXPORTER_OTLP_ENDPOINT": url, "OTEL_METRIC_EXPORT_INTERVAL": 300}, lambda: sum(latest.values())


@pytest.fixture
def temporary():
    """With a short path, since forkserver puts a socket in it."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def request(web, number):
    wait_until(lambda: urllib.request.urlopen(f"http://127.0.0.1:{web}/{number}", timeout=30).read())


@pytest.mark.parametrize("export", [own_route, serve, push, textfile, otlp])
@pytest.mark.parametrize("start", STARTS)
def test_every_count_is_exported_once(start, export, tmp_path, temporary):
    web = free_port()
    command = [*script(tmp_path, APP), start, CALLS, web]
    script(tmp_path, TASKS, "tasks.py")
    (tmp_path / "queue").mkdir()
    if start in SERVERS or start == "celery":
        command = [sys.executable, "-m", *SERVERS.get(start, CELERY).format(web=web).split()]
    settings = {
        "TMPDIR": temporary,
        "HOME": tmp_path,
        "WEB": web,
        "CALLS": CALLS,
        "PATCH": "1" * ("gevent" in start),
    }

    with ExitStack() as started:
        variables, exported = export(started, tmp_path, web)
        with running(command, cwd=tmp_path, log=tmp_path / "log", **settings, **variables):
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(request, [web] * CALLS, range(CALLS) if start in SERVERS else []))
            wait_until(lambda: exported() >= CALLS)
            assert {exported() for _ in range(5)} == {CALLS}
        assert export in (own_route, serve) or exported() == CALLS
    log = (tmp_path / "log").read_text()
    assert "counts_incomplete" not in log and "Traceback" not in log, log
    # What a program that dies of SIGTERM leaves goes with the next to come.
    if not (start.startswith("gunicorn") or start == "celery"):
        finish([sys.executable, "-c", "import parsewatch; parsewatch.flush()"], TMPDIR=temporary)
    assert list(temporary.glob("parsewatch-*")) == []
