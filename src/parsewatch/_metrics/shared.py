"""Counts of one process among several, written through to directories that another process reads."""

import threading
import time
from bisect import bisect_left
from collections.abc import Callable
from pathlib import Path

from prometheus_client.mmap_dict import mmap_key
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.samples import Exemplar, Sample

from parsewatch._interrupts import ignoring, pass_interrupt
from parsewatch._metrics.catalogue import BY_FAMILY, Metric
from parsewatch._metrics.memory import Update
from parsewatch._metrics.slots import FILES, Slot, SlotFile

Snapshot = dict[Metric, list[Sample]]

# An empty file can still be made on a full disk.
_FAILURE_FLAG = "parsewatch.failed"
_FLAG_SECONDS = 600


class SharedStore:
    def __init__(self, directories: list[Path], on_failure: Callable[[OSError], None]) -> None:
        self.lock = threading.RLock()
        self._directories = directories
        self._on_failure = on_failure
        self._flagged_at = 0.0
        self._slots: dict[Path, Slot] = {}
        self._cells: dict[Metric, dict[tuple[str, ...], _Cell]] = {}

    def updater(self, metric: Metric, labels: tuple[str, ...]) -> Update:
        if metric.kind != "histogram":
            cell = self._cell(metric, metric.name, labels)
            return cell.add if metric.kind == "counter" else cell.set
        add_to_sum = self._cell(metric, f"{metric.name}_sum", labels).add
        bounds = [*map(str, metric.buckets), "+Inf"]
        buckets = [self._cell(metric, f"{metric.name}_bucket", (*labels, bound)).add for bound in bounds]
        return _observer(metric, add_to_sum, buckets)

    def samples(self, metric: Metric) -> list[Sample]:
        """This process's own share of a counter or gauge."""
        cells = {} if metric.kind == "histogram" else self._cells.get(metric, {}).copy()
        return [
            Sample(metric.name, dict(zip(metric.labels, labels, strict=True)), cell.own, None, cell.exemplar)
            for labels, cell in cells.items()
        ]

    def close(self) -> None:
        """Let go of the files. It takes no lock, so that a forked child can call it."""
        for cells in self._cells.values():
            for cell in cells.values():
                cell.places = []
        for slot in self._slots.values():
            slot.close()

    def flag_failure(self) -> None:
        if time.time() - self._flagged_at > _FLAG_SECONDS / 10:
            self._flagged_at = time.time()
            for directory in self._directories:
                with ignoring(OSError):
                    (directory / _FAILURE_FLAG).touch()

    def _cell(self, metric: Metric, name: str, labels: tuple[str, ...]) -> "_Cell":
        with self.lock:
            cells = self._cells.setdefault(metric, {})
            if labels not in cells:
                key = mmap_key(metric.family, name, [*metric.labels, "le"], list(labels), metric.help)
                cells[labels] = _Cell(self, key, metric)
                self._place(cells[labels], metric)
            return cells[labels]

    def _place(self, cell: "_Cell", metric: Metric) -> None:
        for directory in self._directories:
            try:
                if directory not in self._slots:
                    self._slots[directory] = Slot(directory)
                file = self._slots[directory].file(f"gauge_{metric.combine}" if metric.kind == "gauge" else metric.kind)
                cell.places.append((file, file.reserve(cell.key)))
            except OSError as error:
                pass_interrupt(error)
                cell.is_unsaved = True
                self.flag_failure()
                self._on_failure(error)


class _Cell:
    """One series: this process's own share, on top of what each file held before."""

    own = 0.0
    exemplar: Exemplar | None = None
    is_unsaved = False

    def __init__(self, store: SharedStore, key: str, metric: Metric) -> None:
        self.key = key
        self.places: list[tuple[SlotFile, float]] = []
        self._store = store
        self._combine = metric.combine

    def add(self, amount: float, exemplar: dict[str, str] | None = None) -> None:
        with self._store.lock:
            self.own += amount
            for file, earlier in self.places:
                file.values.write_value(self.key, earlier + self.own, 0.0)
        if exemplar:
            self.exemplar = Exemplar(exemplar, amount, time.time())
        if self.is_unsaved:
            self._store.flag_failure()

    def set(self, value: float) -> None:
        with self._store.lock:
            self.own = value
            for file, earlier in self.places:
                file.values.write_value(self.key, _combined(self._combine, earlier or value, value), time.time())


def _observer(metric: Metric, add_to_sum: Update, add_to_buckets: list[Update]) -> Update:
    bounds = metric.buckets

    def observe(amount: float) -> None:
        add_to_sum(amount)
        add_to_buckets[bisect_left(bounds, amount)](1.0)

    return observe


def read_directory(directory: Path) -> Snapshot:
    """Our series in a directory, added up over every process that wrote there."""
    families = MultiProcessCollector.merge([str(path) for path in directory.glob(FILES)])
    return {BY_FAMILY[family.name]: family.samples for family in families if family.name in BY_FAMILY}


def lost_writes(directory: Path) -> bool:
    """Whether a process lately failed to write to the directory, or the directory is gone."""
    try:
        return time.time() - (directory / _FAILURE_FLAG).stat().st_mtime < _FLAG_SECONDS
    except OSError as error:
        pass_interrupt(error)
        return not directory.is_dir()


def merge(metric: Metric, own: list[Sample], others: list[Sample]) -> list[Sample]:
    merged = {(each.name, frozenset(each.labels.items())): each for each in others}
    for each in own:
        key = (each.name, frozenset(each.labels.items()))
        if other := merged.get(key):
            is_gauge = metric.kind == "gauge"
            value = _combined(metric.combine, other.value, each.value) if is_gauge else other.value + each.value
            each = each._replace(value=value)
        merged[key] = each
    return list(merged.values())


def _combined(how: str, earlier: float, value: float) -> float:
    return min(earlier, value) if how == "min" else max(earlier, value) if how == "max" else value
