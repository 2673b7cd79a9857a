"""A process that sends a pool's last counts, where the pool's parent has no parsewatch to do it.

`with Pool()` kills its workers. A signal handler in them would keep a busy one from dying.
"""

import dataclasses
import json
import os
import sys
from typing import Any

from parsewatch._export.counts import Counts
from parsewatch._export.destinations import Sending
from parsewatch._export.role import Family
from parsewatch._interrupts import ignoring

# Like any child that outlives its parent, it takes over the sending, and flushes as it exits.
_PROGRAM = """
import json, os, sys, time
sys.path, settings, parent = json.loads(os.environ["PARSEWATCH_KEEPER"])
import parsewatch
from parsewatch._export.lineage import is_alive
parsewatch.configure(**settings)
while is_alive(parent):
    time.sleep(0.05)
"""
_hired: list[Any] = []


def hire(family: Family, counts: Counts, sending: Sending) -> None:
    """The first worker to come does."""
    multiprocessing, parent = sys.modules.get("multiprocessing"), family.employer
    is_pooled = multiprocessing is not None and multiprocessing.current_process().daemon
    if not is_pooled or parent is None or parent.has_parsewatch or getattr(sys, "frozen", False):
        return
    if directory := counts.join(counts.role.reads):
        import subprocess

        settings = {name: value for name, value in dataclasses.asdict(sending).items() if isinstance(value, str)}
        # Not on its command line, where every user could read the Pushgateway's password.
        env = {**os.environ, "PARSEWATCH_KEEPER": json.dumps([list(map(str, sys.path)), settings, parent.identity])}
        with ignoring(FileExistsError):
            (directory.path / "keeper").touch(exist_ok=False)
            command, null = [sys.executable, "-c", _PROGRAM], subprocess.DEVNULL
            _hired.append(subprocess.Popen(command, env=env, stdin=null, stdout=null, start_new_session=True))
