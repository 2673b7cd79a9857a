"""`parsewatch run`: watch a whole process tree, export its counts, and sum them up at its end."""

from contextlib import suppress
from pathlib import Path

import click
from prometheus_client import CollectorRegistry
from prometheus_client.multiprocess import MultiProcessCollector

from parsewatch._cli import parent
from parsewatch._cli.automatic import Notices, every_second
from parsewatch._cli.failure import Failure, failing_plainly, printable
from parsewatch._cli.reporting import as_text, report_option, save_page
from parsewatch._export.counts import multiprocess_directory
from parsewatch._export.server import Server
from parsewatch._metrics.catalogue import REQUESTS
from parsewatch._metrics.sums import Snapshot
from parsewatch._report.page import LivePage
from parsewatch._report.summary import Summary, of_snapshot
from parsewatch._runtime import runtime
from parsewatch._setup import DEFAULT_PORT, configure


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    help=f"Serve the page and /metrics here.  [default: {DEFAULT_PORT}, unless pushing or writing]",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to serve on.")
@click.option("--push", metavar="URL", envvar="PARSEWATCH_PUSH", help="Push to this Pushgateway.")
@click.option(
    "--textfile", metavar="PATH", envvar="PARSEWATCH_TEXTFILE", help="Write this .prom file for node_exporter."
)
@click.option("--job", help="The job label of pushed counts.  [default: parsewatch]")
@click.option("--instance", help="A stable name for this shard.  [default: a new one for each run]")
@click.option(
    "--auto/--no-auto", default=True, help="Watch every model request, with no change to the program.  [default: auto]"
)
@click.option(
    "--fail-under",
    type=click.FloatRange(0, 1),
    metavar="RATIO",
    help="Exit 1 if a smaller share of any step's answers got through, or if there was no answer.",
)
@report_option
@click.option("--quiet", is_flag=True, help="Print no summary at the end.")
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def run(
    port: int | None,
    host: str,
    push: str | None,
    textfile: str | None,
    job: str | None,
    instance: str | None,
    auto: bool,
    fail_under: float | None,
    report: Path | None,
    quiet: bool,
    command: tuple[str, ...],
) -> None:
    """Run a command, watch its model requests, and say at its end which answers were lost.

    The counts of all its processes are served, or else pushed or written: every 15 seconds, after a loss, and
    when the command ends, however it ends.
    Signals, standard streams and the exit status pass through.

    \b
    Example:
      parsewatch run -- python app.py
      parsewatch run --fail-under 0.95 --report report.html -- python batch.py
      parsewatch run -- gunicorn app:app --workers 4
      parsewatch run --push http://127.0.0.1:9091 --job nightly -- python batch.py
    """
    server = _start_exporting(host, port or DEFAULT_PORT, push=push, textfile=textfile, job=job, instance=instance)
    if port or not (push or textfile):
        # Jobs that are run for their verdict often run side by side.
        _serve(server, is_needed=bool(port) or (fail_under is None and report is None))
    directory = runtime.export.hear_everything()
    notices = Notices(directory.path if directory else None)
    if auto:
        notices.start_watching()
    try:
        with every_second(notices.tell_of_unwatched):
            status = parent.wait_for(command)
    except OSError as error:
        hint = f"; did you mean python {command[0]}?" * command[0].endswith(".py")
        click.echo(printable(f"Error: cannot run {command[0]}: {error.strerror}{hint}"), err=True)
        parent.end_as(127 if isinstance(error, FileNotFoundError) else 126)
    snapshot = _final_counts()
    runtime.finish()
    summary = of_snapshot(snapshot)
    complaints = [] if status or fail_under is None else _shortfalls(summary, fail_under)
    with suppress(OSError):  # A closed stderr must not change the exit status.
        if auto and not (summary.total("answers") or any(each.value for each in snapshot.get(REQUESTS, ()))):
            notices.tell_of_no_requests()
        if (summary.steps or summary.incomplete) and not quiet:
            click.echo("\n" + as_text(summary, "parsewatch: "), err=True)
        for complaint in complaints:
            click.secho(printable(f"parsewatch: {complaint}"), fg="red", err=True)
    try:
        save_page(summary, report)
    except Failure as failure:
        failure.show()
        status = status or failure.exit_code
    parent.end_as(status or int(bool(complaints)))


def _start_exporting(
    host: str, port: int, *, push: str | None, textfile: str | None, job: str | None, instance: str | None
) -> Server:
    with failing_plainly():
        if textfile and not Path(textfile).absolute().parent.is_dir():
            raise Failure(f"the directory of {textfile} does not exist")
        registry = CollectorRegistry()
        if applications_own := multiprocess_directory():
            applications_own.mkdir(parents=True, exist_ok=True)
            MultiProcessCollector(registry, str(applications_own))
        configure(registry=registry, push=push, textfile=textfile, job=job, instance=instance)
    return Server(host, port, lambda: registry, LivePage(runtime.export.snapshot))


def _serve(server: Server, *, is_needed: bool) -> None:
    try:
        server.bind(may_be_taken=False)
    except OSError as error:
        cause = f"cannot serve on {server.host}:{server.port}: {str(error.strerror).partition(' (')[0]}"
        if is_needed:
            raise Failure(f"{cause}; pass --port") from None
        click.echo(printable(f"parsewatch: {cause}; going on without"), err=True)


def _final_counts() -> Snapshot:
    with runtime.guard("cannot read the shared directory"):
        return runtime.export.snapshot()
    return {}


def _shortfalls(summary: Summary, least: float) -> list[str]:
    if not summary.total("answers"):
        return ["no answer was seen, which fails --fail-under"]
    return [
        f"{step.name}: {step.delivered:,} of {step.answers:,} answers got through; --fail-under asks for {least:g}"
        for step in summary.steps
        if step.answers and not step.delivered / step.answers >= least
    ]
