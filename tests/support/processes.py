"""Starting real processes and servers on loopback, and waiting for them."""

import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import textwrap
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PARSEWATCH = [sys.executable, "-m", "parsewatch"]


# Below the ports that the system hands out, so that none is taken before its server starts.
_FIRST_PORT = 10_000 + os.getpid() % 40 * 500
_PORTS = itertools.cycle(range(_FIRST_PORT, _FIRST_PORT + 500))


def free_port():
    for port in _PORTS:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while True:
        with suppress(OSError):
            if result := condition():
                return result
        assert time.monotonic() < deadline, f"gave up waiting; last: {condition()}"
        time.sleep(0.1)


def environment(**variables):
    return {**os.environ, "PYTHONPATH": str(ROOT / "tests"), **{name: str(value) for name, value in variables.items()}}


def script(directory, source, name="app.py"):
    path = directory / name
    path.write_text(textwrap.dedent(source))
    return [sys.executable, str(path)]


def finish(command, *, cwd=None, stdin=None, status=0, **variables):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment(**variables),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def detached(command):
    """With no ancestor that has parsewatch, as the tests have. Its exit status is lost."""
    return ["sh", "-c", '"$@" &', "sh", *command]


def container():
    """Before a command, it makes that the first process of a PID namespace, whose exit ends all others."""
    unshare = [shutil.which("unshare") or "false", "--map-root-user", "--pid", "--fork", "--mount-proc", "--kill-child"]
    if finish([*unshare, "true"], status=None).returncode:
        pytest.skip("needs a PID namespace")
    return unshare


@contextmanager
def running(command, *, cwd=None, log=None, **variables):
    with open(log or os.devnull, "w") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=cwd,
            env=environment(**variables),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@contextmanager
def http_server(respond):
    """`respond(handler, body)` writes the response. Yields the base URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            respond(self, self.rfile.read(int(self.headers.get("content-length", 0))))

        do_GET = do_PUT = do_DELETE = do_POST

        def reply(self, body=b"", status=200, **headers):
            self.send_response(status)
            for name, value in {"content_type": "application/json", **headers}.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        def log_message(self, *args):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()
