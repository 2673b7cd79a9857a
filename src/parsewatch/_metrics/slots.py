"""Files in prometheus-client's multiprocess format, which its MultiProcessCollector adds up.

prometheus-client's own writer cannot keep our promises: a child forked beside a busy thread inherits
its lock and hangs, a full disk kills the process with SIGBUS because its files are sparse, and each
recycled worker leaves new files behind. So we drive its file class ourselves.
"""

import errno
import itertools
import os
import sys
from pathlib import Path

from prometheus_client.mmap_dict import MmapedDict

from parsewatch._files import lock, write_atomically

FILES = "*_parsewatch-*.db"
UNREPORTED_FILES = "*_parsewatch-[0-9]*.db"
"""Without those whose counts a meter provider below the directory's own process reports."""

_FIRST_SIZE = 1 << 16
# Label caps hold per process, but a slot outlives many processes.
_LARGEST_SIZE = 1 << 26
_ENTRY_OVERHEAD = 28


class Slot:
    """A set of files that this process alone writes, carrying on from the last process that held it."""

    def __init__(self, directory: Path, *, is_reported: bool) -> None:
        self._directory = directory
        self._files: dict[str, SlotFile] = {}
        self._name, self._lock = _claim(directory, "parsewatch-reported" if is_reported else "parsewatch-")

    def file(self, kind: str) -> "SlotFile":
        if kind not in self._files:
            self._files[kind] = SlotFile(self._directory / f"{kind}_{self._name}.db")
        return self._files[kind]

    def close(self) -> None:
        os.close(self._lock)
        for file in self._files.values():
            file.values.close()


class SlotFile:
    def __init__(self, path: Path) -> None:
        if not path.exists():
            write_atomically(path, bytes(_FIRST_SIZE))
        self._path = path
        self._size = path.stat().st_size
        self.values = MmapedDict(str(path))
        self._keys = {key for key, *_ in self.values.read_all_values()}
        self._used = 8 + sum(len(key) + _ENTRY_OVERHEAD for key in self._keys)

    def reserve(self, key: str) -> float:
        """Make room for a series on disk, and return the value that it has so far. Raises OSError."""
        if key not in self._keys:
            if self._used + len(key) + _ENTRY_OVERHEAD > self._size:
                self._grow()
            self._keys.add(key)
            self._used += len(key) + _ENTRY_OVERHEAD
        return float(self.values.read_value(key)[0])

    def _grow(self) -> None:
        if self._size >= _LARGEST_SIZE:
            raise OSError(errno.EFBIG, "too many series")
        with self._path.open("ab") as file:
            file.write(bytes(self._size))
        self._size *= 2
        outgrown, self.values = self.values, MmapedDict(str(self._path))
        outgrown.close()


def _claim(directory: Path, prefix: str) -> tuple[str, int]:
    if sys.platform == "win32":
        return f"{prefix}{os.getpid()}", os.open(directory / f"{prefix}{os.getpid()}.lock", os.O_CREAT)
    for number in itertools.count():
        file = os.open(directory / f"{prefix}{number}.lock", os.O_CREAT | os.O_RDWR, 0o666)
        if lock(file):
            break
        os.close(file)
    return f"{prefix}{number}", file
