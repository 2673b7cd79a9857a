"""The optional set-up calls: `configure`, `serve` and `flush`."""

import dataclasses
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from prometheus_client import CollectorRegistry

from _parsewatch_boot.forks import importing
from parsewatch._calls.book import book
from parsewatch._hooks.capture import Capture
from parsewatch._runtime import FLUSH_SECONDS, runtime

if TYPE_CHECKING:
    from parsewatch._receipts import AnswerRecord, Receipt

DEFAULT_PORT = 9464

_UNCHANGED: Any = object()


def configure(
    *,
    registry: CollectorRegistry | None = None,
    meter_provider: Any = None,
    sinks: "Iterable[Callable[[AnswerRecord | Receipt], object]] | None" = None,
    capture: Capture | str | os.PathLike[str] | None = _UNCHANGED,
    push: str | None = None,
    textfile: str | os.PathLike[str] | None = None,
    job: str | None = None,
    instance: str | None = None,
    max_rules: int | None = None,
) -> None:
    """Change where counts go. Call it at start-up; what is not passed stays as it is.

    `registry` replaces prometheus-client's default one, and counting starts again from zero in it.
    `meter_provider` replaces OpenTelemetry's global one. `sinks` are called with
    each `AnswerRecord` and each `Receipt`. `capture` is a directory or a `Capture`; None turns it off.
    `push` (a Pushgateway URL) and `textfile` are written every 15 seconds, after a loss and at exit, as `job` and
    `instance`. `max_rules` caps the rule ids of each step.
    """
    _check(registry, meter_provider, max_rules)
    sinks = None if sinks is None else _as_functions(sinks)
    if capture is not _UNCHANGED and capture is not None and not isinstance(capture, Capture):
        capture = Capture(capture)
    given = {"push": push, "textfile": textfile and os.fspath(textfile), "job": job, "instance": instance}
    changes: dict[str, Any] = {name: str(value) for name, value in given.items() if value is not None}

    export = runtime.export
    if registry is not None and registry is not export.registry:
        book.clear()
    with export.lock:
        if changes:
            export.send_to(dataclasses.replace(export.sending, **changes))
        if registry is not None and registry is not export.registry:
            export.use_registry(registry)
        if max_rules is not None:
            export.cap_rules(max_rules)
        if sinks is not None:
            runtime.use_sinks(sinks)
        if capture is not _UNCHANGED:
            runtime.use_capture(capture)
        if meter_provider is not None:
            export.refresh(meter_provider)


def _check(registry: object, meter_provider: object, max_rules: object) -> None:
    if registry is not None and not isinstance(registry, CollectorRegistry):
        raise TypeError("registry= takes a prometheus_client.CollectorRegistry")
    if meter_provider is not None and not hasattr(meter_provider, "get_meter"):
        raise TypeError("meter_provider= takes an OpenTelemetry MeterProvider")
    if max_rules is not None and (not isinstance(max_rules, int) or max_rules < 1):
        raise ValueError("max_rules= takes a whole number of at least 1")


def _as_functions(sinks: Any) -> tuple[Any, ...]:
    listed = tuple(sinks) if isinstance(sinks, Iterable) else (None,)
    if not all(map(callable, listed)):
        raise TypeError("sinks= takes a list of functions, each of one argument")
    return listed


def serve(port: int = DEFAULT_PORT, host: str = "127.0.0.1") -> int:
    """Serve /metrics, and the page at /, from a background thread, and return the port (pass 0 for any free one).

    The processes below this one are counted too, and so are workers that serve the same port. Raises OSError
    if the port is taken, except in a worker.
    """
    with importing:
        from parsewatch._report.page import LivePage

    with runtime.export.lock:
        return runtime.export.serve(host, port, LivePage(runtime.export.snapshot))


def flush(timeout: float = FLUSH_SECONDS) -> bool:
    """Count what waits, and send it to every push, textfile or OTLP destination; True if all arrived in time.

    It also runs at exit. Call it where the process is frozen instead, as at the end of a Lambda handler.
    """
    try:
        return runtime.flush(timeout)
    except Exception as error:
        runtime.problem("export_failed", "cannot flush", error)
        return False
