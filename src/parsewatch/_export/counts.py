"""This process's counts, and the directories in which they meet those of others."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from parsewatch import _log
from parsewatch._events import Event
from parsewatch._export import directories, lineage
from parsewatch._export.directories import Directory, Place
from parsewatch._export.role import Family, Role, key_of
from parsewatch._interrupts import pass_interrupt
from parsewatch._metrics import wills
from parsewatch._metrics.ledger import Ledger
from parsewatch._metrics.slots import FILES, UNREPORTED_FILES
from parsewatch._metrics.store import Store, lost_writes
from parsewatch._metrics.sums import Snapshot

NOTES = "notes"
"""The turn in which notes and counts agree."""

_READ = "read"
_COMMAND = f"{key_of(sys.orig_argv)}.command"
_STORAGE = "cannot share counts with other processes; check that the temporary directory is writable and has room"
_UNSEEN = "processes that run as another user record counts that this one cannot read; export from that user"


def multiprocess_directory() -> Path | None:
    """The application's own, which prometheus-client adds up."""
    name = os.environ.get("PROMETHEUS_MULTIPROC_DIR", os.environ.get("prometheus_multiproc_dir"))  # noqa: SIM112
    # Set but empty, it would mean the working directory.
    return None if name is None else Path(name or os.devnull)


