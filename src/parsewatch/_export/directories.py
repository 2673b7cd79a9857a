"""The private directories in which processes add up their counts. Each is named after a process.

One is made on first use, and removed by the last to leave or the next to come.
"""

import fnmatch
import os
import pickle
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from parsewatch._export import lineage
from parsewatch._files import lock, write_atomically
from parsewatch._interrupts import ignoring, pass_interrupt

_PREFIX = "parsewatch-"
_MEMBERS = "members"
_USUAL_ROOTS = (tempfile.gettempdir(),) if sys.platform == "win32" else ("/tmp", "/var/tmp", "/dev/shm")
# Whether another container's process lives cannot be told.
_FOREIGN_SECONDS = 86_400


class Place(NamedTuple):
    """Where a directory is, or would be."""

    identity: str
    suffix: str = ""
    root: str | None = None

    @classmethod
    def of(cls, process: lineage.Process, suffix: str = "") -> "Place":
        return cls(process.identity, suffix, process.temporary_directory)

    @classmethod
    def opened_by(cls, process: lineage.Process) -> list["Place"]:
        """The directories that a process has joined."""
        held = (Path(each).parent for each in process.open_files if os.path.basename(each) == _MEMBERS)
        return [place for path in held if (place := cls.at(path))]

    @classmethod
    def at(cls, path: Path) -> "Place | None":
        prefix, *rest = path.name.split("-")
        is_ours = f"{prefix}-" == _PREFIX and len(rest) == 3 and rest[1].count(".") == 2
        return cls(rest[1], rest[2], str(path.parent)) if is_ours else None

    def paths(self, user: object = None) -> list[Path]:
        name = f"{_PREFIX}{user or _user()}-{self.identity}-{self.suffix}"
        roots = dict.fromkeys(each for each in (self.root, *_USUAL_ROOTS) if each and os.path.isabs(each))
        return [Path(root, name) for root in roots]

    def find(self) -> Path | None:
        return next(filter(_is_private, self.paths()), None)

    def has_any(self) -> bool:
        """Whether any directory is named after its process."""
        return any(_listed(path.parent, f"{path.name}*") for path in self.paths())

    def has_foreign_twin(self) -> bool:
        """Whether processes that run as another user count for it, in a directory that we do not use."""
        twins = (twin for path in self.paths("*") for twin in _listed(path.parent, path.name))
        return any(not _is_private(twin) and twin not in self.paths() for twin in twins)

    def can_be_made(self) -> bool:
        return any(os.access(path.parent, os.W_OK) for path in self.paths())


class Directory:
    """A membership, held by a shared lock. Raises OSError if the directory cannot be made anywhere."""

    def __init__(self, place: Place) -> None:
        self.place = place
        failure = OSError("no private directory")
        for path in [*filter(None, [place.find()]), *place.paths()]:
            try:
                self._lock, self.path = _join(path), path
                self._lock_file = os.fstat(self._lock)
                return
            except OSError as error:
                pass_interrupt(error)
                failure = error
        raise failure

    def close(self) -> None:
        """A daemon closes every descriptor, and the number may be one of its own files by now."""
        with ignoring(OSError):
            if os.path.samestat(os.fstat(self._lock), self._lock_file):
                os.close(self._lock)

    def changed_at(self, name: str) -> float:
        with ignoring(OSError):
            return (self.path / name).stat().st_mtime
        return 0.0

    def touch(self, name: str, at: float | None = None) -> None:
        """By the same clock as `time.time`, which the file system's own runs behind."""
        with ignoring(OSError), open(self.path / name, "ab"):
            os.utime(self.path / name, (at or time.time(),) * 2)

    def write_note(self, name: str, note: object) -> None:
        write_atomically(self.path / name, pickle.dumps(note))

    def read_note(self, name: str) -> Any:
        return pickle.loads((self.path / name).read_bytes())

    def agree_on(self, name: str, make: Callable[[], object]) -> Any:
        """The note of that name, which the first to ask makes."""
        with self.turn(name):
            if not (self.path / name).exists():
                self.write_note(name, make())
            return self.read_note(name)

    @contextmanager
    def turn(self, name: str) -> Iterator[None]:
        """One process at a time. It polls, since under gevent a blocking lock would stop the whole process."""
        file = None
        with ignoring(OSError):
            file = os.open(self.path / f"{name}.turn", os.O_CREAT | os.O_RDWR, 0o600)
        try:
            while file is not None and not lock(file, is_inherited=False):
                time.sleep(0.02)
            yield
        finally:
            if file is not None:
                os.close(file)


def remove_if_unused(path: Path) -> None:
    """Those that are named after one process go together, since a member of one may read another."""
    _remove_all_or_none(list(filter(_is_private, _listed(path.parent, f"{path.name.rpartition('-')[0]}-*"))))


def forget_earlier_run(place: Place, command: str) -> None:
    """A command that has counted there before, with nobody left there now, is being restarted."""
    if (path := place.find()) and (path / command).exists():
        _remove_all_or_none([path])


def _remove_all_or_none(paths: list[Path]) -> None:
    with ignoring(OSError), ExitStack() as held:
        if all(lock(held.enter_context(open(each / _MEMBERS, "a")).fileno()) for each in paths):
            for each in paths:
                shutil.rmtree(each, ignore_errors=True)


def sweep(own: Place, *, is_leaving: bool = False) -> None:
    """Removes what dead processes left behind, and as we leave, what is named after us."""
    for path in (each for beside in own.paths() for each in _listed(beside.parent, f"{_PREFIX}{_user()}-*")):
        with ignoring(OSError):
            place = Place.at(path) if _is_private(path) else None
            if place and ((is_leaving and place.identity == own.identity) or _is_orphaned(place, path)):
                remove_if_unused(path)


def _is_orphaned(place: Place, path: Path) -> bool:
    if place.identity.startswith(f"{lineage.namespace()}."):
        return not lineage.is_alive(place.identity)
    return time.time() - path.stat().st_mtime > _FOREIGN_SECONDS


def _join(path: Path) -> int:
    for _ in range(100):  # The last member may be removing it just now.
        with ignoring(FileExistsError):
            path.mkdir(0o700)
        if os.path.lexists(path) and not _is_private(path):
            raise PermissionError(f"{path} is not ours alone")
        with ignoring(FileNotFoundError):
            file = os.open(path / _MEMBERS, os.O_CREAT | os.O_RDWR, 0o600)
            if lock(file, is_shared=True) and os.fstat(file).st_nlink:
                return file
            os.close(file)
        time.sleep(0.002)
    raise TimeoutError(f"{path} stays locked")


def _listed(root: Path, pattern: str) -> list[Path]:
    """Several times as fast as `glob`. Each scrape does it, and a temporary directory can be large."""
    with ignoring(OSError):
        return [root / name for name in fnmatch.filter(os.listdir(root), pattern)]
    return []


def _is_private(path: Path) -> bool:
    with ignoring(OSError):
        found = path.lstat()
        return stat.S_ISDIR(found.st_mode) and (
            sys.platform == "win32" or (found.st_uid, found.st_mode & 0o077) == (_user(), 0)
        )
    return False


def _user() -> int:
    return 0 if sys.platform == "win32" else os.geteuid()
