"""`parsewatch demo`: a program that loses real answers without a word, and what parsewatch makes of it."""

import logging
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import click

import parsewatch as pw
from parsewatch._cli import screen
from parsewatch._cli.failure import Failure
from parsewatch._cli.reporting import as_text
from parsewatch._cli.stand_in import stand_in_provider
from parsewatch._cli.traffic import Pipeline
from parsewatch._export.destinations import Sending
from parsewatch._report.summary import Summary, of_exposition
from parsewatch._runtime import runtime

_MONITORING = ("PARSEWATCH_", "OTEL_", "PROMETHEUS_")
_STORY = """orders.py asks a model for the items in each email, and returns [] if it cannot parse them.
A stand-in provider on this machine gives it {answers} real answers of two small models.
"""


@click.command()
@click.option(
    "--serve", is_flag=True, help="Keep traffic flowing, on the page and /metrics: healthy, then an incident."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to serve on.")
@click.option("--port", default=9464, type=click.IntRange(0, 65535), show_default=True, help="The port to serve on.")
@click.option("--incident-after", default=120.0, show_default=True, metavar="SECONDS", help="How long all is well.")
@screen.json_option
def demo(serve: bool, host: str, port: int, incident_after: float, as_json: bool) -> None:
    """See what parsewatch sees. Needs no key, model or server.

    \b
    Example:
      parsewatch demo
      parsewatch demo --serve --incident-after 30
    """
    # Made-up failures must not reach the real monitoring that this shell's variables may point to.
    runtime.export.send_to(Sending(uses_environment=False))
    pw.configure(capture=None)
    logging.getLogger("parsewatch").setLevel(logging.ERROR)
    if serve:
        _serve(host, port, incident_after)
    else:
        _tell_the_story(as_json)


def _tell_the_story(as_json: bool) -> None:
    said, summary = _run_the_program()
    (step,) = summary.steps
    if as_json:
        screen.print_json({**step.as_json(), "program_output": said})
        return
    click.echo(_STORY.format(answers=step.answers))
    click.secho("$ parsewatch run -- python orders.py", bold=True)
    click.echo(f"{said}\n\n{as_text(summary, 'parsewatch: ')}\n")
    click.echo(
        f'The model said "nothing to order" {step.outcomes["empty_result"]} times. Next, run it on a program of yours.'
    )


def _run_the_program() -> tuple[str, Summary]:
    """What it printed, and what `run` counted."""
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith(_MONITORING)}
    with tempfile.TemporaryDirectory() as directory, stand_in_provider() as url:
        program, counts = Path(directory, "orders.py"), Path(directory, "counts.prom")
        program.write_bytes(files("parsewatch._cli").joinpath("data/orders.py").read_bytes())
        run = [sys.executable, "-m", "parsewatch", "run", "--quiet", "--textfile", str(counts), "--"]
        done = subprocess.run([*run, sys.executable, program, url], env=environment, capture_output=True, text=True)
        if done.returncode:
            raise Failure(f"the demo's program failed: {done.stderr.strip().rpartition(os.linesep)[2]}")
        return done.stdout.strip(), of_exposition(counts.read_text("utf-8"))


def _serve(host: str, port: int, incident_after: float) -> None:
    pipeline = Pipeline()
    try:
        address = f"http://{host}:{pw.serve(port, host)}"
    except OSError as error:
        raise Failure(f"cannot serve on {host}:{port}: {error.strerror}") from None
    screen.say(f"Open {address}/ to follow it, or scrape {address}/metrics.")
    screen.say(f"The incident starts in {incident_after:g} seconds; Ctrl-C stops.")
    starts_at, is_incident = time.monotonic() + incident_after, False
    with suppress(KeyboardInterrupt):
        while True:
            if not is_incident and time.monotonic() >= starts_at:
                is_incident = True
                screen.say("Incident: prompt v2 is out, and half of its answers are unreadable.", "red")
            pipeline.run_once(is_incident=is_incident)
            time.sleep(0.05)
