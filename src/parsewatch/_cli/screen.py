"""Tables, JSON and progress. Text from outside is never taken as markup or as escapes."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click
from rich import box
from rich.console import Console
from rich.live import Live
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from parsewatch._cli.failure import printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def console(*, stderr: bool = False) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    # Into a pipe, a row stays on one line.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=None if is_terminal else 200)


def text(value: object, style: str = "") -> Text:
    return value if isinstance(value, Text) else Text(printable(str(value)), style)


def say(value: object = "", style: str = "", *, stderr: bool = False) -> None:
    console(stderr=stderr).print(text(value, style), soft_wrap=True)


def show(made: Table) -> None:
    console().print(made)
    say()


def table(columns: str, rows: list[list[Any]]) -> Table:
    """`columns` are apart by commas; one that ends in `>` is set to the right."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in columns.split(","):
        made.add_column(text(name.rstrip(">")), justify="right" if name.endswith(">") else "left", overflow="fold")
    for row in rows:
        made.add_row(*map(text, row))
    return made


def print_json(data: object) -> None:
    click.echo(json.dumps(data, indent=2))


@contextmanager
def redrawing() -> Iterator[Callable[[str], None]]:
    """Each text takes the place of the last on a terminal, which shows as much of its top as fits."""
    if not sys.stdout.isatty():
        yield click.echo
        return
    with Live(console=console(), auto_refresh=False) as live:
        yield lambda shown: live.update(Text.from_ansi(shown), refresh=True)


def progress() -> Progress:
    # Even disabled, rich ends with a line break.
    shown_on = console(stderr=True) if sys.stderr.isatty() else Console(quiet=True)
    return Progress(console=shown_on, transient=True, disable=shown_on.quiet, redirect_stdout=False)
