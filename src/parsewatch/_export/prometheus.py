"""Our counts as a prometheus-client collector, and the server behind `serve`."""

import errno
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import prometheus_client
from prometheus_client import CollectorRegistry
from prometheus_client.metrics_core import Metric as Family

from parsewatch._export import processes
from parsewatch._metrics.catalogue import METRICS
from parsewatch._metrics.shared import Snapshot

_RETRY_SECONDS = 1.0


class Collector:
    def __init__(self, snapshot: Callable[[], Snapshot]) -> None:
        self._snapshot = snapshot

    def describe(self) -> list[Family]:
        # An application's MultiProcessCollector yields our series too, and must be free to claim the names.
        return [] if processes.multiprocess_directory() else families({metric: [] for metric in METRICS})

    def collect(self) -> list[Family]:
        return [family for family in families(self._snapshot()) if family.samples]


class Fixed:
    """A registry of what was already collected."""

    def __init__(self, collected: Iterable[Family]) -> None:
        self._collected = collected

    def collect(self) -> Iterable[Family]:
        return self._collected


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
        self._http: Any = None
        self.was_scraped = False

    @property
    def is_bound(self) -> bool:
        return self._http is not None

    def collect(self) -> Iterable[Family]:
        self.was_scraped = True
        return self._registry().collect()  # type: ignore[no-any-return]

    def restricted_registry(self, names: Iterable[str]) -> Any:
        return self._registry().restricted_registry(names)

    def bind(self, *, may_be_taken: bool) -> None:
        try:
            self._http, _ = prometheus_client.start_http_server(self.port, self.host, registry=self)
        except OSError as error:
            if not (may_be_taken and error.errno == errno.EADDRINUSE):
                raise
        else:
            self.port = self._http.server_port

    def stand_by(self) -> None:
        """Take the port over when the worker that holds it goes."""

        def retry() -> None:
            while not self.is_bound:
                time.sleep(_RETRY_SECONDS)
                with suppress(OSError):
                    self.bind(may_be_taken=True)

        threading.Thread(target=retry, name="parsewatch-standby", daemon=True).start()

    def abandon(self) -> None:
        """In a forked child, which would otherwise hold the port and never answer."""
        if self._http is not None:
            self._http.socket.close()
