"""The server behind `serve` and `run`."""

import errno
import socket
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from socketserver import ThreadingMixIn
from typing import Any, Protocol
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from prometheus_client import make_wsgi_app
from prometheus_client.metrics_core import Metric as Family

from _parsewatch_boot.forks import importing
from parsewatch._threads import start_thread

_RETRY_SECONDS = 1.0


class Page(Protocol):
    def render(self) -> bytes: ...
    def keep_up(self) -> None: ...


class Server:
    """An HTTP server on a daemon thread, for the page and for whatever registry is current."""

    def __init__(self, host: str, port: int, registry: Callable[[], Any], page: Page) -> None:
        self.host, self.port = host, port
        self._registry, self._page = registry, page
        self._socket: socket.socket | None = None

    def collect(self) -> Iterable[Family]:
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
        with importing:  # A first lookup imports a codec, and gevent's resolver. This one cannot wait on DNS.
            socket.getaddrinfo("127.0.0.1", None, flags=socket.AI_NUMERICHOST)
        found = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        family, *_, address = found[0]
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
        http.page = self._page
        http.set_app(self._respond)
        http.serve_forever()

    def _respond(self, environ: dict[str, Any], start_response: Any) -> Any:
        if environ["PATH_INFO"] != "/":
            return make_wsgi_app(self)(environ, start_response)
        page = self._page.render()
        start_response("200 OK", [("Content-Type", "text/html; charset=utf-8"), ("Cache-Control", "no-store")])
        return [page]


class _Http(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    page: Page

    def service_actions(self) -> None:
        with suppress(Exception):  # A scrape reports the same fault.
            self.page.keep_up()


class _Quiet(WSGIRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass
