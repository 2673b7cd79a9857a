"""`parsewatch run`: export the counts of a whole process tree."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import click
from prometheus_client import CollectorRegistry
from prometheus_client.multiprocess import MultiProcessCollector

from parsewatch._cli.automatic import Notices, every_second, start_watching
from parsewatch._cli.failure import Failure, failing_plainly, printable
from parsewatch._export import processes
from parsewatch._export.prometheus import Server
from parsewatch._metrics.catalogue import ANSWERS, REQUESTS, Metric
from parsewatch._runtime import runtime
from parsewatch._setup import DEFAULT_PORT, configure, flush

_PASSED_ON = ("SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGWINCH", "SIGALRM")
_SENT_BY_TERMINAL = ("SIGINT", "SIGQUIT", "SIGWINCH")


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

    Pushes and writes happen every 15 seconds and when the command ends, however it ends. Signals,
    standard streams and the exit status pass through.

    \b
    Example:
      parsewatch run -- python app.py
      parsewatch run -- gunicorn app:app --workers 4
      parsewatch run --push http://127.0.0.1:9091 --job nightly -- python batch.py
    """
    with ExitStack() as cleanup:
        with failing_plainly():
            directory = _shared_directory(cleanup)
            if textfile and not Path(textfile).absolute().parent.is_dir():
                raise Failure(f"the directory of {textfile} does not exist")
            registry = CollectorRegistry()
            configure(registry=registry, push=push, textfile=textfile, job=job, instance=instance)
            MultiProcessCollector(registry, str(directory))
        server = Server(host, port or DEFAULT_PORT, lambda: registry)
        if port or not (push or textfile):
            try:
                server.bind(may_be_taken=False)
            except OSError as error:
                raise Failure(f"cannot serve on {host}:{server.port}: {error.strerror}") from None
        cleanup.callback(runtime.export.stop_sending)
        notices = Notices(directory)
        if auto:
            start_watching()
        status = _wait_for(command, notices.tell_of_unwatched)
        flush()
        if auto and status not in (126, 127) and not _counted(ANSWERS, REQUESTS):
            notices.tell_of_no_requests()
        if not (server.was_scraped or runtime.export.is_sending) and _counted(ANSWERS):
            click.echo(
                "parsewatch: the command ended before any scrape; for short jobs, use --push or --textfile", err=True
            )
    sys.exit(status)


def _counted(*metrics: Metric) -> bool:
    with runtime.guard("cannot read the shared directory"):
        snapshot = runtime.export.counts().snapshot()
        return any(sample.value for metric in metrics for sample in snapshot.get(metric, ()))
    return False


def _shared_directory(cleanup: ExitStack) -> Path:
    if own := os.environ.get(processes.MULTIPROCESS_VARIABLE):
        directory = Path(own).absolute()
        directory.mkdir(parents=True, exist_ok=True)
    else:
        temporary = tempfile.TemporaryDirectory(prefix="parsewatch-", ignore_cleanup_errors=True)
        directory = Path(cleanup.enter_context(temporary))
    os.environ[processes.MULTIPROCESS_VARIABLE] = str(directory)
    # An application that points the variable elsewhere still reports to its owner.
    processes.announce(directory)
    return directory


def _wait_for(command: tuple[str, ...], meanwhile: Callable[[], None]) -> int:
    child: subprocess.Popen[bytes] | None = None
    early: list[int] = []

    def pass_on(number: int, _frame: object) -> None:
        if child is None:
            early.append(number)
        elif not (signal.Signals(number).name in _SENT_BY_TERMINAL and _owns_terminal()):
            child.send_signal(number)

    for name in _PASSED_ON:
        # What nohup told us to ignore, the command inherits as ignored.
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is not signal.SIG_IGN:
            signal.signal(getattr(signal, name), pass_on)
    try:
        child = subprocess.Popen(command, close_fds=False)
    except OSError as error:
        click.echo(printable(f"Error: cannot run {command[0]}: {error.strerror}"), err=True)
        return 127 if isinstance(error, FileNotFoundError) else 126
    for number in early:
        child.send_signal(number)
    with every_second(meanwhile):
        status = child.wait()
    return status if status >= 0 else 128 - status


def _owns_terminal() -> bool:
    """Then Ctrl-C has already reached the command, and a second one would cut its clean-up short."""
    if sys.platform == "win32":
        return True
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
