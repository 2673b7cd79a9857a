"""`parsewatch read`: classify a log of recorded answers."""

import io
import os
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, cast

import click

from parsewatch._cli import logs, screen
from parsewatch._cli.failure import Failure, failing_plainly
from parsewatch._imports import load
from parsewatch._reading.reader import read_reply
from parsewatch._reading.reading import AnyReading
from parsewatch._reading.shapes import ANY_JSON, Shape, shape_of
from parsewatch._report.summary import understood_ratio

_MAX_GROUPS = 1000
_MAX_BROKEN_LISTED = 100
_NONE = "(none)"


@dataclass
class Tally:
    outcomes: Counter[str] = field(default_factory=Counter)
    field_errors: Counter[tuple[str, str]] = field(default_factory=Counter)
    offered: int = 0
    kept: int = 0

    def add(self, reading: AnyReading) -> None:
        self.outcomes[reading.outcome] += 1
        self.offered += reading.offered
        self.kept += len(reading.items)
        if reading.field_errors:
            self.field_errors.update(reading.field_errors)

    def as_json(self) -> dict[str, Any]:
        return {
            "answers": self.outcomes.total(),
            "understood_ratio": understood_ratio(self.outcomes),
            "outcomes": {str(outcome): count for outcome, count in self.outcomes.most_common()},
            "entries_offered": self.offered,
            "entries_kept": self.kept,
            "field_errors": [
                {"field": name, "error": error, "count": count}
                for (name, error), count in self.field_errors.most_common()
            ],
        }


@dataclass
class Report:
    shape: Shape
    answer_field: str | None
    by: str | None
    total: Tally = field(default_factory=Tally)
    groups: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    broken_lines: int = 0
    broken: list[str] = field(default_factory=list)

    def add_file(self, file: io.BufferedReader, name: str) -> None:
        size = os.fstat(file.fileno()).st_size if file.seekable() else None
        with screen.progress() as progress:
            task = progress.add_task("reading", total=size)
            for number, line in logs.lines(file, name):
                try:
                    self._add(logs.to_record(line, self.answer_field))
                except logs.BrokenLine as error:
                    self.broken_lines += 1
                    if len(self.broken) < _MAX_BROKEN_LISTED:
                        self.broken.append(f"{name}: line {number}: {error}")
                if size and number % 1000 == 0:
                    progress.update(task, completed=file.tell())

    def _add(self, record: logs.Record) -> None:
        reading = read_reply(record.reply, self.shape)
        self.total.add(reading)
        if self.by is not None:
            value = logs.lookup(record.fields, self.by)
            if value is logs.ABSENT:
                value = record.reply.model if self.by.casefold() == "model" else None
            group = _NONE if value is None else str(value)[:200]
            self.groups[group if group in self.groups or len(self.groups) < _MAX_GROUPS else "other"].add(reading)


@click.command()
@click.argument("files", nargs=-1, metavar="FILE...")
@click.option("--key", help="The name of the list in each answer.")
@click.option("--schema", metavar="MODULE:NAME", help="A type for the whole answer.")
@click.option("--item", metavar="MODULE:NAME", help="A type for each entry of the list.")
@click.option("--field", "answer_field", metavar="FIELD", help="Where a record keeps the answer.  [default: text]")
@click.option("--by", metavar="FIELD", help="Group by this field, such as model.")
@click.option("--fail-under", type=click.FloatRange(0, 1), metavar="RATIO", help="Exit 1 under this understood ratio.")
@screen.json_option
def read(
    files: tuple[str, ...],
    key: str | None,
    schema: str | None,
    item: str | None,
    answer_field: str | None,
    by: str | None,
    fail_under: float | None,
    as_json: bool,
) -> None:
    """Classify a log of recorded answers.

    FILE is JSON Lines, plain or gzipped, or - for standard input. A line is a string, a record with
    `text` and `finish_reason`, a provider's response, or an OpenAI or Anthropic batch result.

    \b
    Example:
      parsewatch read answers.jsonl.gz --key items --item app:Item --by model --fail-under 0.95
    """
    if not files and sys.stdin.isatty():
        raise Failure("name a file, or pipe a log into the command")
    with failing_plainly():
        report = Report(shape_of(schema and load(schema), key, item and load(item)) or ANY_JSON, answer_field, by)
        for name in files or ("-",):
            with click.open_file(name, "rb") as file:
                report.add_file(cast(io.BufferedReader, file), "stdin" if name == "-" else name)

    if report.broken and not report.total.outcomes:
        raise Failure(f"no line could be read; {report.broken[0]}")
    if set(report.groups) == {_NONE}:
        raise Failure(f'no line has the field "{by}" to group by')
    for line in report.broken:
        screen.say(line, stderr=True)
    if as_json:
        groups = {name: tally.as_json() for name, tally in report.groups.items()}
        screen.print_json({**report.total.as_json(), "broken_lines": report.broken_lines, "groups": groups})
    else:
        _show(report)

    ratio = understood_ratio(report.total.outcomes)
    if fail_under is not None and (ratio is None or not ratio >= fail_under):
        found = (
            "the log holds no answers" if ratio is None else f"the understood ratio {ratio:.4f} is under {fail_under}"
        )
        screen.say(found, "red", stderr=True)
        sys.exit(1)


def _show(report: Report) -> None:
    total = report.total
    if total.outcomes:
        screen.show(screen.outcome_table(total.outcomes))
    if total.field_errors:
        rows = [[name, error, count] for (name, error), count in total.field_errors.most_common(10)]
        screen.show(screen.table("failing field,error,times>", rows))
    if report.groups:
        ratios = {name: understood_ratio(tally.outcomes) or 0 for name, tally in report.groups.items()}
        rows = [
            [
                name,
                report.groups[name].outcomes.total(),
                screen.percent(ratio),
                screen.top(report.groups[name].outcomes),
            ]
            for name, ratio in sorted(ratios.items(), key=lambda each: each[1])
        ]
        screen.show(screen.table("group,answers>,understood>,top outcomes", rows))
    summary = f"{total.outcomes.total()} answers, {screen.percent(understood_ratio(total.outcomes))} understood"
    summary += f"; {total.kept} of {total.offered} entries kept" if total.offered else ""
    summary += f"; {report.broken_lines} broken line(s) left out" if report.broken_lines else ""
    screen.say(summary, "bold")
