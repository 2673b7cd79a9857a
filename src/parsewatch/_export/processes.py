"""This process's place among others: who exports whose counts, and who is seen by nobody."""

import os
import shutil
import sys
import tempfile
import time
import zlib
from pathlib import Path

from parsewatch._interrupts import ignoring, pass_interrupt

OWNER_VARIABLE = "PARSEWATCH_OWNER"
MULTIPROCESS_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

_IMPORTED_BY = os.getpid()
_IMPORTED_AT = time.time()


def multiprocess_directory() -> Path | None:
    name = os.environ.get(MULTIPROCESS_VARIABLE, os.environ.get(MULTIPROCESS_VARIABLE.lower()))
    # Set but empty, it would mean the working directory.
    return None if name is None else Path(name or os.devnull)


def adopt_workers() -> Path:
    """Make a private directory, to which every process started from now on writes its counts."""
    directory = Path(tempfile.mkdtemp(prefix="parsewatch-"))
    announce(directory)
    return directory


def announce(directory: Path) -> None:
    os.environ[OWNER_VARIABLE] = f"{os.getpid()}:{_settings()}:{directory}"


def release_workers(directory: Path) -> None:
    shutil.rmtree(directory, ignore_errors=True)


def owners_directory() -> Path | None:
    """The directory of the living ancestor that exports this process's counts, if there is one."""
    pid, settings, directory, *_ = [*os.environ.get(OWNER_VARIABLE, "").split(":", 2), "", ""]
    # A program that was given destinations of its own answers for itself.
    if settings != _settings() and not is_worker():
        return None
    if not pid.isdigit() or int(pid) == os.getpid() or not os.path.isdir(directory):
        return None
    if sys.platform != "win32":
        try:
            os.kill(int(pid), 0)
        except OSError as error:
            pass_interrupt(error)
            if isinstance(error, ProcessLookupError):
                return None
    return Path(directory)


def _settings() -> str:
    names = sorted(name for name in os.environ if name.startswith(("OTEL_", "PARSEWATCH_")) and name != OWNER_VARIABLE)
    return str(zlib.crc32(ascii([(name, os.environ[name]) for name in names]).encode()))


def is_worker() -> bool:
    """Whether a pool or a server started this process, so that it is probably one of several."""
    return (
        os.getpid() != _IMPORTED_BY
        or _pool_parent() is not None
        or any(argument.startswith("from multiprocessing.") for argument in sys.orig_argv)
        or "uwsgi" in sys.modules
        or ("gunicorn.arbiter" in sys.modules and "SERVER_SOFTWARE" in os.environ)
    )


def _pool_parent() -> int | None:
    multiprocessing = sys.modules.get("multiprocessing")
    parent = multiprocessing.parent_process() if multiprocessing else None
    return None if parent is None else int(parent.pid)


class Roll:
    """Where workers that nothing exports leave word for their parent and their siblings.

    It is an empty file named after the parent. Each such worker touches it and holds a shared lock on it.
    """

    def __init__(self) -> None:
        self._file: int | None = None

    def sign(self) -> None:
        if sys.platform != "win32":
            import fcntl

            with ignoring(OSError):
                if self._file is None:
                    self._file = os.open(self._of_parent(), os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600)
                os.utime(self._file)
                fcntl.lockf(self._file, fcntl.LOCK_SH)

    def has_children(self) -> bool:
        try:
            return sys.platform != "win32" and _roll_of(os.getpid()).stat().st_mtime >= _IMPORTED_AT - 1
        except OSError as error:
            pass_interrupt(error)
            return False

    def has_siblings(self) -> bool:
        if sys.platform == "win32" or not is_worker():
            return False
        import fcntl

        try:
            # Closing any descriptor of a file drops the process's locks on it, so a signed one is reused.
            file = os.open(self._of_parent(), os.O_RDWR | os.O_NOFOLLOW) if self._file is None else self._file
        except OSError as error:
            pass_interrupt(error)
            return False
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            fcntl.lockf(file, fcntl.LOCK_SH)
        except OSError as error:
            pass_interrupt(error)
            return True
        finally:
            if self._file is None:
                os.close(file)
        return False

    def tidy(self) -> None:
        if self.has_children():
            with ignoring(OSError):
                _roll_of(os.getpid()).unlink()

    def _of_parent(self) -> Path:
        return _roll_of(_pool_parent() or os.getppid())


def _roll_of(parent: int) -> Path:
    return Path(tempfile.gettempdir(), f"parsewatch-{os.getuid()}-{parent}.workers")
