"""Sending a directory's sum to a destination. Any of its members may, since all send the same sum under one name."""

import os
import socket
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from parsewatch._export import heirs
from parsewatch._export.counts import Counts
from parsewatch._export.destinations import Wanted
from parsewatch._export.directories import Directory, Place
from parsewatch._export.lineage import Duty, is_alive, is_on_duty
from parsewatch._export.role import REPLACED, Announcement
from parsewatch._interrupts import ignoring
from parsewatch._metrics.catalogue import OBJECTIVE
from parsewatch._metrics.sums import Snapshot, plus

LOSS = "loss"
"""The file that a process touches when it loses an answer."""

_ASKED = "asked"
_ADOPTED = "adopted"


def ask_ancestors(counts: Counts, deadline: float) -> bool:
    """Has each ancestor that sends our counts do so now, and returns whether they all arrived."""
    asked_at, receipts = time.time(), []
    for key, owner in counts.role.above.items():
        directory = counts.joined.get(owner.place[:2])
        if key in owner.sends and directory and is_on_duty(owner.identity):
            directory.touch(_ASKED)
            receipts.append((directory, f"{key}.arrived"))
    while not all(directory.changed_at(name) >= asked_at for directory, name in receipts):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


class Delivery:
    def __init__(self, key: str, wanted: Wanted, counts: Counts, has_provider: Callable[[], bool]) -> None:
        self._wanted, self._destination = wanted, wanted.make()
        self.name = self._destination.name
        self._key, self._counts, self._has_provider = key, counts, has_provider
        self._sender = self._destination.sender(f"{socket.gethostname()}-pw{os.urandom(7).hex()[:13]}")
        self._sent_at = time.time()
        self._lost_at = 0.0
        self._is_tidy = False

    @property
    def is_an_ancestors(self) -> bool:
        """Then that one sends, until its last send."""
        duty: Duty = "sending" if self._providers_place is None else "reporting"
        return self._owner is not None and is_on_duty(self._owner.identity, duty)

    def note_loss(self) -> None:
        self._lost_at = time.time()

    def is_due(self) -> bool:
        if self._owner is not None and is_alive(self._owner.identity):  # Asked too often for `is_on_duty`.
            return False
        sent_at, lost_at, asked_at = self._sent_at, self._lost_at, 0.0
        if directory := self._directory():
            sent_at, asked_at = directory.changed_at(self._key) or sent_at, directory.changed_at(_ASKED)
            lost_at = max(lost_at, directory.changed_at(LOSS))
        has_news = asked_at >= sent_at or (self._destination.follows_losses and lost_at >= sent_at)
        return has_news or abs(time.time() - sent_at) >= self._destination.interval

    def run(self) -> None:
        directory = self._directory()
        with directory.turn(self._key) if directory else nullcontext():
            self._sent_at = time.time()
            if directory:
                directory.touch(self._key)
            # The application's provider is set up by the same variables as our own OTLP sender.
            snapshot = {} if self._wanted.is_otlp and self._has_provider() else self._sum_in(directory)
            if self._counts.has_left:
                return  # The last send is over, and this one could replace it by less.
            # A program with no step has only inherited the variable.
            if is_needed := bool(snapshot and (snapshot[OBJECTIVE] or not self._wanted.is_from_environment)):
                self._destination.send(snapshot, self._sender_in(directory))
            if directory:
                directory.touch(f"{self._key}.arrived", self._sent_at)
        if is_needed and not self._is_tidy:
            self._is_tidy = True
            with ignoring(Exception):
                self._destination.tidy()

    @property
    def _owner(self) -> Announcement | None:
        return self._counts.role.above.get(self._key)

    @property
    def _providers_place(self) -> Place | None:
        """Where the ancestor that has these OTLP settings reports our counts through its provider."""
        owner, reporter = self._owner, self._counts.role.reporter
        return reporter if self._wanted.is_otlp and owner and reporter and reporter.identity == owner.identity else None

    def _sum_in(self, directory: Directory | None) -> Snapshot:
        counts = self._counts
        place = directory.place if directory else counts.role.reads
        if self._wanted.is_otlp:
            return heirs.take_share(counts, self._providers_place or place, self._key)
        snapshot = counts.snapshot(place, *self._other_half(directory))
        if self._owner is None:
            heirs.note_nothing_lacking(counts, place, self._key)
        elif directory and self._key.startswith(REPLACED):
            return plus(snapshot, heirs.lacking(directory, self._key, self._destination.held))
        return snapshot

    def _other_half(self, directory: Directory | None) -> list[Path]:
        """A parent that finds a destination after its children did sends their sum too, and from then on they its."""
        role = self._counts.role
        if not self._key.startswith(REPLACED):
            return []
        if early := role.early_senders.find():
            self._counts.join(role.reads)
            (early / _ADOPTED).touch()
            return [early]
        parents = directory and directory.changed_at(_ADOPTED) and directory.place._replace(suffix="").find()
        return [parents] if parents else []

    def _directory(self) -> Directory | None:
        return self._counts.directory_at(self._owner.place if self._owner else self._counts.role.reads)

    def _sender_in(self, directory: Directory | None) -> object:
        """A name for this run alone, on which all members agree."""
        if directory is None:
            self._counts.leave_note(self._counts.role.reads, f"{self._key}.name", self._sender)
        else:
            with ignoring(OSError):
                self._sender = directory.agree_on(f"{self._key}.name", lambda: self._sender)
        return self._sender
