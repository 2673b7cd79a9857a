"""`parsewatch demo`: real recorded answers through a watched function."""

import json
import logging
import time
from contextlib import suppress
from typing import Any

import click
from prometheus_client import REGISTRY

import parsewatch as pw
from parsewatch._cli import screen
from parsewatch._cli.failure import Failure
from parsewatch._cli.recorded import read_items, recorded_answers
from parsewatch._cli.traffic import Pipeline
from parsewatch._export.destinations import Sending
from parsewatch._report.summary import summarise
from parsewatch._runtime import runtime


@click.command()
@click.option("--serve", is_flag=True, help="Keep traffic flowing on /metrics: healthy, then an incident.")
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
        _replay(as_json)


def _plain_parser(text: str) -> Any:
    try:
        return json.loads(text)["items"]
    except Exception:
        return []


def _replay(as_json: bool) -> None:
    answers = recorded_answers()
    extract, plain = pw.watch("line_items")(read_items), pw.watch("plain_parser")(_plain_parser)
    for answer in answers:
        extract(answer)
        plain(answer["text"])

    steps = {step.name: step for step in summarise(REGISTRY.collect())}
    watched, total = steps["line_items"].figures(), steps["plain_parser"].outcomes.total()
    empty = steps["plain_parser"].outcomes["unexplained_empty"]
    if as_json:
        screen.print_json({**watched, "plain_parser_empty": empty})
        return
    screen.say(f"{total} real answers of two small models, asked for the items in an order email.")
    screen.say()
    screen.say("What `except: return []` shows", "bold")
    raised = steps["plain_parser"].figures()["results"].get("raised", 0)
    screen.show(
        screen.table("result,answers>", [["items found", total - empty], ["nothing found", empty], ["errors", raised]])
    )
    screen.say("What parsewatch shows", "bold")
    screen.show(screen.outcome_table(steps["line_items"].outcomes))
    said_nothing = watched["outcomes"].get("empty_result", 0)
    screen.say(f"Understood ratio: {screen.percent(watched['understood_ratio'])}", "bold")
    screen.say(f'The plain parser found nothing {empty} times. The model said "nothing here" {said_nothing} times.')


def _serve(host: str, port: int, incident_after: float) -> None:
    pipeline = Pipeline()
    try:
        address = f"http://{host}:{pw.serve(port, host)}/metrics"
    except OSError as error:
        raise Failure(f"cannot serve on {host}:{port}: {error.strerror}") from None
    screen.say(f"Serving {address}. The incident starts in {incident_after:g} seconds; Ctrl-C stops.")
    screen.say(f"Follow it with: parsewatch status {address} --watch")
    starts_at, is_incident = time.monotonic() + incident_after, False
    with suppress(KeyboardInterrupt):
        while True:
            if not is_incident and time.monotonic() >= starts_at:
                is_incident = True
                screen.say("Incident: prompt v2 is out, and half of its answers are unreadable.", "red")
            pipeline.run_once(is_incident=is_incident)
            time.sleep(0.05)
