"""The one piece of process-wide state: the counts, and everything that they are sent to."""

import atexit
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from prometheus_client import REGISTRY, CollectorRegistry
from prometheus_client.multiprocess import MultiProcessCollector

from parsewatch import _log
from parsewatch._export import processes, publisher
from parsewatch._export.counts import Counts
from parsewatch._export.destinations import Sending
from parsewatch._export.prometheus import Collector, Server, collectors_of
from parsewatch._export.telemetry import API_MODULE, Telemetry
from parsewatch._hooks.capture import Capture, FixtureWriter
from parsewatch._hooks.log import SilentLog, UnreadableLog
from parsewatch._metrics.ledger import DEFAULT_MAX_RULES, MAX_STEPS, Expectations, Ledger, Reason, StepMeter
from parsewatch._metrics.memory import MemoryStore
from parsewatch._metrics.shared import SharedStore, Snapshot

if TYPE_CHECKING:
    from parsewatch._export.otel import Bridge

Sink = Callable[[Any], object]
Labels = tuple[str | None, str | None]

FLUSH_SECONDS = 5.0


class Runtime:
    """Nothing is created until it is declared, counted or scraped, and a forked child starts again from zero."""

    def __init__(self) -> None:
        self.registry: CollectorRegistry = REGISTRY
        self.collector = Collector(self._scrape)
        self.telemetry = Telemetry(self.counts)
        self.sending = Sending()
        self.max_rules = DEFAULT_MAX_RULES
        self.sinks: tuple[Sink, ...] = ()
        directory = os.getenv("PARSEWATCH_CAPTURE")
        self.capture = FixtureWriter(Capture(directory)) if directory else None
        self.declared: dict[str, tuple[Expectations, Labels]] = {}
        self._isolated: Ledger | None = None
        self._reset()
        try:
            REGISTRY.register(self.collector)
        except ValueError:
            _log.warn("parsewatch.counts_incomplete", reason="internal_error", detail="our metric names are taken")

    def _reset(self) -> None:
        self.lock = threading.RLock()
        self.log: UnreadableLog = UnreadableLog()
        self.meters: dict[str, StepMeter] = {}
        """The steps that this process has counted something for."""
        self.servers: list[Server] = []
        self._counts: Counts | None = None
        self._is_complete = True
        """False where a flush cannot deliver everything, whatever its destinations say."""
        self._publishers: list[publisher.Publisher] = []

    def counts(self) -> Counts:
        if self._counts is None:
            with self.lock:
                if self._counts is None:
                    self.start_counting()
        assert self._counts is not None
        return self._counts

    def start_counting(self, *, join_owner: bool = True) -> None:
        if self._counts:
            self._counts.release_workers()
        self._counts = counts = Counts(self.max_rules, join_owner=join_owner)
        self.meters = {}
        for step, declaration in list(self.declared.items()):
            _apply(counts.ledger.step(step), *declaration)
        if self.servers:
            counts.adopt_workers()
        with self.guard("cannot start sending counts; check the PARSEWATCH_ and OTEL_ variables"):
            self.start_sending()

    def use_registry(self, registry: CollectorRegistry) -> None:
        if registry is not self.registry:
            registry.register(self.collector)
            with suppress(KeyError):
                self.registry.unregister(self.collector)
            self.registry = registry
            self.start_counting()

    def start_sending(self) -> None:
        counts = self.counts()
        self.stop_sending()
        self._is_complete = False
        destinations = [] if counts.owner else self.sending.destinations(self.telemetry.otlp_is_needed)
        self._is_complete = True
        self._publishers = [self._publisher(destination) for destination in destinations]
        if destinations:
            counts.adopt_workers()

    @property
    def is_sending(self) -> bool:
        return bool(self._publishers)

    def stop_sending(self) -> None:
        stopped, self._publishers = self._publishers, []
        for each in stopped:
            each.stop()

    def declare(self, step: str, expectations: Expectations, labels: Labels) -> None:
        """Create a step's series at zero, before its first call."""
        earlier = self.declared.get(step)
        if earlier and earlier[1] == labels and expectations.items() <= earlier[0].items():
            return
        with self.guard("cannot declare a step"):
            if self._isolated is None and (earlier or len(self.declared) < MAX_STEPS):
                self.declared[step] = ({**(earlier[0] if earlier else {}), **expectations}, labels)
            _apply(self.ledger().step(step), expectations, labels)
            self.connect()

    def meter(self, step: str) -> StepMeter:
        if meter := self.meters.get(step):
            return meter
        meter = self.ledger().step(step)
        if not self.meters and self._isolated is None:
            self._on_first_count()
        if meter.name == step:
            self.meters[step] = meter
        return meter

    def ledger(self) -> Ledger:
        return self._isolated or self.counts().ledger

    def connect(self, meter_provider: Any = None) -> None:
        if self._isolated is None:
            with self.guard("cannot use OpenTelemetry; parsewatch needs opentelemetry-api 1.30 or newer"):
                self.telemetry.attach(meter_provider)
                if self.counts().can_leave_owner and self.telemetry.provider and not processes.is_worker():
                    self.start_counting(join_owner=False)
                self.telemetry.announce(self.counts())

    def bridge(self) -> "Bridge | None":
        """The way to OpenTelemetry, once the application has imported it."""
        if not self.telemetry.is_settled and API_MODULE in sys.modules:
            self.connect()
        return self.telemetry.bridge

    def problem(self, reason: Reason, detail: str, error: BaseException | None = None, step: str | None = None) -> None:
        with suppress(Exception):
            self.ledger().problem(reason, detail, error, step)

    @contextmanager
    def guard(self, detail: str, step: str | None = None) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.problem("internal_error", detail, error, step)

    def emit(self, event: Any) -> None:
        for sink in self.sinks:
            with self.guard("a sink raised"):
                sink(event)

    def flush(self, timeout: float, *, provider_too: bool = True) -> bool:
        self.log.flush()
        if self._counts and self._counts.can_leave_owner and not processes.owners_directory():
            self.start_counting(join_owner=False)
            self.problem("unseen_process", "the process that exported our counts ended first; use `parsewatch run`")
            self._is_complete = False
        return self._send_now(timeout, provider_too) and self._is_complete

    def _send_now(self, timeout: float, provider_too: bool) -> bool:
        if not provider_too or (provider := self.telemetry.provider) is None:
            return publisher.flush(self._publishers, timeout)
        from parsewatch._export.otel import ProviderFlush

        once = self._publisher(ProviderFlush(provider))
        try:
            return publisher.flush([*self._publishers, once], timeout)
        finally:
            once.stop()

    @contextmanager
    def isolated(self, sink: Sink) -> Iterator[None]:
        """Send everything to `sink` and nowhere else, then put the earlier state back."""
        saved = (self._isolated, self.meters, self.sinks, self.capture, self.telemetry, self.log)
        store = SharedStore([], lambda _: None) if processes.multiprocess_directory() else MemoryStore()
        self._isolated, self.meters, self.sinks, self.capture = Ledger(store), {}, (sink,), None
        self.telemetry, self.log = Telemetry(self.counts), SilentLog()
        self.telemetry.is_settled = True
        try:
            yield
        finally:
            self._isolated, self.meters, self.sinks, self.capture, self.telemetry, self.log = saved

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

    def _on_first_count(self) -> None:
        self.connect()
        counts = self.counts()
        if not processes.is_worker():
            return
        exports_itself = self._publishers or self.telemetry.provider or any(each.is_bound for each in self.servers)
        if not exports_itself and not counts.is_shared:
            counts.roll.sign()
        # A pool's children skip atexit, but run these.
        for name in ("multiprocessing.util", "billiard.util"):
            if name in sys.modules:
                sys.modules[name].Finalize(None, self.at_exit, kwargs={"provider_too": True}, exitpriority=0)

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
            # The application's own metrics must still be served, and the alert must be able to fire.
            self.problem("internal_error", "cannot read the shared directory", error)
            return self.counts().own_problems()

    def before_fork(self) -> None:
        if self._counts is not None:
            self.connect()

    def after_fork(self) -> None:
        with suppress(Exception):
            for server in self.servers:
                server.abandon()
            if self._counts is not None:
                self._counts.ledger.store.close()
        self._reset()

    def at_exit(self, provider_too: bool = False) -> None:
        if self._counts is not None:
            with suppress(Exception):
                self.flush(FLUSH_SECONDS, provider_too=provider_too)
            with suppress(Exception):
                self._counts.release_workers()


def _apply(meter: StepMeter, expectations: Expectations, labels: Labels) -> None:
    meter.expect(expectations)
    meter.start_answers(*labels)


runtime = Runtime()
atexit.register(runtime.at_exit)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=runtime.before_fork, after_in_child=runtime.after_fork)
