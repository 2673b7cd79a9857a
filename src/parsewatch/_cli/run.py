"""`parsewatch run`: export the counts of a whole process tree."""

from pathlib import Path

import click
from prometheus_client import CollectorRegistry
from prometheus_client.multiprocess import MultiProcessCollector

from parsewatch._cli import parent
from parsewatch._cli.automatic import Notices, every_second
from parsewatch._cli.failure import Failure, failing_plainly, printable
from parsewatch._export.counts import multiprocess_directory
from parsewatch._export.prometheus import Server
from parsewatch._metrics.catalogue import ANSWERS, REQUESTS, Metric
from parsewatch._runtime import runtime
from parsewatch._setup import DEFAULT_PORT, configure


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    help=f"Serve /metrics here.  [default: {DEFAULT_PORT}, unless pushing or writing]",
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
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def run(
    port: int | None,
    host: str,
    push: str | None,
    textfile: str | None,
    job: str | None,
    instance: str | None,
    auto: bool,
    command: tuple[str, ...],
) -> None:
    """Run a command, watch its model requests, and export the counts of all its processes.

    Pushes and writes happen every 15 seconds, after a loss, and when the command ends, however it ends.
    Signals, standard streams and the exit status pass through.

    \b
    Example:
      parsewatch run -- python app.py
      parsewatch run -- gunicorn app:app --workers 4
      parsewatch run --push http://127.0.0.1:9091 --job nightly -- python batch.py
    """
    with failing_plainly():
        if textfile and not Path(textfile).absolute().parent.is_dir():
            raise Failure(f"the directory of {textfile} does not exist")
        registry = CollectorRegistry()
        if applications_own := multiprocess_directory():
            applications_own.mkdir(parents=True, exist_ok=True)
            MultiProcessCollector(registry, str(applications_own))
        configure(registry=registry, push=push, textfile=textfile, job=job, instance=instance)
    server = Server(host, port or DEFAULT_PORT, lambda: registry)
    if port or not (push or textfile):
        try:
            server.bind(may_be_taken=False)
        except OSError as error:
            raise Failure(f"cannot serve on {host}:{server.port}: {error.strerror}") from None
    directory = runtime.export.hear_everything()
    notices = Notices(directory.path if directory else None)
    if auto:
        notices.start_watching()
    try:
        with every_second(notices.tell_of_unwatched):
            status = parent.wait_for(command)
    except OSError as error:
        click.echo(printable(f"Error: cannot run {command[0]}: {error.strerror}"), err=True)
        parent.end_as(127 if isinstance(error, FileNotFoundError) else 126)
    if auto and not _counted(ANSWERS, REQUESTS):
        notices.tell_of_no_requests()
    if not (server.was_scraped or runtime.export.outbox) and _counted(ANSWERS):
        click.echo(
            "parsewatch: the command ended before any scrape; for short jobs, use --push or --textfile", err=True
        )
    runtime.at_exit()
    parent.end_as(status)


def _counted(*metrics: Metric) -> bool:
    with runtime.guard("cannot read the shared directory"):
        snapshot = runtime.export.snapshot()
        return any(sample.value for metric in metrics for sample in snapshot[metric])
    return False
