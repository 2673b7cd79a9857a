"""`parsewatch read`: classify a log of recorded answers."""

import io
import sys
from pathlib import Path
from typing import Any, cast

import click

from parsewatch._cli import screen
from parsewatch._cli.failure import Failure, failing_plainly
from parsewatch._cli.log_tally import NO_GROUP, LogTally
from parsewatch._cli.reporting import as_text, report_option, save_page
from parsewatch._imports import load
from parsewatch._reading.shapes import ANY_JSON, shape_of
from parsewatch._report.step import Step
from parsewatch._report.summary import of_steps
from parsewatch._report.words import many


@click.command()
@click.argument("files", nargs=-1, metavar="FILE...")
@click.option("--key", help="The name of the list in each answer.")
@click.option("--schema", metavar="MODULE:NAME", help="A type for the whole answer.")
@click.option("--item", metavar="MODULE:NAME", help="A type for each entry of the list.")
@click.option("--field", "answer_field", metavar="FIELD", help="The answer's field or column.  [default: text]")
@click.option("--by", metavar="FIELD", help="Group by this field, such as model.")
@click.option("--fail-under", type=click.FloatRange(0, 1), metavar="RATIO", help="Exit 1 under this understood ratio.")
@report_option
@screen.json_option
def read(
    files: tuple[str, ...],
    key: str | None,
    schema: str | None,
    item: str | None,
    answer_field: str | None,
    by: str | None,
    fail_under: float | None,
    report: Path | None,
    as_json: bool,
) -> None:
    """Classify a log of recorded answers.

    FILE is JSON Lines, a JSON array, pretty-printed JSON or CSV, plain or gzipped; - is standard input. A record
    is a string, an object with `text` and `finish_reason`, a provider's response, or a batch result.

    \b
    Example:
      parsewatch read answers.jsonl.gz --key items --item app:Item --by model --fail-under 0.95
    """
    if not files and sys.stdin.isatty():
        raise Failure("name a file, or pipe a log into the command")
    with failing_plainly():
        shape = shape_of(schema and load(schema), key, item and load(item)) or ANY_JSON
        tally = LogTally(shape, answer_field, by)
        for name in files or ("-",):
            with click.open_file(name, "rb") as file:
                tally.add_file(cast(io.BufferedReader, file), "stdin" if name == "-" else name)

    if tally.broken and not tally.total.answers:
        raise Failure(f"no record could be read; {tally.broken[0]}")
    if set(tally.groups) == {NO_GROUP}:
        raise Failure(f'no record has the field "{by}" to group by')
    for line in tally.broken:
        screen.say(line, stderr=True)
    unread = [f"{many(tally.broken_count, 'record')} could not be read"] * bool(tally.broken_count)
    save_page(summary := of_steps(tally.groups.values() or [tally.total], unread), report)
    if as_json:
        groups = {name: _as_json(step) for name, step in tally.groups.items()}
        screen.print_json({**_as_json(tally.total), "broken_lines": tally.broken_count, "groups": groups})
    else:
        click.echo(as_text(summary))

    ratio = tally.gate_ratio
    if fail_under is not None and (ratio is None or not ratio >= fail_under):
        found = f"{ratio or 0:.4f} of the records were understood, which is under {fail_under:g}"
        screen.say("the log holds no answers" if ratio is None else found, "red", stderr=True)
        sys.exit(1)


def _as_json(step: Step) -> dict[str, Any]:
    return {
        **step.as_json(),
        "entries_offered": step.stage_in["validation"],
        "entries_kept": step.stage_out["validation"],
    }
