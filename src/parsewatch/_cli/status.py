"""`parsewatch status`: one screen from a live /metrics endpoint."""

import http.client
import time
import urllib.request
from contextlib import suppress
from urllib.parse import urlsplit

import click
from prometheus_client.parser import text_string_to_metric_families
from rich.console import Group
from rich.live import Live

from parsewatch._cli import screen
from parsewatch._cli.failure import Failure
from parsewatch._metrics.catalogue import LAST_INCOMPLETE, PREFIX
from parsewatch._report.summary import Step, summarise

_TIMEOUT_SECONDS = 10
_MAX_BYTES = 256 * 1024 * 1024
_REFRESH_SECONDS = 2
_RULES_LISTED = 5


@click.command()
@click.argument("url")
@click.option("--watch", is_flag=True, help="Refresh every two seconds, until Ctrl-C.")
@screen.json_option
def status(url: str, watch: bool, as_json: bool) -> None:
    """Show each step of a running application, worst first.

    The figures are totals since the application started.

    \b
    Example:
      parsewatch status http://127.0.0.1:9464/metrics --watch
    """
    if watch and as_json:
        raise Failure("pass --watch or --json, not both")
    steps, incomplete = _fetch(url)
    if as_json:
        screen.print_json({"steps": [step.figures() for step in steps], "counts_incomplete": incomplete})
    elif watch:
        _keep_showing(url, _render(steps, incomplete))
    else:
        screen.console().print(_render(steps, incomplete))


def _keep_showing(url: str, view: Group) -> None:
    console = screen.console()
    with suppress(KeyboardInterrupt), Live(console=console, auto_refresh=False) as live:
        while True:
            if console.is_terminal:
                live.update(view, refresh=True)
            else:
                console.print(view)
            time.sleep(_REFRESH_SECONDS)
            try:
                view = _render(*_fetch(url))
            except Failure as failure:
                view = Group(screen.text(failure.message, "red"))


def _fetch(url: str) -> tuple[list[Step], list[str]]:
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme not in ("http", "https"):
            raise ValueError("it is not an http or https URL")
        address = parts._replace(path=(parts.path.rstrip("/") and parts.path) or "/metrics").geturl()
        with urllib.request.urlopen(address, timeout=_TIMEOUT_SECONDS) as response:
            body = response.read(_MAX_BYTES)
        if len(body) == _MAX_BYTES:
            raise ValueError("it sent more than 256 MiB")
        ours = [line.rstrip() for line in body.decode("utf-8-sig", "replace").split("\n") if line.startswith(PREFIX)]
        # Buckets are a quarter of the lines, and parsing is what takes the time.
        families = list(text_string_to_metric_families("\n".join(line for line in ours if "_bucket{" not in line)))
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise Failure(f"cannot read {url}: {getattr(error, 'reason', None) or error}") from None
    if not families:
        raise Failure(f"{url} answers, but has no parsewatch metrics")
    samples = (sample for family in families if family.name == LAST_INCOMPLETE.name for sample in family.samples)
    return summarise(families), sorted({sample.labels.get("reason", "") for sample in samples if sample.value > 0})


def _render(steps: list[Step], incomplete: list[str]) -> Group:
    rows, notes = [], []
    for step in steps:
        figures = step.figures()
        ratio, dead, spread = figures["understood_ratio"], figures["dead_rules"], figures["mean_spread"]
        rows.append(
            [
                step.name,
                figures["answers"],
                screen.text(
                    screen.percent(ratio), "" if ratio is None else "red" if ratio < step.objective else "green"
                ),
                screen.top(step.outcomes),
                screen.percent(figures["speak_rate"]),
                f"{len(dead)} of {figures['rules_tried']}" if figures["rules_tried"] else "-",
                "-" if spread is None else f"{spread:.3f}",
            ]
        )
        if figures["nothing_kept"]:
            notes.append(f"{step.name}: kept nothing of {figures['nothing_kept']} answer(s) that held entries")
        if dead:
            more = f" and {len(dead) - _RULES_LISTED} more" if len(dead) > _RULES_LISTED else ""
            notes.append(f"{step.name}: never matched {', '.join(dead[:_RULES_LISTED])}{more}")
    if incomplete:
        notes.append(f"These counts are incomplete ({', '.join(incomplete)}); see the application's log.")
    columns = "step,answers>,understood>,top outcomes,speaks>,dead rules>,spread>"
    return Group(screen.table(columns, rows), *(screen.text(note, "yellow") for note in notes))
