"""Sending counts out on a schedule and on demand, from threads that no watched call waits for."""

import threading
import time
from collections.abc import Callable
from typing import Protocol

from parsewatch._interrupts import pass_interrupt
from parsewatch._threads import start_thread

OnFailure = Callable[[str, BaseException | None], None]

_POLL_SECONDS = 0.4


class Sender(Protocol):
    @property
    def name(self) -> str: ...
    def is_due(self) -> bool: ...
    def run(self) -> None:
        """Raises if the counts did not arrive."""


class Publisher:
    """One thread for one destination, so that sends stay in order and a hanging one holds up no other.

    The thread starts at once, since Python 3.12 starts none while it exits.
    """

    def __init__(self, sender: Sender, on_failure: OnFailure) -> None:
        self._sender = sender
        self._on_failure = on_failure
        self._changed = threading.Condition()
        self._asked = self._delivered = self._finished = 0
        self._is_stopped = False
        try:
            start_thread(self._run, "parsewatch-publisher")
        except RuntimeError as error:
            pass_interrupt(error)
            self._is_stopped = True

    def ask(self) -> int:
        with self._changed:
            self._asked += 1
            self._changed.notify_all()
        if self._is_stopped:  # It has no thread.
            self._send(self._asked)
        return self._asked

    def wait(self, ticket: int, deadline: float) -> bool:
        with self._changed:
            finished = self._changed.wait_for(lambda: self._finished >= ticket, deadline - time.monotonic())
        if not finished and self._delivered < ticket:
            self._on_failure(f"{self._sender.name} did not answer in time", None)
        return self._delivered >= ticket

    def stop(self) -> None:
        """It takes no lock, so that a forked child can call it."""
        self._is_stopped = True

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._asked > self._finished, _POLL_SECONDS)
                ticket = self._asked
            if self._is_stopped:
                return
            self._send(ticket)

    def _send(self, ticket: int) -> None:
        try:
            if ticket > self._finished or self._sender.is_due():
                self._sender.run()
                self._delivered = ticket
        except Exception as error:
            cause = getattr(error, "reason", error)
            why = getattr(cause, "strerror", None) or getattr(error, "code", None) or type(cause).__name__
            self._on_failure(f"cannot send counts to {self._sender.name}: {why}", error)
        with self._changed:
            self._finished = ticket
            self._changed.notify_all()


def flush(publishers: list[Publisher], timeout: float) -> bool:
    deadline = time.monotonic() + timeout
    tickets = [(publisher, publisher.ask()) for publisher in publishers]
    results = [publisher.wait(ticket, deadline) for publisher, ticket in tickets]
    return all(results)
