"""The counts that this process answers for: its own, and those of the workers that it adopted."""

import sys
from collections.abc import Sequence
from pathlib import Path

from prometheus_client.samples import Sample

from parsewatch import _log
from parsewatch._events import Event
from parsewatch._export import processes
from parsewatch._interrupts import ignoring, pass_interrupt
from parsewatch._metrics import wills
from parsewatch._metrics.catalogue import INTERNAL_ERRORS, LAST_INCOMPLETE, METRICS, Metric
from parsewatch._metrics.ledger import Ledger, Store
from parsewatch._metrics.memory import MemoryStore
from parsewatch._metrics.recording import record
from parsewatch._metrics.shared import SharedStore, Snapshot, lost_writes, merge, read_directory

_STORAGE = "cannot write counts to the shared directory; check that it exists and that its disk has room"
_UNSEEN = (
    "other processes record counts that nothing exports; start the application with "
    "`parsewatch run -- COMMAND`, or set PROMETHEUS_MULTIPROC_DIR"
)


class Counts:
    def __init__(self, max_rules: int, *, join_owner: bool = True) -> None:
        self.owner = processes.owners_directory() if join_owner else None
        """Where an ancestor reads our counts from."""
        self.workers: Path | None = None
        self.roll = processes.Roll()
        self._multiprocess = processes.multiprocess_directory()
        self._last_of_workers: Snapshot = {}
        self._has_warned = False
        directories = list(dict.fromkeys(filter(None, (self._multiprocess, self.owner))))
        store: Store = SharedStore(directories, self._warn_of_storage) if directories else MemoryStore()
        self.ledger = Ledger(store, max_rules)
        self.will = wills.Will(directories[-1]) if directories and sys.platform != "win32" else None

    def bequeath(self, key: int, events: Sequence[Event]) -> None:
        """Say what is to be counted under `key` if this process is killed."""
        try:
            if self.will is not None:
                self.will.put(key, events)
        except OSError as error:
            pass_interrupt(error)
            self.ledger.problem("storage", _STORAGE, error)

    def inherit(self) -> None:
        """Count what killed processes left waiting."""
        for directory in filter(None, (self._multiprocess, self.owner, self.workers)):
            for event in wills.inherit(directory):
                record(event, self.ledger.step(event.step))

    def close(self) -> None:
        self.ledger.store.close()
        if self.will is not None:
            self.will.close()

    @property
    def is_shared(self) -> bool:
        return isinstance(self.ledger.store, SharedStore)

    @property
    def can_leave_owner(self) -> bool:
        return self.owner is not None and self._multiprocess is None

    def adopt_workers(self, *, for_provider: bool = False) -> None:
        """A multiprocess directory already holds the workers' counts, but a meter provider does not read it."""
        if self.workers is None and (not self.is_shared or (for_provider and self._multiprocess)):
            with ignoring(OSError):  # With no temporary directory, workers are reported as unseen.
                self.workers = processes.adopt_workers()

    def release_workers(self) -> None:
        """At exit. What the workers counted stays, for a meter provider that shuts down after us."""
        if self.workers:
            self.inherit()
            workers, self._last_of_workers = self.workers, self.of_workers()
            self.workers = None
            processes.release_workers(workers)
        self.roll.tidy()

    def snapshot(self) -> Snapshot:
        """Everything for one scrape or push."""
        if self._multiprocess and (whole := read_directory(self._multiprocess)):
            return whole
        of_workers = self.of_workers()
        return {metric: self.samples(metric, of_workers) for metric in METRICS}

    def own_problems(self) -> Snapshot:
        return {metric: self.ledger.store.samples(metric) for metric in (INTERNAL_ERRORS, LAST_INCOMPLETE)}

    def samples(self, metric: Metric, of_workers: Snapshot) -> list[Sample]:
        own = self.ledger.store.samples(metric)
        return merge(metric, own, of_workers[metric]) if metric in of_workers else own

    def of_workers(self) -> Snapshot:
        return read_directory(self.workers) if self.workers else self._last_of_workers

    def check(self, *, siblings: bool = False) -> None:
        """Report what a snapshot would lack. `siblings` matter where they share this process's port."""
        self.inherit()
        if any(map(lost_writes, filter(None, (self._multiprocess, self.workers)))):
            self.ledger.problem("storage", _STORAGE)
        if self.roll.has_children() or (siblings and not self.is_shared and self.roll.has_siblings()):
            self.report_unseen()

    def report_unseen(self) -> None:
        self.ledger.problem("unseen_process", _UNSEEN)

    def _warn_of_storage(self, error: OSError) -> None:
        if not self._has_warned:
            self._has_warned = True
            _log.warn("parsewatch.counts_incomplete", reason="storage", detail=_STORAGE, error=type(error).__name__)
