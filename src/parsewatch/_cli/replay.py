"""`parsewatch replay`: run captured answers again."""

import sys
from contextlib import redirect_stdout
from typing import Any

import click

from parsewatch import testing
from parsewatch._cli import screen
from parsewatch._cli.failure import Failure, failing_plainly
from parsewatch._events import Outcome
from parsewatch._fixtures import fixture_paths, load_fixture
from parsewatch._imports import load
from parsewatch._reading.shapes import shape_of

_NOT_RUN = "your parser failed on it, and was not run; pass --parser"


@click.command()
@click.argument("directory", metavar="DIR")
@click.option("--parser", metavar="MODULE:FUNCTION", help="Your parser, called with each answer's text.")
@click.option("--call", metavar="MODULE:FUNCTION", help="Your model call, called as function(prompt, **params).")
@click.option("--schema", metavar="MODULE:NAME", help="Read with this type instead of the fixture's.")
@click.option("--item", metavar="MODULE:NAME", help="Read entries with this type instead of the fixture's.")
@click.option("--strict", is_flag=True, help="Also exit 1 while any answer is still unreadable, or needs --parser.")
@screen.json_option
def replay(directory: str, strict: bool, as_json: bool, **import_paths: str | None) -> None:
    """Run captured answers again, and exit 1 on a regression.

    It compares outcomes and item counts. To say how many items an answer should give, set
    "expected_items" in its file; 0 is a count too.

    \b
    Example:
      parsewatch replay fixtures --parser app:parse
    """
    replays, broken = [], []
    # The user's code may print, and may declare steps that must not be exported from here.
    with failing_plainly(), testing.recording(), redirect_stdout(sys.stderr), screen.progress() as progress:
        paths = fixture_paths(directory)
        if not paths:
            raise Failure(f"{directory} holds no fixtures")
        options = {name: load(path) for name, path in import_paths.items() if path}
        for name in ("parser", "call"):
            if name in options and not callable(options[name]):
                raise Failure(f"{import_paths[name]} is not a function")
        shape_of(options.get("schema"), None, options.get("item"))  # Raises for what is no type.
        for path in progress.track(paths, description="replaying"):
            if (fixture := load_fixture(path)).flaw:
                broken.append(fixture.flaw)
            else:
                replays.append(testing.replay(fixture, **options))

    regressions = sum(each.regression is not None for each in replays)
    unreadable = sum(map(_is_unreadable, replays))
    verdicts = [_verdict(each) for each in replays]
    unchecked = verdicts.count("readable")
    for line in broken:
        screen.say(line, stderr=True)
    if as_json:
        screen.print_json(
            {"fixtures": list(map(_as_json, replays, verdicts)), "regressions": regressions, "broken": len(broken)}
        )
    elif replays:
        screen.show(screen.table("fixture,outcome,items>,expected>,verdict", list(map(_as_row, replays, verdicts))))
        skipped = sum(each.skipped is not None for each in replays)
        summary = f"{len(replays) - skipped} replayed, {skipped} skipped, {unreadable} still unreadable"
        summary += f", {unchecked} not run through your parser" * bool(unchecked)
        screen.say(f"{summary}, {regressions} regression(s)", "bold")
    if not regressions and not broken and all(each.skipped for each in replays):
        raise Failure("no fixture could be replayed this way")
    sys.exit(1 if regressions or (strict and (unreadable or unchecked)) else 2 if broken else 0)


def _is_unreadable(replayed: testing.Replay) -> bool:
    """A parser that tells parsewatch nothing has read the answer only if it gives something, or what is expected."""
    if replayed.outcome is not None:
        return not replayed.outcome.understood
    fixture = replayed.fixture
    return not (replayed.skipped or replayed.items or fixture.outcome.understood or fixture.expected_items == 0)


def _verdict(replayed: testing.Replay) -> str:
    fixture = replayed.fixture
    if replayed.regression:
        return "regression"
    if replayed.skipped:
        return "skipped"
    if fixture.expected_items is not None:
        return "as expected"
    if replayed.outcome is not None and replayed.outcome.understood and not fixture.outcome.understood:
        return "readable" if replayed.by_reader and fixture.outcome is Outcome.PARSER_FAILED else "fixed"
    gained_items = (replayed.items or 0) > (fixture.returned_items or 0)
    return "changed" if gained_items or replayed.outcome not in (None, fixture.outcome) else "same"


def _as_json(replayed: testing.Replay, verdict: str) -> dict[str, Any]:
    fixture = replayed.fixture
    return {
        "fixture": fixture.name,
        "step": fixture.step,
        "verdict": verdict,
        "detail": replayed.regression or replayed.skipped,
        "outcome_before": fixture.outcome,
        "outcome": replayed.outcome,
        "items_before": fixture.returned_items,
        "items": replayed.items,
        "expected_items": fixture.expected_items,
        "raised": replayed.raised,
    }


def _as_row(replayed: testing.Replay, verdict: str) -> list[Any]:
    fixture = replayed.fixture
    detail = replayed.regression or replayed.skipped or _NOT_RUN * (verdict == "readable")
    return [
        fixture,
        _change(fixture.outcome, replayed.outcome),
        _change(fixture.returned_items, replayed.raised or replayed.items),
        _change(None, fixture.expected_items),
        screen.text(f"{verdict}: {detail}" if detail else verdict, "red" if replayed.regression else ""),
    ]


def _change(before: object, after: object) -> str:
    return " -> ".join(dict.fromkeys(str(each) for each in (before, after) if each is not None)) or "-"
