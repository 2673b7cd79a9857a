"""What the operating system tells of this process's ancestors. It holds whatever environment they passed on."""

import os
import signal
import sys
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import psutil

from parsewatch._interrupts import ignoring

# Having this file open tells descendants that we can read their counts, and leaves nothing behind.
_MARK = os.path.realpath(Path(__file__).parents[1] / "py.typed")
_MARKS_NAME = os.path.join("parsewatch", "py.typed")
_forks = [os.getpid()]
"""The process that imported us, and each fork down to this one."""

Duty = Literal["sending", "reporting"]
"""To its destinations, and to its meter provider."""

with ignoring(OSError):
    os.open(_MARK, os.O_RDONLY)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _forks.append(os.getpid()))


class Process(NamedTuple):
    identity: str
    """No other process, earlier or later, has the same."""
    temporary_directory: str | None = None
    open_files: tuple[str, ...] = ()
    is_worker: bool = False
    """By its command line: a server's that forks before it loads the application, or a spawned one."""
    shard: tuple[str | None, ...] = ()
    """The textfile and the instance that it was started with."""

    @property
    def has_parsewatch(self) -> bool:
        return any(path.endswith(_MARKS_NAME) for path in self.open_files)


def this_process() -> Process:
    return _described(os.getpid(), with_files=False) or Process(f"{namespace()}.{os.getpid()}.0")


def ancestors() -> Iterator[Process]:
    """Nearest first."""
    with ignoring(psutil.Error), ignoring(OSError):
        process = psutil.Process()
        while (pid := process.ppid()) and (described := _described(pid)):
            process = psutil.Process(pid)
            if not any("multiprocessing.forkserver" in each for each in process.cmdline()):
                yield described


def employer() -> Process | None:
    """The pool or the server that started this process as one of several."""
    pid = _employers_pid()
    return None if pid is None else _described(pid)


def is_alive(identity: str) -> bool:
    pid = identity.split(".")[1]
    process = _described(int(pid), with_files=False) if pid.isdigit() else None
    return process is not None and process.identity == identity


@cache
def sign_off(duty: Duty) -> None:
    """Before this process does it for the last time. It may live on, but descendants must do it for themselves."""
    with ignoring(OSError):
        os.open(Path(__file__).with_name(f"{duty}.done"), os.O_RDONLY)


def is_on_duty(identity: str, duty: Duty = "sending") -> bool:
    """Whether that process will yet do it. This costs far more than `is_alive`."""
    marks = tuple(os.path.join("parsewatch", "_export", f"{each}.done") for each in (duty, "sending"))
    if not is_alive(identity):
        return False
    with ignoring(psutil.Error), ignoring(OSError):
        process = psutil.Process(int(identity.split(".")[1]))
        with ignoring(psutil.AccessDenied):
            if any(each.path.endswith(marks) for each in process.open_files()):
                return False
        # The system takes the command line of a dying process before it closes its files.
        return bool(process.cmdline())
    return is_alive(identity)


def started_at(identity: str) -> float:
    """By the clock of `time.time`."""
    started = int(identity.split(".")[2]) / 100
    if sys.platform == "linux":
        started += time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
    return started


def is_fork() -> bool:
    return len(_forks) > 1


def has_had_children() -> bool:
    return os.times().children_user + os.times().children_system > 0 or bool(psutil.Process().children())


def may_have_a_successor(employer: Process) -> bool:
    """A pool's worker may, and so does a gunicorn worker that has served its `max_requests` or is being reloaded."""
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing and multiprocessing.parent_process():
        return True
    worker = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
    is_recycled = getattr(worker, "nr", 0) >= (getattr(worker, "max_requests", None) or sys.maxsize)
    return is_recycled or _goes_on_serving(int(employer.identity.split(".")[1]))


def _goes_on_serving(master_pid: int) -> bool:
    """A master closes its sockets before it stops, and starts new workers before it ends the old."""
    with ignoring(psutil.Error), ignoring(OSError):
        master: Any = psutil.Process(master_pid)
        others = (_described(each.pid, with_files=False) for each in master.children() if each.pid != os.getpid())
        if any(each and is_on_duty(each.identity) for each in others):
            connections = getattr(master, "net_connections", None) or master.connections  # Renamed in psutil 6.
            return any(each.laddr and not each.raddr for each in connections("all"))
    return False


def namespace() -> int:
    """Containers that share a temporary directory each count their processes from 1."""
    with ignoring(OSError):
        return os.stat("/proc/self/ns/pid").st_ino
    return 0


def _employers_pid() -> int | None:
    multiprocessing = sys.modules.get("multiprocessing")
    if parent := multiprocessing and multiprocessing.parent_process():
        return int(parent.pid)
    if is_fork():
        return _forks[-2]  # Not the present parent, which for a daemon is init.
    with ignoring(psutil.Error), ignoring(OSError):
        if _is_worker(psutil.Process()):
            return _beyond_forkserver(psutil.Process(os.getppid()))
    return None


def _is_worker(process: psutil.Process) -> bool:
    own = process.cmdline()
    is_named = any(each.startswith(("gunicorn: worker", "from multiprocessing.")) for each in own)
    return is_named or (process.ppid() > 0 and own == psutil.Process(process.ppid()).cmdline())


def _beyond_forkserver(parent: psutil.Process) -> int:
    return parent.ppid() if any("multiprocessing.forkserver" in each for each in parent.cmdline()) else parent.pid


def _described(pid: int, *, with_files: bool = True) -> Process | None:
    process = None
    with ignoring(psutil.Error), ignoring(OSError):
        found = psutil.Process(pid)
        if found.status() == psutil.STATUS_ZOMBIE:
            return None
        # Linux counts from the boot, whose time moves when the clock is set.
        started = found.create_time() - (psutil.boot_time() if psutil.LINUX else 0)
        process = Process(f"{namespace()}.{pid}.{round(started * 100)}")
        environment = found.environ()
        shard = environment.get("PARSEWATCH_TEXTFILE"), environment.get("PARSEWATCH_INSTANCE")
        process = process._replace(temporary_directory=environment.get("TMPDIR"), shard=shard)
        if with_files:
            process = process._replace(open_files=tuple(each.path for each in found.open_files()))
            process = process._replace(is_worker=_is_worker(found))
    return process
