"""Sending a directory's sum to a destination. Any of its members may, since all send the same sum under one name."""

import os
import socket
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from parsewatch._export.counts import Counts
from parsewatch._export.destinations import Wanted
from parsewatch._export.directories import Directory, is_on_duty
from parsewatch._export.role import REPLACED, SENDS
from parsewatch._files import write_atomically
from parsewatch._interrupts import ignoring
from parsewatch._metrics.store import Snapshot

LOSS = "loss"
"""The file that a process touches when it loses an answer."""

_ASKED = "asked"
_ADOPTED = "adopted"


def ask_ancestors(counts: Counts, deadline: float) -> bool:
    """Has each ancestor that sends our counts do so now, and returns whether they all arrived."""
    asked_at, receipts = time.time(), []
    for key, owner in counts.role.above.items():
        directory = counts.joined.get(owner.place[:2])
        if key.startswith(SENDS) and directory and is_on_duty(owner.identity, list(counts.joined.values())):
            directory.touch(_ASKED)
            receipts.append((directory, f"{key.removeprefix(SENDS)}.arrived"))
    while not all(directory.changed_at(name) >= asked_at for directory, name in receipts):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


class Delivery:
    def __init__(self, key: str, wanted: Wanted, counts: Counts, is_needed: Callable[[Snapshot], bool]) -> None:
        self._destination, self._is_otlp = wanted.make(), wanted.is_otlp
        self.name = self._destination.name
        self._key, self._counts, self._is_needed = key, counts, is_needed
        self._run_name: str | None = None
        self._sent_at = time.time()
        self._lost_at = 0.0
        self._is_tidy = False

    @property
    def is_an_ancestors(self) -> bool:
        """Then that one sends, until its last send."""
        owner = self._counts.role.above.get(self._key)
        return owner is not None and is_on_duty(owner.identity, list(self._counts.joined.values()))

    def note_loss(self) -> None:
        self._lost_at = time.time()

    def is_due(self) -> bool:
        if self.is_an_ancestors:
            return False
        sent_at, lost_at, asked_at = self._sent_at, self._lost_at, 0.0
        if directory := self._directory():
            self._name_in(directory)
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
            place = directory.place if directory else self._counts.role.reads
            snapshot = self._counts.snapshot(place, *self._other_half(directory), is_for_opentelemetry=self._is_otlp)
            if self._counts.has_left:
                return  # The last send is over, and this one could replace it by less.
            if is_needed := self._is_needed(snapshot):
                self._destination.send(snapshot, self._name_in(directory))
            if directory:
                directory.touch(f"{self._key}.arrived", self._sent_at)
        if is_needed and not self._is_tidy:
            self._is_tidy = True
            with ignoring(Exception):
                self._destination.tidy()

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
        role = self._counts.role
        owner = role.above.get(self._key)
        return self._counts.directory_at(owner.place if owner else role.reads)

    def _name_in(self, directory: Directory | None) -> str:
        """A name for this run alone, on which all members agree."""
        name = self._run_name or f"{socket.gethostname()}-pw{os.urandom(7).hex()[:13]}"
        if directory is not None:
            with ignoring(OSError), directory.turn(f"{self._key}.name"):
                path = directory.path / f"{self._key}.name"
                if not path.exists():
                    write_atomically(path, name.encode())
                name = path.read_text()
        self._run_name = name
        return name
