"""`parsewatch scan`: list the places where a failure becomes an empty value."""

import ast
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import click

from parsewatch._cli import screen
from parsewatch._cli.failure import Failure, printable
from parsewatch._cli.nearness import Nearness, functions_in
from parsewatch._cli.silences import find_silences


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(path_type=Path))
@click.option("--all", "lists_all", is_flag=True, help="Also list code that is near no model call.")
@screen.json_option
def scan(paths: tuple[Path, ...], lists_all: bool, as_json: bool) -> None:
    """Find code that turns a failure into an empty value.

    It looks around JSON parsing and validation near a model call, leaves out what already reports to
    parsewatch, and exits 1 if it finds any. Nothing is imported or run.

    \b
    Example:
      parsewatch scan src
    """
    files = [file for path in paths for file in _python_files(path)]
    if not files:
        raise Failure(f"no Python files in {', '.join(map(str, paths))}")
    scanned, unread = [], 0
    with screen.progress() as progress, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The scanned code's own invalid escapes.
        for file in progress.track(files, description="scanning"):
            try:
                tree = ast.parse(file.read_bytes())
                scanned.append((file, find_silences(tree), functions_in(tree, file)))
            except (OSError, SyntaxError, ValueError, RecursionError, MemoryError) as error:
                unread += 1
                screen.say(f"{file}: not scanned: {error}", stderr=True)

    nearness = Nearness([functions for _, _, functions in scanned])
    findings = [
        {"file": str(file), **finding._asdict()}
        for file, found, functions in scanned
        for finding in found
        if lists_all or nearness.holds(finding.line, functions)
    ]
    left_out = sum(len(found) for _, found, _ in scanned) - len(findings)
    if as_json:
        screen.print_json(
            {"files": len(files) - unread, "not_scanned": unread, "left_out": left_out, "findings": findings}
        )
    else:
        for finding in findings:
            click.echo(printable("{file}:{line}: {what}; {fix}".format_map(finding)))
        screen.say(f"{len(findings)} place(s) in {len(files) - unread} file(s)", "bold")
        if left_out:
            screen.say(f"--all lists {left_out} more, near no model call.")
    sys.exit(1 if findings else 2 if unread else 0)


def _python_files(path: Path) -> Iterator[Path]:
    if not path.exists():
        raise Failure(f"{path}: No such file or directory")
    if not path.is_dir():
        yield path
    for root, folders, names in os.walk(path):
        # Other people's code is scanned only when it is asked for by name.
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "." and name != "node_modules" and not Path(root, name, "pyvenv.cfg").exists()
        )
        yield from (Path(root, name) for name in sorted(names) if name.lower().endswith(".py"))
