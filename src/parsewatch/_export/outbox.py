"""The destinations that this process sends to, each with its thread."""

import time
from collections.abc import Callable
from typing import Any

from _parsewatch_boot.forks import importing
from parsewatch import _log
from parsewatch._export import publisher
from parsewatch._export.counts import Counts
from parsewatch._export.delivery import LOSS, Delivery, ask_ancestors
from parsewatch._export.destinations import Wanted
from parsewatch._export.publisher import Publisher
from parsewatch._interrupts import pass_interrupt

_NO_OTLP = (
    "OTLP is asked for; to send it, install parsewatch[otlp] (for grpc, opentelemetry-exporter-otlp-proto-grpc too)"
)


class Outbox:
    def __init__(self, has_provider: Callable[[], bool]) -> None:
        self._has_provider = has_provider
        self._counts: Counts | None = None
        self._open: dict[str, tuple[Delivery, Publisher]] = {}
        self._broken: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._open)

    def open(self, wanted: dict[str, Wanted], counts: Counts) -> None:
        """One whose settings are wrong stops no other."""
        for key in [key for key in self._open if key not in wanted or counts is not self._counts]:
            self._open.pop(key)[1].stop()
        self._counts = counts
        self._broken &= wanted.keys()
        for key in wanted.keys() - self._open.keys() - self._broken:
            try:
                delivery = Delivery(key, wanted[key], counts, self._has_provider)
                self._open[key] = delivery, Publisher(delivery, self._on_failure)
            except Exception as error:
                pass_interrupt(error)
                self._report(key, wanted[key], error)

    def close(self) -> None:
        closed, self._open = self._open, {}
        for _, each in closed.values():
            each.stop()

    def note_loss(self, counts: Counts) -> None:
        counts.signal(LOSS)
        for delivery, _ in list(self._open.values()):
            delivery.note_loss()

    def flush(self, timeout: float, provider: Any, *, is_exit: bool) -> bool:
        """What a living ancestor sends is left to it, and at exit it is not waited for."""
        deadline = time.monotonic() + timeout
        publishers = [each for delivery, each in self._open.values() if not delivery.is_an_ancestors]
        once = []
        if provider is not None:
            with importing:
                from parsewatch._export.otel import ProviderFlush

            once.append(Publisher(ProviderFlush(provider), self._on_failure))
        try:
            is_sent = publisher.flush(publishers + once, timeout) and not self._broken
            return (is_exit or self._counts is None or ask_ancestors(self._counts, deadline)) and is_sent
        finally:
            for each in once:
                each.stop()

    def _report(self, key: str, wanted: Wanted, error: Exception) -> None:
        if wanted.is_otlp and self._has_provider():
            return
        self._broken.add(key)
        if isinstance(error, ImportError):
            _log.warn("parsewatch.otlp_unavailable", detail=_NO_OTLP)
        else:
            self._on_failure("cannot start sending counts; check the PARSEWATCH_ and OTEL_ variables", error)

    def _on_failure(self, detail: str, error: BaseException | None) -> None:
        assert self._counts is not None
        self._counts.ledger.problem("export_failed", detail, error)
