"""Having every Python process of a command watched, and saying so where that did not work."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from _parsewatch_boot.seams import STARTUP_DIRECTORY
from parsewatch._cli.failure import printable

_NO_REQUESTS = """parsewatch: no model request was seen. The likely reasons:
  - the program asked no model, or took its answers from a cache;
  - it is not Python, ignores PYTHONPATH (python -I or -E), or asks from a process with another environment;
  - its model runs in the process, or is reached by gRPC, WebSocket, urllib or an unusual path;
    then give its answers to pw.read."""


class Notices:
    def __init__(self, directory: Path | None) -> None:
        self._unwatched = (directory or Path(os.devnull)) / "unwatched"
        self._told: set[str] = set()

    def start_watching(self) -> None:
        others = [each for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each != STARTUP_DIRECTORY]
        os.environ["PYTHONPATH"] = os.pathsep.join([STARTUP_DIRECTORY, *(others if any(others) else ())])
        os.environ["PARSEWATCH_UNWATCHED"] = str(self._unwatched)

    def tell_of_unwatched(self) -> None:
        """Each Python that lacks parsewatch adds a line to a file, whenever it starts."""
        taken = self._unwatched.with_suffix(".taken")
        with suppress(OSError):
            pythons = set(self._unwatched.replace(taken).read_text(errors="replace").splitlines())
            taken.unlink()
            for python in sorted(pythons - self._told):
                self._told.add(python)
                click.echo(
                    printable(f"parsewatch: {python} is not watched: parsewatch is not installed for it"), err=True
                )

    def tell_of_no_requests(self) -> None:
        if not self._told:
            click.echo(_NO_REQUESTS, err=True)


@contextmanager
def every_second(action: Callable[[], None]) -> Iterator[None]:
    """And once more at the end."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(1):
            action()

    thread = threading.Thread(target=repeat, name="parsewatch-notices", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        action()
