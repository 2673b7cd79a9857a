"""Adding up the answers of logs, as the steps of a summary."""

import io
import os
from typing import Any

from parsewatch._cli import screen
from parsewatch._cli.log_files import Broken, records
from parsewatch._cli.log_records import ABSENT, lookup, reply_in
from parsewatch._events import Outcome
from parsewatch._metrics.ledger import OTHER, UNKNOWN, as_label
from parsewatch._reading.reader import read_reply
from parsewatch._reading.result import AnyReading
from parsewatch._reading.shapes import Shape
from parsewatch._report.step import Step

NO_GROUP = "(none)"

_MAX_GROUPS = 1000
_MAX_VERSIONS = 200
_MAX_BROKEN_LISTED = 100
_RECORDS_PER_UPDATE = 256


class LogTally:
    def __init__(self, shape: Shape, field: str | None, by: str | None) -> None:
        self._shape, self._field, self._by = shape, field, by
        self.total = Step("all answers")
        self.groups: dict[str, Step] = {}
        self.broken_count = 0
        self.broken: list[str] = []

    @property
    def gate_ratio(self) -> float | None:
        """The understood share, against which a record that cannot be read counts too."""
        every = self.total.answers - self.total.unchecked + self.broken_count
        return self.total.with_verdict(True) / every if every else None

    def add_file(self, file: io.BufferedReader, name: str) -> None:
        size = os.fstat(file.fileno()).st_size if file.seekable() else None
        with screen.progress() as progress:
            task = progress.add_task("reading", total=size)
            for number, (place, record) in enumerate(records(file, name, has_field=self._field is not None)):
                if size and not number % _RECORDS_PER_UPDATE:
                    progress.update(task, completed=file.tell())
                try:
                    self._add(record)
                except Broken as flaw:
                    self.broken_count += 1
                    if len(self.broken) < _MAX_BROKEN_LISTED:
                        self.broken.append(f"{name}: {place}: {flaw}")

    def _add(self, record: Any) -> None:
        reply = reply_in(record, self._field)
        reading = read_reply(reply, self._shape)
        version = UNKNOWN, UNKNOWN
        if not reading.understood:  # Only causes are told apart.
            version = _label(reply.model or lookup(record, "model")), _label(lookup(record, "prompt_version"))
        _count(self.total, reading, version)
        if self._by is not None:
            value = lookup(record, self._by)
            value = reply.model if value is ABSENT and self._by.casefold() == "model" else value
            name = NO_GROUP if value in (ABSENT, None, "") else str(value).strip()[:200]
            name = name if name in self.groups or len(self.groups) < _MAX_GROUPS else OTHER
            _count(self.groups.get(name) or self.groups.setdefault(name, Step(name)), reading, version)


def _label(value: Any) -> str:
    return as_label(str(value).strip()) if isinstance(value, str | int | float) and value != "" else UNKNOWN


def _count(step: Step, reading: AnyReading, version: tuple[str, str]) -> None:
    outcome = reading.outcome
    key = (outcome.value, *version)
    has_room = key in step.by_version or len(step.by_version) < _MAX_VERSIONS
    step.by_version[key if has_room else (outcome.value, OTHER, OTHER)] += 1
    step.lost += outcome.understood is False
    if outcome is Outcome.ALL_CANDIDATES_INVALID:
        step.emptied["validation"] += 1
    if reading.offered:
        step.stage_in["validation"] += reading.offered
        step.stage_out["validation"] += len(reading.items)
    if reading.field_errors:
        step.field_errors.update(reading.field_errors)