class Counts:
    def __init__(self, max_rules: int, family: Family, role: Role) -> None:
        self.role = role
        self.joined: dict[tuple[str, str], Directory] = {}
        self.wills: dict[Path, wills.Will] = {}
        """What is to be counted if this process is killed, for each directory that outlives it."""
        self.has_left = False
        """From then on its directories may be gone, and the counts of others with them."""
        self._family = family
        self._notes: dict[tuple[str, str], dict[str, object]] = {}
        self._started_at = time.time()
        self._has_warned = False
        self._store = Store(self._warn_of_storage)
        self.ledger = Ledger(self._store, max_rules)
        may_be_restart = family.employer is None and role.reads != family.own_place and family.has_own_shard
        if may_be_restart:
            directories.forget_earlier_run(role.reads, _COMMAND)
        self.take(role)
        if may_be_restart and (shared := self.joined.get(role.reads[:2])):
            shared.touch(_COMMAND)

    def can_take(self, role: Role) -> bool:
        """Not if that would take back counts that another process has exported."""
        others = [each for each in self._left_by(role) if self._family.employer or each.place != self.role.reads]
        return all(each.changed_at(_READ) < self._started_at for each in others)

    def take(self, role: Role) -> None:
        self.role = role
        for left in self._left_by(role):
            self._leave(self.joined.pop(left.place[:2]))
        shared = [directory.path for place in role.writes if (directory := self.join(place))]
        if applications_own := multiprocess_directory():
            self._store.write_to(applications_own)
        for path in filter(None, (*shared, applications_own)):
            if path not in self.wills and sys.platform != "win32":
                self.wills = {**self.wills, path: wills.Will(path)}

    def join(self, place: Place) -> Directory | None:
        """It is made if need be."""
        with self._store.lock:
            notes = {}
            if place[:2] not in self.joined:
                try:
                    self.joined[place[:2]], notes = Directory(place), self._notes.get(place[:2], {})
                except OSError as error:
                    pass_interrupt(error)
                    self.ledger.problem("storage", _STORAGE, error)
                    return None
            directory = self.joined[place[:2]]
            if not self.has_left:
                is_reported = self.role.reporter is not None and self.role.reporter.identity != place.identity
                # Nobody may find the notes without the counts that they speak of.
                with directory.turn(NOTES) if notes else nullcontext():
                    self._write_notes(place, notes)
                    self._store.write_to(directory.path, is_reported=is_reported)
            return directory

    def leave_note(self, place: Place, name: str, note: object) -> None:
        """For whoever sends our counts from there after us. It waits for as long as they are not there."""
        self._notes[place[:2]] = {**self._notes.get(place[:2], {}), name: note}
        self._write_notes(place, {name: note})

    def notes_at(self, place: Place, suffix: str) -> dict[str, Any]:
        if directory := self.joined.get(place[:2]):
            return {path.name: directory.read_note(path.name) for path in directory.path.glob(f"*{suffix}")}
        return {name: note for name, note in self._notes.get(place[:2], {}).items() if name.endswith(suffix)}

    def directory_at(self, place: Place) -> Directory | None:
        """None while no other process has had counts to add."""
        return self.joined.get(place[:2]) or (self.join(place) if place.find() else None)

    def snapshot(self, place: Place, *others: Path, is_for_opentelemetry: bool = False) -> Snapshot:
        """`others` are added in. OpenTelemetry is not told what a provider further down has told it."""
        directory = self.directory_at(place)
        if directory is None and not place.can_be_made() and lineage.has_had_children():
            self.ledger.problem("storage", _STORAGE)
        if place.has_foreign_twin():
            self.ledger.problem("unseen_process", _UNSEEN)
        if directory is not None:
            directory.touch(_READ)
        paths = (directory.path, *others) if directory else others
        return self.read(*paths, pattern=UNREPORTED_FILES if is_for_opentelemetry else FILES)

    def peek(self) -> Snapshot:
        """The sum that it serves, with no mark that it was exported."""
        return self.read(*filter(None, [self.role.reads.find()]))

    def read(self, *paths: Path, pattern: str = FILES) -> Snapshot:
        for path in paths:
            wills.carry_out(path)
            if lost_writes(path):
                self.ledger.problem("storage", _STORAGE)
        return self._store.snapshot(paths, pattern)

    def bequeath(self, key: int, events: Sequence[Event]) -> None:
        """Say what is to be counted under `key` if this process is killed."""
        try:
            for will in self.wills.values():
                will.put(key, events)
        except OSError as error:
            pass_interrupt(error)
            self.ledger.problem("storage", _STORAGE, error)

    def signal(self, name: str) -> None:
        """To the others that read our counts."""
        for directory in filter(None, (self.joined.get(place[:2]) for place in self.role.writes)):
            directory.touch(name)

    def hand_over(self) -> list[Directory]:
        """Its memberships, which `close` then leaves open."""
        joined, self.joined = self.joined, {}
        return list(joined.values())

    def close(self) -> None:
        """It changes no file and takes no lock, so that a forked child can call it."""
        self.has_left = True
        self._store.close()
        joined, self.joined, kept, self.wills = self.joined, {}, self.wills, {}
        for directory in joined.values():
            directory.close()
        for will in kept.values():
            will.close()

    def leave(self) -> None:
        joined = list(self.joined.values())
        with self._store.lock:
            self.close()
        for directory in filter(self._is_unwanted, joined):
            directories.remove_if_unused(directory.path)
        directories.sweep(self._family.own_place, is_leaving=True)

    def has_to_clear_up(self) -> bool:
        return self._family.own_place.has_any() or any(map(self._is_unwanted, list(self.joined.values())))

    def _write_notes(self, place: Place, notes: dict[str, object]) -> None:
        try:
            for name, note in notes.items():
                if directory := self.joined.get(place[:2]):
                    directory.write_note(name, note)
        except OSError as error:
            pass_interrupt(error)
            self.ledger.problem("storage", _STORAGE, error)

    def _left_by(self, role: Role) -> list[Directory]:
        kept = {place[:2] for place in (*role.writes, self._family.own_place)}
        return [directory for key, directory in self.joined.items() if key not in kept]

    def _leave(self, directory: Directory) -> None:
        self._store.take_back_from(directory.path)
        if will := self.wills.get(directory.path):
            self.wills = {path: each for path, each in self.wills.items() if each is not will}
            will.revoke()
        directory.close()
        if self._is_unwanted(directory):
            directories.remove_if_unused(directory.path)

    def _is_unwanted(self, directory: Directory) -> bool:
        """An ancestor that has parsewatch removes it itself, and a worker's successor goes on with it."""
        identity, employer = directory.place.identity, self._family.employer
        if identity == self._family.me.identity or not lineage.is_on_duty(identity):
            return True
        if employer is None or employer.identity != identity or employer.has_parsewatch:
            return False
        return not lineage.may_have_a_successor(employer)

    def _warn_of_storage(self, error: OSError) -> None:
        if not self._has_warned:
            self._has_warned = True
            _log.warn("parsewatch.counts_incomplete", reason="storage", detail=_STORAGE, error=type(error).__name__)
