"""This process's counts, and everywhere that they are served or sent."""

import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING, Any

from prometheus_client import REGISTRY, CollectorRegistry
from prometheus_client.multiprocess import MultiProcessCollector

from parsewatch import _log
from parsewatch._export import processes, publisher
from parsewatch._export.counts import Counts
from parsewatch._export.destinations import Sending
from parsewatch._export.prometheus import Collector, Server, collectors_of
from parsewatch._export.telemetry import API_MODULE, Telemetry
from parsewatch._interrupts import ignoring, pass_interrupt
from parsewatch._metrics.ledger import DEFAULT_MAX_RULES, Ledger
from parsewatch._metrics.shared import Snapshot

if TYPE_CHECKING:
    from parsewatch._export.otel import Bridge


class Exporter:
    """Nothing is created until it is declared, counted or scraped, and a forked child starts again from zero."""

    def __init__(
        self, on_start: Callable[[Ledger], None], guard: Callable[[str], AbstractContextManager[None]]
    ) -> None:
        """`on_start` is called whenever counting starts from zero."""
        self.registry: CollectorRegistry = REGISTRY
        self.telemetry = Telemetry(self.counts)
        self.sending = Sending()
        self._collector = Collector(self._scrape)
        self._max_rules = DEFAULT_MAX_RULES
        self._on_start, self._guard = on_start, guard
        self._reset()
        try:
            REGISTRY.register(self._collector)
        except ValueError:
            _log.warn("parsewatch.counts_incomplete", reason="internal_error", detail="our metric names are taken")

    def _reset(self) -> None:
        self.lock = threading.RLock()
        self.servers: list[Server] = []
        self._counts: Counts | None = None
        self._is_complete = True
        """False where a flush cannot deliver everything, whatever its destinations say."""
        self._publishers: list[publisher.Publisher] = []

    @property
    def has_started(self) -> bool:
        return self._counts is not None

    @property
    def is_sending(self) -> bool:
        return bool(self._publishers)

    def counts(self) -> Counts:
        if self._counts is None:
            with self.lock:
                if self._counts is None:
                    self._start_counting()
        assert self._counts is not None
        return self._counts

    def use_registry(self, registry: CollectorRegistry) -> None:
        registry.register(self._collector)
        with suppress(KeyError):
            self.registry.unregister(self._collector)
        self.registry = registry
        self._start_counting()

    def cap_rules(self, max_rules: int) -> None:
        self._max_rules = self.counts().ledger.max_rules = max_rules

    def send_to(self, sending: Sending) -> None:
        sending.destinations(lambda: False)  # A wrong URL raises here, before anything has changed.
        self.sending = sending
        # A pool's worker runs its parent's set-up again, and the parent already sends for it.
        if self.counts().owner and not processes.is_worker() and (sending.push or sending.textfile):
            self._start_counting(join_owner=False)
        else:
            self._start_sending()

    def stop_sending(self) -> None:
        stopped, self._publishers = self._publishers, []
        for each in stopped:
            each.stop()

    def serve(self, host: str, port: int) -> int:
        if any((server.host, server.port) == (host, port) for server in self.servers):
            return port
        counts = self.counts()
        server = Server(host, port, lambda: self.registry)
        server.bind(may_be_taken=processes.is_worker() or counts.is_shared)
        self.servers.append(server)
        if server.is_bound and counts.can_leave_owner:
            self._start_counting(join_owner=False)
        elif server.is_bound:
            counts.adopt_workers()
        elif not counts.owner:
            server.stand_by()
            if not counts.is_shared:
                counts.roll.sign()
                counts.report_unseen()
        return server.port

    def connect(self, meter_provider: Any = None) -> None:
        with self._guard("cannot use OpenTelemetry; parsewatch needs opentelemetry-api 1.30 or newer"):
            self.telemetry.attach(meter_provider)
            if self.counts().can_leave_owner and self.telemetry.provider and not processes.is_worker():
                self._start_counting(join_owner=False)
            self.telemetry.announce(self.counts())

    def bridge(self) -> "Bridge | None":
        """The way to OpenTelemetry, once the application has imported it."""
        if not self.telemetry.is_settled and API_MODULE in sys.modules:
            self.connect()
        return self.telemetry.bridge

    def on_first_count(self) -> None:
        self.connect()
        counts = self.counts()
        # Where the application reads the shared directory by itself, only a successor can do this.
        counts.inherit()
        exports_itself = self._publishers or self.telemetry.provider or any(each.is_bound for each in self.servers)
        if processes.is_worker() and not exports_itself and not counts.is_shared:
            counts.roll.sign()

    def flush(self, timeout: float, *, provider_too: bool) -> bool:
        if self._counts and self._counts.can_leave_owner and not processes.owners_directory():
            self._start_counting(join_owner=False)
            detail = "the process that exported our counts ended first; use `parsewatch run`"
            self.counts().ledger.problem("unseen_process", detail)
            self._is_complete = False
        return self._send_now(timeout, provider_too) and self._is_complete

    def before_fork(self) -> None:
        if self._counts is not None:
            self.connect()

    def after_fork(self) -> None:
        with ignoring(Exception):
            for server in self.servers:
                server.abandon()
            if self._counts is not None:
                self._counts.close()
        self._reset()

    def _start_counting(self, *, join_owner: bool = True) -> None:
        if self._counts:
            self._counts.release_workers()
        self._counts = counts = Counts(self._max_rules, join_owner=join_owner)
        self._on_start(counts.ledger)
        if self.servers:
            counts.adopt_workers()
        with self._guard("cannot start sending counts; check the PARSEWATCH_ and OTEL_ variables"):
            self._start_sending()

    def _start_sending(self) -> None:
        counts = self.counts()
        self.stop_sending()
        self._is_complete = False
        destinations = [] if counts.owner else self.sending.destinations(self.telemetry.otlp_is_needed)
        self._is_complete = True
        self._publishers = [self._publisher(destination) for destination in destinations]
        if destinations:
            counts.adopt_workers()

    def _send_now(self, timeout: float, provider_too: bool) -> bool:
        if not provider_too or (provider := self.telemetry.provider) is None:
            return publisher.flush(self._publishers, timeout)
        from parsewatch._export.otel import ProviderFlush

        once = self._publisher(ProviderFlush(provider))
        try:
            return publisher.flush([*self._publishers, once], timeout)
        finally:
            once.stop()

    def _publisher(self, destination: publisher.Destination) -> publisher.Publisher:
        return publisher.Publisher(
            destination,
            Collector(self._snapshot_to_send).collect,
            lambda detail, error: self.counts().ledger.problem("export_failed", detail, error),
        )

    def _snapshot_to_send(self) -> Snapshot:
        counts = self.counts()
        counts.check()
        return counts.snapshot()

    def _scrape(self) -> Snapshot:
        try:
            self.connect()
            counts, others = self.counts(), collectors_of(self.registry)
            counts.check(siblings=True)
            bridge = self.telemetry.bridge
            if bridge and bridge.feeds(others):
                return {}
            if counts.is_shared and any(isinstance(other, MultiProcessCollector) for other in others):
                return {}
            return counts.snapshot()
        except Exception as error:
            pass_interrupt(error)
            # The application's own metrics must still be served, and the alert must be able to fire.
            self.counts().ledger.problem("internal_error", "cannot read the shared directory", error)
            return self.counts().own_problems()
