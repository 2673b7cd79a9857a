"""The summary on a terminal, and saved as a page."""

from collections.abc import Iterator
from pathlib import Path

import click

from parsewatch._cli.failure import Failure, printable
from parsewatch._report import words
from parsewatch._report.step import Step
from parsewatch._report.summary import Summary

_COLOURS = {"bad": "red", "unsure": "yellow", "good": "green", "quiet": None}


def _in_a_directory(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    """Before the work, which may take hours."""
    if path is not None and (path.is_dir() or not path.absolute().parent.is_dir()):
        raise Failure(f"--report takes a file in a directory that exists, not {path}")
    return path


report_option = click.option(
    "--report",
    type=click.Path(path_type=Path),
    metavar="FILE.html",
    callback=_in_a_directory,
    help="Also save the summary as a page.",
)


def save_page(summary: Summary, path: Path | None) -> None:
    from parsewatch._report.page import render

    try:
        if path is not None:
            path.write_bytes(render(summary))
    except OSError as error:
        raise Failure(f"cannot save {path}: {error.strerror}") from None


def as_text(summary: Summary, prefix: str = "") -> str:
    """With colours, which `click.echo` takes out unless it writes to a terminal."""
    blocks = [click.style(prefix + words.headline(summary), bold=True), *("\n".join(_lines(s)) for s in summary.steps)]
    if incomplete := words.incomplete(summary):
        blocks.append(click.style(printable(incomplete), "yellow"))
    return "\n\n".join(blocks)


def _lines(step: Step) -> Iterator[str]:
    tone, verdict = words.verdict(step)
    yield f"{click.style(printable(step.name), bold=True)}: {click.style(verdict, _COLOURS[tone])}"
    causes = step.causes
    digits = len(f"{causes[0].answers:,}") if causes else 0
    letters = max((len(each.outcome) for each in causes), default=0)
    lines = [
        words.counts(step),
        words.understood(step),
        words.calls(step),
        *(f"  {each.answers:>{digits},} {each.outcome:{letters}}  {words.origin(each)}".rstrip() for each in causes),
        (rest := words.other_causes(step)) and f"  {rest}",
        words.failing_fields(step),
        step.advice and f"First: {step.advice}",
        words.unchecked(step),
        *(words.stage(step, name) for name, count in step.stage_in.items() if step.stage_out[name] < count),
        *words.quiet_signals(step),
    ]
    yield from (f"  {printable(line)}" for line in lines if line)
