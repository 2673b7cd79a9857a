"""A process that looks after a pool's last counts, where the pool's parent has no parsewatch to do it.

`with Pool()` kills its workers, and uvicorn's end by its signal. The keeper sends for those that could not,
and ends those that try and are stuck.
"""

import dataclasses
import json
import os
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from _parsewatch_boot.forks import importing
from parsewatch._export import lineage
from parsewatch._export.counts import Counts
from parsewatch._export.destinations import Sending
from parsewatch._export.role import EVERYTHING, VARIABLE, Family
from parsewatch._interrupts import ignoring

# Like any child that has outlived its parent, it sends, and flushes as it exits.
_PROGRAM = """
import json, os, pathlib, sys, time
sys.path, settings, parent, directory = json.loads(os.environ["PARSEWATCH_KEEPER"])
import parsewatch
from parsewatch._export.lineage import is_alive
from parsewatch._export.reprieve import end_the_stuck, has_workers
parsewatch.configure(**settings)
while is_alive(parent) or has_workers(pathlib.Path(directory)):
    end_the_stuck(pathlib.Path(directory), parsewatch.flush)
    time.sleep(0.05)
"""
_hired: list[Any] = []


def hire(family: Family, counts: Counts, sending: Sending, send_last: Callable[[float], object]) -> bool:
    """The first worker to come does. False if `run` stands in for it, since that may yet end first."""
    parent, launcher = family.employer, counts.role.above.get(EVERYTHING)
    if not lineage.is_pooled() or parent is None or parent.has_parsewatch or getattr(sys, "frozen", False):
        return True
    if launcher is not None and lineage.is_on_duty(launcher.identity):
        return False
    if directory := counts.join(counts.role.reads):
        with importing:
            from parsewatch._export.reprieve import arrange

        settings = {name: value for name, value in dataclasses.asdict(sending).items() if isinstance(value, str)}
        orders = [list(map(str, sys.path)), settings, parent.identity, str(directory.path)]
        # Not on its command line, where every user could read the Pushgateway's password.
        env = {**os.environ, "PARSEWATCH_KEEPER": json.dumps(orders)}
        # It must not leave the sending to us, who may be stuck.
        env[VARIABLE] = env[VARIABLE].replace(family.me.identity, "0.gone.0")
        with ignoring(FileExistsError):
            (directory.path / "keeper").touch(exist_ok=False)
            command, null = [sys.executable, "-c", _PROGRAM], subprocess.DEVNULL
            _hired.append(subprocess.Popen(command, env=env, stdin=null, stdout=null, start_new_session=True))
        if sys.platform != "win32":
            arrange(directory.path, family.me.identity, send_last)
    return True
