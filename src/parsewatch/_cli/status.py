"""`parsewatch status`: the summary of a live /metrics endpoint."""

import http.client
import time
import urllib.request
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import click

from parsewatch._cli import screen
from parsewatch._cli.failure import Failure
from parsewatch._cli.reporting import as_text, report_option, save_page
from parsewatch._metrics.catalogue import PREFIX
from parsewatch._report.summary import Summary, of_exposition
from parsewatch._setup import DEFAULT_PORT

_TIMEOUT_SECONDS = 10
_MAX_BYTES = 256 * 1024 * 1024
_REFRESH_SECONDS = 2


@click.command()
@click.argument("url", default=f"127.0.0.1:{DEFAULT_PORT}")
@click.option("--watch", is_flag=True, help="Refresh every two seconds, until Ctrl-C.")
@report_option
@screen.json_option
def status(url: str, watch: bool, report: Path | None, as_json: bool) -> None:
    """Show each step of a running application, worst first.

    The figures are totals since the application started.

    \b
    Example:
      parsewatch status http://127.0.0.1:9464/metrics --watch
    """
    if watch and as_json:
        raise Failure("pass --watch or --json, not both")
    save_page(summary := _fetch(url), report)
    if as_json:
        screen.print_json(summary.as_json())
    elif watch:
        _keep_showing(url, as_text(summary), report)
    else:
        click.echo(as_text(summary))


def _keep_showing(url: str, view: str, report: Path | None) -> None:
    with suppress(KeyboardInterrupt), screen.redrawing() as draw:
        while True:
            draw(view)
            time.sleep(_REFRESH_SECONDS)
            try:
                save_page(summary := _fetch(url), report)
                view = as_text(summary)
            except Failure as failure:
                view = click.style(failure.message, "red")


def _fetch(url: str) -> Summary:
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme not in ("http", "https"):
            raise ValueError("it is not an http or https URL")
        address = parts._replace(path=(parts.path.rstrip("/") and parts.path) or "/metrics").geturl()
        with urllib.request.urlopen(address, timeout=_TIMEOUT_SECONDS) as response:
            body = response.read(_MAX_BYTES)
        if len(body) == _MAX_BYTES:
            raise ValueError("it sent more than 256 MiB")
        text = body.decode("utf-8-sig", "replace")
        summary = of_exposition(text)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise Failure(f"cannot read {url}: {getattr(error, 'reason', None) or error}") from None
    if f"\n{PREFIX}" not in f"\n{text}":
        raise Failure(f"{url} answers, but has no parsewatch metrics")
    return summary
