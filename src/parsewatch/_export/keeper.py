"""A process that looks after a pool's last counts, where the pool's parent has no parsewatch to do it.

`with Pool()` kills its workers. The keeper sends for those that could not, and ends those that try and are stuck.
"""

import dataclasses
import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from _parsewatch_boot.forks import importing
from parsewatch._export import lineage
from parsewatch._export.counts import Counts
from parsewatch._export.destinations import Sending
from parsewatch._export.role import VARIABLE, Family
from parsewatch._interrupts import ignoring

_POOL = ".pool"
# Like any child that has outlived its parent, it sends, and flushes as it exits. It is nobody's child to wait for.
_PROGRAM = """
import json, os, pathlib, sys, time
if sys.platform != "win32" and os.fork():
    os._exit(0)
sys.path, settings, parents, directory = json.loads(os.environ["PARSEWATCH_KEEPER"])
import parsewatch
from parsewatch._export.lineage import is_alive
from parsewatch._export.reprieve import end_the_stuck, has_workers
parsewatch.configure(**settings)
while any(map(is_alive, parents)) or has_workers(pathlib.Path(directory)):
    end_the_stuck(pathlib.Path(directory), parsewatch.flush)
    time.sleep(0.05)
"""


def arrange_for_worker(
    family: Family, counts: Counts, sending: Sending, send_last: Callable[[float], object], *, has_destination: bool
) -> None:
    """The first worker to come starts it, unless an ancestor sends for the pool."""
    multiprocessing, parent = sys.modules.get("multiprocessing"), family.employer
    is_pooled = multiprocessing is not None and multiprocessing.current_process().daemon
    if not is_pooled or parent is None or parent.has_parsewatch or getattr(sys, "frozen", False):
        return
    senders = {each.identity: each.place for each in counts.role.above.values() if each.sends}
    # First, so that an ancestor either finds this as it leaves, or is seen to have left.
    for theirs in filter(None, (counts.joined.get(place[:2]) for place in senders.values())):
        theirs.touch(parent.identity + _POOL)
    if not has_destination or any(map(lineage.is_on_duty, senders)):
        return
    if directory := counts.join(counts.role.reads):
        with importing:
            from parsewatch._export.reprieve import arrange

        with ignoring(FileExistsError):
            (directory.path / "keeper").touch(exist_ok=False)
            _start(family, sending, [parent.identity], directory.path, None)
        if sys.platform != "win32":
            arrange(directory.path, family.me.identity, send_last)


def take_over_pools(family: Family, counts: Counts, sending: Sending) -> None:
    """At the exit of the process that sends, for the pools that relied on it and live on."""
    if directory := counts.role.reads.find():
        parents = [path.stem for path in directory.glob(f"*{_POOL}") if lineage.is_alive(path.stem)]
        if parents and not getattr(sys, "frozen", False):
            # Whoever reads our output must not have to wait for them.
            _start(family, sending, parents, directory, subprocess.DEVNULL)


def _start(family: Family, sending: Sending, parents: list[str], directory: Path, stderr: int | None) -> None:
    settings = {name: value for name, value in dataclasses.asdict(sending).items() if isinstance(value, str)}
    orders = [list(map(str, sys.path)), settings, parents, str(directory)]
    # Not on its command line, where every user could read the Pushgateway's password.
    env = {**os.environ, "PARSEWATCH_KEEPER": json.dumps(orders)}
    if family.employer:  # It must not leave the sending to a worker, who may be stuck.
        env[VARIABLE] = env[VARIABLE].replace(family.me.identity, "0.gone.0")
    command, null = [sys.executable, "-c", _PROGRAM], subprocess.DEVNULL
    starter = subprocess.Popen(command, env=env, stdin=null, stdout=null, stderr=stderr, start_new_session=True)
    if sys.platform != "win32":
        starter.wait()
