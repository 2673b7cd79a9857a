"""Reloading and stopping a web server."""

import signal
import sys
import urllib.request

import psutil
import pytest
from support.metrics import Metrics, scraped
from support.processes import free_port, running, script, wait_until

APP = """
import os, prometheus_client, parsewatch as pw

def work():
    pw.read("[1]")
    return str(os.getpid()).encode()

def wsgi(environ, start_response):
    if environ["PATH_INFO"] == "/metrics":
        return prometheus_client.make_wsgi_app()(environ, start_response)
    start_response("200 OK", [])
    return [work()]

async def asgi(scope, receive, send):
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": work()})
"""


def request(port):
    """Returns the worker that answered."""
    return int(wait_until(lambda: urllib.request.urlopen(f"http://127.0.0.1:{port}/", timeout=30).read()))


@pytest.mark.parametrize(
    ("options", "stop"), [("--workers 1", signal.SIGINT), ("--workers 2 -k gthread", signal.SIGTERM)]
)
def test_a_reload_of_gunicorn_keeps_the_sum(options, stop, tmp_path):
    script(tmp_path, f"import time; time.sleep(0.7)\n{APP}")
    command = [sys.executable, *f"-m gunicorn app:wsgi --bind 127.0.0.1:{(port := free_port())} {options}".split()]
    with running(command, cwd=tmp_path, TMPDIR=tmp_path, HOME=tmp_path) as master:
        old = {request(port) for _ in range(10)}
        master.send_signal(signal.SIGHUP)
        wait_until(lambda: not any(map(psutil.pid_exists, old)))
        request(port)
        assert scraped(port).outcomes() == {"ok": 11}
        master.send_signal(stop), master.wait(30)
    assert not list(tmp_path.glob("parsewatch-*"))


@pytest.mark.parametrize(("workers", "status"), [(1, -signal.SIGTERM), (2, 0)])
def test_uvicorn_sends_its_last_counts_and_ends_as_it_would(workers, status, tmp_path):
    script(tmp_path, APP)
    options = f"-m uvicorn app:asgi --host 127.0.0.1 --port {(port := free_port())} --workers {workers} --lifespan off"
    with running(
        [sys.executable, *options.split()], cwd=tmp_path, TMPDIR=tmp_path, PARSEWATCH_TEXTFILE="out.prom"
    ) as master:
        for _ in range(5):
            request(port)
    assert (master.returncode, Metrics((tmp_path / "out.prom").read_text).outcomes()) == (status, {"ok": 5})
