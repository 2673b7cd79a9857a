"""Sending counts out on a schedule and on demand, from threads that no watched call waits for."""

import threading
import time
from collections.abc import Callable, Iterable

from prometheus_client.metrics_core import Metric as Family

Collect = Callable[[], Iterable[Family]]
OnFailure = Callable[[str, BaseException | None], None]


class Destination:
    name = ""
    interval: float | None = 15.0

    def send(self, collected: list[Family]) -> None:
        """Raises if the counts did not arrive."""
        raise NotImplementedError

    def tidy(self) -> None:
        """Housekeeping after the first send that worked. Its failure loses nothing."""


class Publisher:
    """One thread for one destination, so that sends stay in order and a hanging one holds up no other.

    The thread starts at once, since Python 3.12 starts none while it exits.
    """

    def __init__(self, destination: Destination, collect: Collect, on_failure: OnFailure) -> None:
        self._destination = destination
        self._collect = collect
        self._on_failure = on_failure
        self._changed = threading.Condition()
        self._asked = self._delivered = self._finished = 0
        self._is_stopped = self._is_tidy = False
        threading.Thread(target=self._run, name="parsewatch-publisher", daemon=True).start()

    def ask(self) -> int:
        with self._changed:
            self._asked += 1
            self._changed.notify_all()
            return self._asked

    def wait(self, ticket: int, deadline: float) -> bool:
        with self._changed:
            finished = self._changed.wait_for(lambda: self._finished >= ticket, deadline - time.monotonic())
        if not finished and self._delivered < ticket:
            self._on_failure(f"{self._destination.name} did not answer in time", None)
        return self._delivered >= ticket

    def stop(self) -> None:
        self._is_stopped = True
        self.ask()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._asked > self._finished, self._destination.interval)
                ticket = self._asked
            if self._is_stopped:
                return
            self._send(ticket)
            with self._changed:
                self._finished = ticket
                self._changed.notify_all()

    def _send(self, ticket: int) -> None:
        delivered = False
        try:
            self._destination.send(list(self._collect()))
            self._delivered, delivered = ticket, True
            if not self._is_tidy:
                self._is_tidy = True
                self._destination.tidy()
        except Exception as error:
            if not delivered:
                cause = getattr(error, "reason", error)
                why = getattr(cause, "strerror", None) or getattr(error, "code", None) or type(cause).__name__
                self._on_failure(f"cannot send counts to {self._destination.name}: {why}", error)


def flush(publishers: list[Publisher], timeout: float) -> bool:
    deadline = time.monotonic() + timeout
    tickets = [(publisher, publisher.ask()) for publisher in publishers]
    results = [publisher.wait(ticket, deadline) for publisher, ticket in tickets]
    return all(results)
