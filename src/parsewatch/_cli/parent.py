"""Being a command's parent without its noticing: signals, orphans and the way it ended all pass through."""

import math
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import NoReturn

# These are about `run` itself, or stop and continue the whole job.
_NOT_PASSED_ON = "KILL STOP CHLD SEGV BUS FPE ILL TRAP SYS TSTP TTIN TTOU CONT"
# It writes the number of each signal that it gets, and ends when its input does.
_WITNESS = """
import os, signal, sys
numbers = list(map(int, sys.argv[1:]))
for number in numbers:
    signal.signal(number, lambda number, _: os.write(1, bytes([number])))
signal.pthread_sigmask(signal.SIG_UNBLOCK, numbers)
os.read(0, 1)
"""
_WITNESS_SECONDS = 0.1


def wait_for(command: tuple[str, ...]) -> int:
    """Returns its exit status, or minus its signal. Raises OSError if it cannot be started."""
    if sys.platform == "win32":  # Ctrl-C reaches the whole console.
        signal.signal(signal.SIGINT, lambda *_: None)
        return subprocess.call(command)
    # What nohup told us to ignore, the command inherits as ignored.
    others = signal.valid_signals() - {getattr(signal, f"SIG{name}") for name in _NOT_PASSED_ON.split()}
    numbers = [int(each) for each in others if signal.getsignal(each) is not signal.SIG_IGN]
    heard: dict[int, float] = {}
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    for number in (*numbers, signal.SIGCHLD):
        signal.signal(number, lambda *_: None)
    with _start_witness(numbers) as witness:
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        child = subprocess.Popen(command, close_fds=False)
        while (status := _reap(child.pid)) is None:
            for number in os.read(woken, 1):
                if number in numbers and not (_has_heard(witness, number, heard) and _is_in_our_group(child.pid)):
                    os.kill(child.pid, number)
    child.returncode = status
    return status


def end_as(status: int) -> NoReturn:
    """A shell stops its loop at Ctrl-C only if the command died of it."""
    if status < 0:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):  # SIGKILL has no handler.
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    sys.exit(status if status >= 0 else 128 - status)  # PID 1 cannot die of its own signal.


def _start_witness(numbers: list[int]) -> "subprocess.Popen[bytes]":
    """A signal to our process group, as from a terminal, looks like one to us alone. Only a bystander can tell."""
    command = [sys.executable, "-IS", "-c", _WITNESS, *map(str, numbers)]
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
    try:
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _has_heard(witness: "subprocess.Popen[bytes]", number: int, heard: dict[int, float]) -> bool:
    """`heard` keeps when it got each signal that we have not come to yet."""
    assert witness.stdout is not None
    while time.monotonic() - heard.pop(number, -math.inf) > 1:
        is_ready = select.select([witness.stdout], [], [], _WITNESS_SECONDS)[0]
        if not (is_ready and (told := os.read(witness.stdout.fileno(), 1))):
            return False
        heard[told[0]] = time.monotonic()
    return True


def _is_in_our_group(pid: int) -> bool:
    return os.getpgid(pid) == os.getpgrp()


def _reap(pid: int) -> int | None:
    """As PID 1 we also inherit every orphan."""
    while (ended := os.waitpid(-1, os.WNOHANG))[0]:
        if ended[0] == pid:
            return os.waitstatus_to_exitcode(ended[1])
    return None
