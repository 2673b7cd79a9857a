"""One process's counts. They are also written through to each directory that another process reads them from."""

import threading
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path

from prometheus_client.mmap_dict import mmap_key
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.samples import Exemplar, Sample

from parsewatch._interrupts import ignoring, pass_interrupt
from parsewatch._metrics.catalogue import BY_FAMILY, METRICS, Metric
from parsewatch._metrics.slots import FILES, Slot, SlotFile
from parsewatch._metrics.sums import Snapshot, combined, merged

Update = Callable[..., None]
"""Adds to a counter (perhaps with an exemplar), sets a gauge or observes into a histogram."""

# An empty file can still be made on a full disk.
_FAILURE_FLAG = "parsewatch.failed"
_FLAG_SECONDS = 600


class Store:
    def __init__(self, on_failure: Callable[[OSError], None] = lambda _: None) -> None:
        self.lock = threading.RLock()
        self._on_failure = on_failure
        self._flagged_at = 0.0
        self._moves_begun = self._moves_ended = 0
        self._slots: dict[Path, Slot | None] = {}
        self._is_reported: dict[Path, bool] = {}
        self._left: set[Path] = set()
        """Directories that hold our counts, and that we no longer write to."""
        self._cells: dict[Metric, dict[tuple[str, ...], _Cell]] = {metric: {} for metric in METRICS}

    def updater(self, metric: Metric, labels: tuple[str, ...]) -> Update:
        if metric.kind != "histogram":
            cell = self._cell(metric, metric.name, labels)
            return cell.add if metric.kind == "counter" else cell.set
        add_to_sum = self._cell(metric, f"{metric.name}_sum", labels).add
        buckets = [self._cell(metric, f"{metric.name}_bucket", (*labels, bound)).add for bound in _bounds(metric)]
        return _observer(metric, add_to_sum, buckets)

    def write_to(self, directory: Path, *, is_reported: bool = False) -> None:
        """Everything so far, and from now on."""
        with self._moving():
            if self._is_reported.get(directory, is_reported) != is_reported:
                self.take_back_from(directory)
            if directory not in self._slots:
                self._slots[directory], self._is_reported[directory] = None, is_reported
                for cell in self._all_cells():
                    self._place(cell, directory)

    def take_back_from(self, directory: Path) -> None:
        with self._moving():
            for cell in self._all_cells():
                if (place := cell.places.pop(directory, None)) and cell.metric.kind != "gauge":
                    file, key, earlier = place
                    file.values.write_value(key, earlier, 0.0)
            if slot := self._slots.pop(directory, None):
                slot.close()

    def close(self) -> None:
        """It takes no lock, so that a forked child can call it."""
        slots, self._slots = self._slots, {}
        self._left |= {directory for directory, slot in slots.items() if slot}
        for cell in self._all_cells():
            cell.places = {}
        for slot in filter(None, slots.values()):
            slot.close()

    def snapshot(self, directories: Sequence[Path] = (), pattern: str = FILES) -> Snapshot:
        """Our counts, added to those of every other process that wrote to the directories."""
        moves_before = self._moves_ended
        snapshot = self._sum(directories, pattern)
        # Not under the lock at first, since a signal handler that flushes may have interrupted its holder.
        if self._moves_begun == moves_before:
            return snapshot
        with self.lock:
            return self._sum(directories, pattern)

    def flag_failure(self) -> None:
        if time.time() - self._flagged_at > _FLAG_SECONDS / 10:
            self._flagged_at = time.time()
            for directory in self._slots:
                with ignoring(OSError):
                    (directory / _FAILURE_FLAG).touch()

    @contextmanager
    def _moving(self) -> Iterator[None]:
        """A sum that is read while our counts move into files or out of them has them twice or not at all."""
        with self.lock:
            self._moves_begun += 1
            try:
                yield
            finally:
                self._moves_ended += 1

    def _sum(self, directories: Sequence[Path], pattern: str) -> Snapshot:
        files = [str(path) for directory in directories for path in directory.glob(pattern)]
        written = {family.name: family.samples for family in MultiProcessCollector.merge(files)}
        return {
            metric: merged(metric, self._unwritten(metric, set(directories)), written.get(family, []))
            for family, metric in BY_FAMILY.items()
        }

    def _all_cells(self) -> list["_Cell"]:
        return [cell for cells in self._cells.values() for cell in list(cells.values())]

    def _cell(self, metric: Metric, name: str, labels: tuple[str, ...]) -> "_Cell":
        with self.lock:
            if (cell := self._cells[metric].get(labels)) is None:
                cell = self._cells[metric][labels] = _Cell(self, metric, name, labels)
                for directory in self._slots:
                    self._place(cell, directory)
            return cell

    def _place(self, cell: "_Cell", directory: Path) -> None:
        metric = cell.metric
        try:
            slot = self._slots[directory] = self._slots[directory] or Slot(
                directory, is_reported=self._is_reported[directory]
            )
            file = slot.file(f"gauge_{metric.combine}" if metric.kind == "gauge" else metric.kind)
            key = mmap_key(metric.family, cell.name, [*metric.labels, "le"], list(cell.labels), metric.help)
            cell.places[directory] = file, key, file.reserve(key)
            cell.write_out()
        except OSError as error:
            pass_interrupt(error)
            cell.is_unsaved = True
            self.flag_failure()
            self._on_failure(error)

    def _unwritten(self, metric: Metric, directories: set[Path]) -> Iterator[Sample]:
        """What the directories lack: exemplars, and the values that were not written there."""
        cells = self._cells[metric].copy()
        lacking = [labels for labels, cell in cells.items() if directories.isdisjoint(cell.places)]
        own = {labels: cells[labels].own for labels in lacking} if directories.isdisjoint(self._left) else {}
        for labels, cell in cells.items():
            named = dict(zip(metric.labels, labels, strict=False))
            if metric.kind == "counter" or (metric.kind == "gauge" and labels in own):
                yield Sample(cell.name, named, own.get(labels, 0.0), None, cell.exemplar)
            elif cell.name == f"{metric.name}_sum":
                below = list(accumulate(own.get((*labels, bound), 0.0) for bound in _bounds(metric)))
                for bound, count in zip(_bounds(metric), below, strict=True):
                    yield Sample(f"{metric.name}_bucket", {**named, "le": bound}, count)
                yield Sample(f"{metric.name}_count", named, below[-1])
                yield Sample(cell.name, named, own.get(labels, 0.0))


