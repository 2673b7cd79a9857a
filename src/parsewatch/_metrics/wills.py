"""Counts that a process has not made yet, left where another finds them if it is killed.

A pool kills its workers the moment that their work is done, while answers may still wait in them. So a process
whose counts are shared keeps a journal of what it would count if it ended now, and holds a lock on it.
"""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from parsewatch._events import Answer, CallEnd, Event, Loss, Outcome, Result, Stage
from parsewatch._files import lock
from parsewatch._interrupts import ignoring
from parsewatch._metrics.catalogue import Metric
from parsewatch._metrics.ledger import Ledger
from parsewatch._metrics.recording import RECORDERS
from parsewatch._metrics.store import Store, Update

_SUFFIX = ".will"
_MOST_STALE_LINES = 1000


class Will:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._lines: dict[int, bytes] = {}
        self._written = 0
        self._path: Path | None = None
        self._file: int | None = None

    def put(self, key: int, events: Sequence[Event]) -> None:
        """Replace what stands under `key`. Raises OSError."""
        if not events and key not in self._lines:
            return
        line = json.dumps([key, *map(_encoded, events)]).encode() + b"\n"
        if line == self._lines.pop(key, None):
            self._lines[key] = line
            return
        if events:
            self._lines[key] = line
        if self._file is None or self._written > 2 * len(self._lines) + _MOST_STALE_LINES:
            self._rewrite()
        else:
            os.write(self._file, line)
            self._written += 1

    def close(self) -> None:
        """It leaves the file alone, so that a forked child can call it."""
        if self._file is not None:
            file, self._file = self._file, None
            os.close(file)

    def revoke(self) -> None:
        if self._path is not None:
            with ignoring(OSError):
                self._path.unlink()
        self.close()

    def _rewrite(self) -> None:
        self._path = self._path or self._directory / f"parsewatch-{os.urandom(8).hex()}{_SUFFIX}"
        # Locked before it has its name, so that nobody takes us for dead.
        draft = self._path.with_suffix(".draft")
        file = os.open(draft, os.O_CREAT | os.O_TRUNC | os.O_WRONLY | os.O_APPEND, 0o666)
        try:
            lock(file)
            os.write(file, b"".join(self._lines.values()))
            draft.replace(self._path)
        except BaseException:
            os.close(file)
            raise
        self.close()
        self._file, self._written = file, len(self._lines)


class _Estate(Store):
    def updater(self, metric: Metric, labels: tuple[str, ...]) -> Update:
        """A step's defaults must not replace what its process declared."""
        is_declared = metric.kind == "gauge" and metric.combine == "mostrecent"
        return (lambda _: None) if is_declared else super().updater(metric, labels)


def carry_out(directory: Path) -> None:
    """Counts what the dead left waiting, into this directory alone: each that they wrote to has a will of its own."""
    if events := list(inherit(directory)):
        ledger = Ledger(store := _Estate())
        for event in events:
            RECORDERS[type(event)](event, ledger.step(event.step))
        store.write_to(directory)
        store.close()


def inherit(directory: Path) -> Iterator[Event]:
    """What the processes that have died left uncounted. Each will is handed out once."""
    for path in directory.glob(f"parsewatch-*{_SUFFIX}"):
        standing: dict[int, list[Any]] = {}
        with ignoring(OSError), path.open("rb") as file:
            # A living process may just have put a new file under that name.
            if lock(file.fileno()) and os.path.samestat(os.fstat(file.fileno()), path.stat()):
                path.unlink()
                entries = (json.loads(line) for line in file if line.endswith(b"\n"))
                standing = {key: events for key, *events in entries}
        yield from (_decoded(*event) for events in standing.values() for event in events)


def _encoded(event: Event) -> list[Any]:
    if isinstance(event, Answer):
        errors = [[*where, times] for where, times in event.field_errors.items()]
        return [
            "answer",
            event.step,
            event.outcome,
            event.model,
            event.prompt_version,
            event.offered,
            event.kept,
            errors,
        ]
    if isinstance(event, Loss):
        return ["loss", event.step, event.is_recovered]
    if isinstance(event, CallEnd):
        return ["call", event.step, event.result, event.duration, event.items]
    return ["stage", *event]


def _decoded(kind: str, step: str, *fields: Any) -> Event:
    if kind == "answer":
        outcome, model, version, offered, kept, errors = fields
        field_errors = {(field, error): times for field, error, times in errors}
        return Answer(step, Outcome(outcome), model, version, offered=offered, kept=kept, field_errors=field_errors)
    if kind == "loss":
        return Loss(step, *fields)
    if kind == "call":
        return CallEnd(step, Result(fields[0]), *fields[1:])
    return Stage(step, *fields)
