"""Writing a file so that no reader sees half of it, and locking one."""

import os
import sys
from pathlib import Path

if sys.platform != "win32":
    import fcntl


def write_atomically(path: Path, content: bytes, mode: int = 0o666) -> None:
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def lock(file: int, *, is_shared: bool = False, is_inherited: bool = True) -> bool:
    """Whether the lock was free. It lasts until the file is closed, or its process ends."""
    if sys.platform == "win32":
        return True
    try:
        (fcntl.flock if is_inherited else fcntl.lockf)(
            file, (fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX) | fcntl.LOCK_NB
        )
    except (BlockingIOError, PermissionError):
        return False
    return True
