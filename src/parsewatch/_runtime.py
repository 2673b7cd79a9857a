"""The process-wide wiring: each step's meter, and the hooks that every event goes through."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, get_args

from _parsewatch_boot.forks import hold_forks_during_imports
from _parsewatch_boot.importing import ImportWatcher
from parsewatch import _exiting
from parsewatch._events import Answer, CallEnd, Event, Loss, Stage
from parsewatch._export.counts import multiprocess_directory
from parsewatch._export.destinations import INTERVAL_SECONDS
from parsewatch._export.exporter import Exporter
from parsewatch._export.role import VARIABLE
from parsewatch._export.telemetry import API_MODULE
from parsewatch._hooks.capture import Capture, FixtureWriter
from parsewatch._hooks.log import UnreadableLog
from parsewatch._hooks.records import Sink, tell_sink
from parsewatch._hooks.span import mark_span
from parsewatch._interrupts import ignoring, pass_interrupt, putting_off_sigterm
from parsewatch._metrics import catalogue, wills
from parsewatch._metrics.ledger import MAX_STEPS, OTHER, Expectations, Ledger, Reason, StepMeter
from parsewatch._metrics.recording import RECORDERS
from parsewatch._metrics.store import Store

Hook = Callable[[Any], object]
Labels = tuple[str | None, str | None]

FLUSH_SECONDS = 5.0


class Runtime:
    def __init__(self) -> None:
        self.export: Exporter = Exporter(self._start_steps, partial(self.flush, is_exit=True), self.guard)
        self.declared: dict[str, tuple[Expectations, Labels]] = {}
        self.log = UnreadableLog()
        self.capture: FixtureWriter | None = None
        self._meters: dict[str, StepMeter] = {}
        """The steps that this process has counted something for."""
        self._sinks: tuple[Sink, ...] = ()
        self._hooks: dict[type, tuple[tuple[Hook, str], ...]] = {}
        """For each kind of event, with what to report if it raises."""
        self._isolated: Ledger | None = None
        self._before_flush: Callable[[], None] = lambda: None
        self._is_capture_chosen = False
        self._seconds_for_exit = FLUSH_SECONDS
        self._worker: int | None = None
        """The process whose exit as a worker is seen to."""
        self._next_look = 0.0
        self._wire_hooks()

    def read_environment(self) -> None:
        """Again and again, since a program may set its variables late."""
        if self._isolated is None:
            if not self._is_capture_chosen and (directory := os.getenv("PARSEWATCH_CAPTURE")):
                self.use_capture(Capture(directory))
            self.export.refresh()

    def use_sinks(self, sinks: Iterable[Sink]) -> None:
        self._sinks = tuple(sinks)
        self._wire_hooks()

    def use_capture(self, settings: Capture | None) -> None:
        self._is_capture_chosen = True
        self.capture = None if settings is None else FixtureWriter(settings)
        self._wire_hooks()

    def before_flush(self, settle: Callable[[], None]) -> None:
        self._before_flush = settle

    def declare(self, step: str, expectations: Expectations, labels: Labels) -> None:
        """Create a step's series at zero, before its first call."""
        earlier = self.declared.get(step)
        if earlier and earlier[1] == labels and expectations.items() <= earlier[0].items():
            return
        with self.guard("cannot declare a step"):
            if self._isolated is None and (earlier or len(self.declared) < MAX_STEPS):
                self.declared[step] = ({**(earlier[0] if earlier else {}), **expectations}, labels)
            _apply(self._ledger().step(step), expectations, labels)
            self.read_environment()

    def start(self) -> None:
        """Before the first count."""
        if not self._meters and self._isolated is None:
            self._on_first_count()

    def meter(self, step: str) -> StepMeter:
        if meter := self._meters.get(step):
            return meter
        self.start()
        meter = self._ledger().step(step)
        if meter.label != OTHER or step == OTHER:
            self._meters[step] = meter
        return meter

    def mark(self, answer: Answer) -> Answer:
        """The hooks that must not wait for an answer to be counted, since spans end and receipts get stored."""
        if answer.span is not None and self._isolated is None:
            with self.guard("cannot write to the current span"):
                answer = mark_span(answer)
        if answer.content is not None and self.capture:
            with self.guard("cannot capture an answer", answer.step):
                answer = self.capture.save(answer)
        return answer._replace(span=None, content=None)

    def emit(self, event: Event) -> None:
        try:
            RECORDERS[type(event)](event, self._meters.get(event.step) or self.meter(event.step))
        except Exception as error:
            self.problem("internal_error", "cannot count", error)
        for hook, failure in self._hooks[type(event)]:
            try:
                hook(event)
            except Exception as error:
                self.problem("internal_error", failure, error)

    @property
    def keeps_will(self) -> bool:
        return self._isolated is None and bool(self.export.counts().wills)

    def bequeath(self, key: int, events: Sequence[Event]) -> None:
        self.export.counts().bequeath(key, events)

    def observe(self, metric: catalogue.Metric, step: str, value: float) -> None:
        """OpenTelemetry reads every other metric from the store, but has to be told a histogram's values."""
        if self._isolated is None and (bridge := self.export.bridge()) is not None:
            bridge.observe(metric, step, value)

    def problem(self, reason: Reason, detail: str, error: BaseException | None = None, step: str | None = None) -> None:
        """Report a fault and go on. It raises only an `error` that the application's signal handler raised."""
        if error is not None:
            pass_interrupt(error)
        with ignoring(Exception):
            self._ledger().problem(reason, detail, error, step)

    def guard(self, detail: str, step: str | None = None) -> "_Guard":
        return _Guard(detail, step)

    def flush(self, timeout: float, *, provider_too: bool = True, is_exit: bool = False) -> bool:
        self._look_around()
        self._before_flush()
        self.log.flush()
        provider = self.export.telemetry.provider if provider_too else None
        return self.export.outbox.flush(timeout, provider, is_exit=is_exit)

    @contextmanager
    def isolated(self, sink: Sink) -> Iterator[None]:
        """Send everything to `sink` and nowhere else, then put the earlier state back."""
        saved = (self._isolated, self._meters, self._sinks, self.capture)
        self._isolated, self._meters, self._sinks, self.capture = Ledger(Store()), {}, (sink,), None
        self._wire_hooks()
        try:
            yield
        finally:
            self._isolated, self._meters, self._sinks, self.capture = saved
            self._wire_hooks()

    def after_fork(self) -> None:
        self.export.after_fork()
        self.log, self._meters = UnreadableLog(), {}
        self._wire_hooks()

    def send_at_exit(self, *, provider_too: bool = False) -> None:
        """It runs twice, since another exit handler may count more, or end the process at once."""
        with ignoring(Exception):
            if not self.export.is_wanted_at_exit():
                return
        with ignoring(Exception), putting_off_sigterm():
            self._before_flush()  # Even if the settings that flush reads first are wrong.
            if self._seconds_for_exit > 0 and self.export.has_news():
                started = time.monotonic()
                self.flush(self._seconds_for_exit, provider_too=provider_too, is_exit=True)
                self._seconds_for_exit -= time.monotonic() - started

    def finish(self) -> None:
        with ignoring(Exception):
            self.export.sign_off()
        self.send_at_exit()
        with ignoring(Exception):
            if self.export.is_wanted_at_exit():
                self.export.leave()

    def _send_everywhere(self) -> None:
        """Where the provider's own exit handler will not run."""
        self.send_at_exit(provider_too=True)

    def _finish_worker(self) -> None:
        """It stays in its parent's directory, since its exit handlers may be yet to run."""
        self._send_everywhere()
        with ignoring(Exception):
            if self.export.counts().has_to_clear_up():
                self.export.leave()

    def _wire_hooks(self) -> None:
        is_real = self._isolated is None
        sinks = [(partial(tell_sink, sink), "a sink raised") for sink in self._sinks]
        log = [(self.log.write, "cannot log an answer")] if is_real else []
        looking = [(self._look_again, "cannot start sending counts")] if is_real and VARIABLE in os.environ else []
        capture = [(self.capture.complete, "cannot capture an answer")] if self.capture else []
        self._hooks = {
            **dict.fromkeys(get_args(Event), ()),
            Loss: ((self._note_loss, "cannot send a loss"),) if is_real else (),
            Stage: ((self.log.write_if_emptied, "cannot log an answer"),) if is_real else (),
            Answer: (*log, *looking, *sinks),
            CallEnd: ((self._observe_duration, "cannot use OpenTelemetry"), *capture, *sinks),
        }

    def _note_loss(self, loss: Loss) -> None:
        if loss.is_recovered:
            return
        if time.monotonic() > self._next_look:
            self._look_around()
        self.export.outbox.note_loss(self.export.counts())

    def _look_again(self, _: Answer) -> None:
        if time.monotonic() > self._next_look + INTERVAL_SECONDS:
            self._look_around()

    def _look_around(self) -> None:
        """The program may have set a destination, or the ancestor that sent our counts may have left."""
        self._next_look = time.monotonic() + 1
        self.export.look_for_departures()
        self.read_environment()

    def _observe_duration(self, call: CallEnd) -> None:
        if API_MODULE in sys.modules:
            self.observe(catalogue.DURATION, call.step, call.duration)

    def _ledger(self) -> Ledger:
        return self._isolated or self.export.counts().ledger

    def _start_steps(self, ledger: Ledger) -> None:
        self._meters = {}
        for step, declaration in list(self.declared.items()):
            _apply(ledger.step(step), *declaration)

    def _on_first_count(self) -> None:
        self._look_around()
        if "uvicorn" in sys.modules:
            _exiting.at_uvicorns_exit(self._send_everywhere)
        if shared := multiprocess_directory():
            wills.carry_out(shared)  # The application may read it by itself, so only a successor can do this.
        if self.export.family.employer and self._worker != os.getpid():
            self._worker = os.getpid()
            _exiting.at_workers_exit(self._send_everywhere, self._finish_worker)


class _Guard:
    """A block whose faults are reported, and do not reach the application."""

    def __init__(self, detail: str, step: str | None) -> None:
        self._detail, self._step = detail, step

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, Exception):
            runtime.problem("internal_error", self._detail, error, self._step)
        return isinstance(error, Exception)


def _apply(meter: StepMeter, expectations: Expectations, labels: Labels) -> None:
    meter.expect(expectations)
    meter.start_answers(*labels)


runtime = Runtime()
_exiting.at_exit(runtime.send_at_exit, runtime.finish)
hold_forks_during_imports()  # First, so that it runs after `before_fork`, which waits for a lock that importers hold.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=runtime.export.before_fork, after_in_child=runtime.after_fork)
# A parent that counts nothing still has to report its workers' counts to its provider.
ImportWatcher({"opentelemetry.sdk.metrics"}, lambda *_: runtime.export.find_provider()).start()
# Descendants inherit the destination, and have to know that it is ours even if we never count anything.
with runtime.guard("cannot start sending counts"):
    if runtime.export.is_sent:
        runtime.read_environment()
