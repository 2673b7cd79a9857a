"""This process's counts, and everywhere that they are served or sent."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING, Any

from prometheus_client import REGISTRY, CollectorRegistry
from prometheus_client.multiprocess import MultiProcessCollector

from parsewatch import _log
from parsewatch._export import directories, heirs, keeper, lineage, role
from parsewatch._export.counts import Counts, multiprocess_directory
from parsewatch._export.destinations import Sending, Wanted
from parsewatch._export.outbox import Outbox
from parsewatch._export.prometheus import Collector, collectors_of
from parsewatch._export.role import EVERYTHING, PROVIDER, SCRAPED, Family
from parsewatch._export.server import Page, Server
from parsewatch._export.telemetry import API_MODULE, Telemetry
from parsewatch._interrupts import ignoring, pass_interrupt
from parsewatch._metrics.catalogue import INTERNAL_ERRORS, LAST_INCOMPLETE
from parsewatch._metrics.ledger import DEFAULT_MAX_RULES, Ledger
from parsewatch._metrics.sums import Snapshot

if TYPE_CHECKING:
    from parsewatch._export.otel import Bridge

_NO_OPENTELEMETRY = "cannot use OpenTelemetry; parsewatch needs opentelemetry-api 1.30 or newer"
_NO_KEEPER = "cannot start a process to send a pool's last counts"


class Exporter:
    """Nothing is created until it is declared, counted or scraped, and a forked child starts again from zero."""

    def __init__(
        self,
        on_start: Callable[[Ledger], None],
        on_kill: Callable[[float], object],
        guard: Callable[[str], AbstractContextManager[None]],
    ) -> None:
        """`on_start` is called whenever counting starts from zero, and `on_kill` if no parent will send for us."""
        self.registry: CollectorRegistry = REGISTRY
        self.telemetry = Telemetry(self._for_provider, lambda detail: self.counts().ledger.problem("label_cap", detail))
        self.sending = Sending()
        self._inherited = self.sending.destinations().keys()
        self._collector = Collector(self._scrape)
        self._max_rules = DEFAULT_MAX_RULES
        self._on_start, self._on_kill, self._guard = on_start, on_kill, guard
        self._held: list[directories.Directory] = []
        """In a fork that has not counted: its parent's, or its subprocesses would take the export for ended."""
        self._reset()
        try:
            REGISTRY.register(self._collector)
        except ValueError:
            _log.warn("parsewatch.counts_incomplete", reason="internal_error", detail="our metric names are taken")

    def _reset(self) -> None:
        self.lock = threading.RLock()
        self.servers: list[Server] = []
        self.outbox = Outbox(lambda: self.telemetry.provider is not None)
        self._known_family: Family | None = None
        self._counts: Counts | None = None
        self._keys: set[str] | None = None
        """The exports for which the role was decided."""
        self._chosen_keys: set[str] = set()
        self._at_exit: Snapshot | None = None
        self._reported: Snapshot = {}
        self._has_employers_provider = self.telemetry.provider is not None
        self._last_peek: Snapshot | None = None
        self._is_scraped = False
        self._reporters_name = os.urandom(8).hex()
        """Not its identity, which a process keeps when it replaces itself with `exec`."""

    @property
    def has_started(self) -> bool:
        return self._counts is not None

    @property
    def is_sent(self) -> bool:
        """Whether the environment names a destination, of its own or an ancestor's."""
        return bool(self._inherited) or (
            role.VARIABLE in os.environ and any(each.sends for each in self.family.exporters)
        )

    @property
    def family(self) -> Family:
        self._known_family = self._known_family or Family(self._inherited, lambda: self.sending.files())
        return self._known_family

    def counts(self) -> Counts:
        if self._counts is None:
            self.refresh()
        assert self._counts is not None
        return self._counts

    def refresh(self, meter_provider: Any = None) -> None:
        """Starts counting, and takes up whatever exports the program or the environment has set by now."""
        with self.lock:
            wanted = self._inheriting(own := self.sending.destinations())
            chosen = {*self._chosen_keys, *(key for key, each in wanted.items() if not each.is_from_environment)}
            if self._counts is None:
                self._start(self.family.role({*own, *wanted, *chosen}, chosen))
            self.find_provider(meter_provider)
            keys = {*own, *wanted, *chosen, *[PROVIDER] * bool(self.telemetry.provider), *[SCRAPED] * self._is_scraped}
            if keys != self._keys and self._at_exit is None:
                self._keys = keys
                self._change_role(self.family.role(keys, chosen))
                self._announce(keys, wanted)
                self.outbox.open(wanted, self.counts())
                with self._guard(_NO_KEEPER):
                    keeper.arrange_for_worker(
                        self.family, self.counts(), self.sending, self._on_kill, has_destination=bool(self.outbox)
                    )

    def look_for_departures(self) -> None:
        """Apart from `refresh`, since it takes a millisecond."""
        self.family.look_for_departures(self._keys or ())

    def use_registry(self, registry: CollectorRegistry) -> None:
        registry.register(self._collector)
        with suppress(KeyError):
            self.registry.unregister(self._collector)
        self.registry = registry
        self.outbox.close()
        self.counts().leave()
        self._counts = self._keys = None
        self.refresh()

    def cap_rules(self, max_rules: int) -> None:
        self._max_rules = self.counts().ledger.max_rules = max_rules

    def send_to(self, sending: Sending) -> None:
        for each in sending.destinations().values():
            if not each.is_otlp and (sending.push or sending.textfile):
                each.make()  # A wrong URL raises here, before anything has changed.
        self.sending = sending
        self.refresh()

    def hear_everything(self) -> directories.Directory | None:
        """For `parsewatch run`. Returns the directory that its descendants write to."""
        self._chosen_keys.add(EVERYTHING)
        self.refresh()
        return self.counts().join(self.counts().role.reads)

    def serve(self, host: str, port: int, page: Page) -> int:
        if any((server.host, server.port) == (host, port) for server in self.servers):
            return port
        server = Server(host, port, lambda: self.registry, page)
        owner = self.family.role(()).above.get(role.key_of(port))
        if owner is None or not lineage.is_on_duty(owner.identity):
            server.bind(may_be_taken=bool(owner or self.family.employer or multiprocess_directory()))
        self.servers.append(server)
        self._chosen_keys.add(role.key_of(server.port))
        self.refresh()
        return server.port

    def find_provider(self, meter_provider: Any = None) -> None:
        with self._guard(_NO_OPENTELEMETRY):
            self.telemetry.attach(meter_provider)

    def bridge(self) -> "Bridge | None":
        """The way to OpenTelemetry, once the application has imported it."""
        if not self.telemetry.is_settled and API_MODULE in sys.modules:
            self.refresh()
        return self.telemetry.bridge

    def snapshot(self) -> Snapshot:
        """The sum that this process serves."""
        counts = self.counts()
        if shared := multiprocess_directory():
            return counts.read(shared)
        snapshot = counts.snapshot(counts.role.reads)
        return self._at_exit or snapshot  # Only now, since it may have left meanwhile.

    def before_fork(self) -> None:
        """A worker's own /metrics has to show our counts too."""
        if self._counts is not None and self._at_exit is None:
            self.find_provider()
            # Not otherwise, since a new destination imports modules whose own fork hooks would then run by half.
            if self.telemetry.provider:
                self.refresh()
            self._meet_descendants()

    def after_fork(self) -> None:
        with ignoring(Exception):
            self.outbox.close()
            for server in self.servers:
                server.abandon()
            if self._counts is not None:
                self._held = self._counts.hand_over() if role.VARIABLE in os.environ else []
                self._counts.close()
            if self.telemetry.bridge:
                self.telemetry.bridge.forget_observations()
        self._reset()

    def is_wanted_at_exit(self) -> bool:
        """A process that has counted nothing may still have to send, or clear away, the counts of others."""
        return self.has_started or self.family.own_place.has_any() or self.family.has_left_counts()

    def sign_off(self) -> None:
        """Descendants send for themselves from here on, and have to find our counts while we may still send them."""
        if self.outbox and lineage.has_had_children():
            self._meet_descendants()
        lineage.sign_off("sending")
        if self.outbox:
            with self._guard(_NO_KEEPER):
                keeper.take_over_pools(self.family, self.counts(), self.sending)

    def has_news(self) -> bool:
        """Whether a count may have changed since this was last asked."""
        if not (self.outbox or self.telemetry.provider):
            return True  # Reading the sum would cost more than the flush.
        before, self._last_peek = self._last_peek, self.counts().peek()
        return self._last_peek != before

    def leave(self) -> None:
        """At exit. The sums are kept for threads that still read them, since the directories go."""
        counts = self.counts()
        if self._at_exit is None and (counts.joined or counts.has_to_clear_up()):
            self._at_exit = counts.peek()
            self.outbox.close()
            counts.leave()

    def _meet_descendants(self) -> None:
        counts = self.counts()
        if counts.role.reads[:2] not in counts.joined and counts.role.reads.can_be_made():
            counts.join(counts.role.reads)

    def _start(self, first: role.Role) -> None:
        self._counts = Counts(self._max_rules, self.family, first)
        while self._held:
            self._held.pop().close()
        directories.sweep(self.family.own_place)  # Only now, since a daemon goes on with its dead parent's counts.
        self._on_start(self._counts.ledger)

    def _announce(self, keys: set[str], wanted: dict[str, Wanted]) -> None:
        current = self.counts().role
        sends = {key: each.without_password() for key, each in wanted.items() if key not in current.above}
        # Descendants see only the environment, and not what the program has put in its place.
        inherited = Sending().destinations() if self.sending.uses_environment else {}
        self.family.announce({*keys, *inherited}, current, sends)

    def _inheriting(self, own: dict[str, Wanted]) -> dict[str, Wanted]:
        has_export = own or self._chosen_keys or self._is_scraped or self.telemetry.provider
        return heirs.destinations(own, self.family, has_export=bool(has_export) or not self.sending.uses_environment)

    def _change_role(self, new: role.Role) -> None:
        counts = self.counts()
        if counts.can_take(new):
            counts.take(new)
        else:
            counts.leave()
            self._start(new)

    def _for_provider(self) -> Snapshot:
        self.refresh()
        counts = self.counts()
        if self._at_exit is None and not self._is_reported_above():
            if (bridge := self.telemetry.bridge) and bridge.is_shut_down:  # Children may be joined only later.
                lineage.sign_off("reporting")
            share = heirs.take_share(counts, counts.role.reporter or self.family.own_place, self._reporters_name)
            self._reported = self._reported if counts.has_left else share
        return self._reported

    def _is_reported_above(self) -> bool:
        """Once that ancestor has left, a fork still leaves it to its parent, since the two have one provider."""
        ancestor = self.counts().role.above.get(PROVIDER)
        reporters = ancestor, self.family.employer if ancestor and self._has_employers_provider else None
        return any(each and lineage.is_on_duty(each.identity, "reporting") for each in reporters)

    def _scrape(self) -> Snapshot:
        try:
            self._is_scraped = True
            self.refresh()
            others, bridge = collectors_of(self.registry), self.telemetry.bridge
            if bridge and bridge.feeds(others):
                return {}
            snapshot = self.snapshot()
            is_served = multiprocess_directory() and any(isinstance(other, MultiProcessCollector) for other in others)
            return {} if is_served else snapshot
        except Exception as error:
            pass_interrupt(error)
            # The application's own metrics must still be served, and the alert must be able to fire.
            self.counts().ledger.problem("internal_error", "cannot read the shared directory", error)
            own = self.counts().read()
            return {metric: own[metric] for metric in (INTERNAL_ERRORS, LAST_INCOMPLETE)}