class _Cell:
    """One series: this process's own share, on top of what each file held before."""

    own = 0.0
    exemplar: Exemplar | None = None
    is_unsaved = False
    _set_at = 0.0

    def __init__(self, store: Store, metric: Metric, name: str, labels: tuple[str, ...]) -> None:
        self.metric, self.name, self.labels = metric, name, labels
        self.places: dict[Path, tuple[SlotFile, str, float]] = {}
        self._store = store

    def add(self, amount: float, exemplar: dict[str, str] | None = None) -> None:
        with self._store.lock:
            self.own += amount
            if self.places:
                self.write_out()
        if exemplar:
            self.exemplar = Exemplar(exemplar, amount, time.time())
        if self.is_unsaved:
            self._store.flag_failure()

    def set(self, value: float) -> None:
        with self._store.lock:
            self.own, self._set_at = value, time.time()
            self.write_out()

    def write_out(self) -> None:
        for file, key, earlier in self.places.values():
            if self.metric.kind != "gauge":
                file.values.write_value(key, earlier + self.own, 0.0)
            elif self._set_at:
                file.values.write_value(key, combined(self.metric, earlier or self.own, self.own), self._set_at)


def lost_writes(directory: Path) -> bool:
    """Whether a process lately failed to write to the directory, or the directory is gone."""
    try:
        return time.time() - (directory / _FAILURE_FLAG).stat().st_mtime < _FLAG_SECONDS
    except OSError as error:
        pass_interrupt(error)
        return not directory.is_dir()


def _bounds(metric: Metric) -> list[str]:
    return [*(str(float(bound)) for bound in metric.buckets), "+Inf"]


def _observer(metric: Metric, add_to_sum: Update, add_to_buckets: list[Update]) -> Update:
    bounds = metric.buckets

    def observe(amount: float) -> None:
        add_to_sum(amount)
        add_to_buckets[bisect_left(bounds, amount)](1.0)

    return observe
