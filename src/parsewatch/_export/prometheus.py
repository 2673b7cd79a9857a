"""Our counts as a prometheus-client collector, and the server behind `serve`."""

import errno
import socket
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from prometheus_client import CollectorRegistry, make_wsgi_app
from prometheus_client.metrics_core import Metric as Family

from parsewatch._export.counts import multiprocess_directory
from parsewatch._metrics.catalogue import METRICS
from parsewatch._metrics.store import Snapshot
from parsewatch._threads import start_thread

_RETRY_SECONDS = 1.0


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


class Server:
    """An HTTP server on a daemon thread, which scrapes whatever registry is current."""

    def __init__(self, host: str, port: int, registry: Callable[[], Any]) -> None:
        self.host, self.port = host, port
        self._registry = registry
        self._socket: socket.socket | None = None
        self.was_scraped = False

    def collect(self) -> Iterable[Family]:
        self.was_scraped = True
        return self._registry().collect()  # type: ignore[no-any-return]

    def restricted_registry(self, names: Iterable[str]) -> Any:
        return self._registry().restricted_registry(names)

    def bind(self, *, may_be_taken: bool) -> None:
        """A port that is taken is tried again and again, for when the worker that holds it goes."""
        try:
            self._listen()
        except OSError as error:
            if not (may_be_taken and error.errno == errno.EADDRINUSE):
                raise
        start_thread(self._serve, "parsewatch-server")

    def abandon(self) -> None:
        """In a forked child, which would otherwise hold the port and never answer."""
        if self._socket is not None:
            self._socket.close()

    def _listen(self) -> None:
        family, *_, address = socket.getaddrinfo(
            self.host, self.port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE
        )[0]
        self._socket = socket.create_server(address[:2], family=family)
        self.port = self._socket.getsockname()[1]

    def _serve(self) -> None:
        while self._socket is None:
            time.sleep(_RETRY_SECONDS)
            with suppress(OSError):
                self._listen()
        # Made here, since under gevent a socket serves only the thread that made it.
        self._socket = socket.socket(fileno=self._socket.detach())
        self._socket.setblocking(True)
        http = _Http((self.host, self.port), _Quiet, bind_and_activate=False)
        http.socket.close()
        http.socket, http.server_name, http.server_port = self._socket, self.host, self.port
        http.setup_environ()
        http.set_app(make_wsgi_app(self))
        http.serve_forever()


class _Http(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _Quiet(WSGIRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass
