"""Records which cache entries running commands use. A mark ends with its process, however that ends.

Each entry is a POSIX lock on one byte of one file, so a sweep that uses thousands needs only one descriptor.
Such locks belong to a process, so a command never conflicts with itself.
"""

import fcntl
import hashlib
import os
import threading
from pathlib import Path

_descriptors: dict[Path, int] = {}  # They stay open, since closing one would release all its locks.
_marked: set[Path] = set()
_mutex = threading.Lock()


def mark(entry: Path) -> None:
    with _mutex:
        fcntl.lockf(_descriptor(entry), fcntl.LOCK_SH, 1, _byte(entry))
        _marked.add(entry)


def by_another_command(entry: Path) -> bool:
    """Return whether another command uses the entry. The answer stays true while the caller has its lock."""
    with _mutex:
        descriptor = _descriptor(entry)
        try:
            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, _byte(entry))
        except (BlockingIOError, PermissionError):
            return True
        fcntl.lockf(descriptor, fcntl.LOCK_SH if entry in _marked else fcntl.LOCK_UN, 1, _byte(entry))
        return False


def _descriptor(entry: Path) -> int:
    file = entry.parents[1] / ".holds"
    if file not in _descriptors or not file.exists():
        _descriptors[file] = os.open(file, os.O_RDWR | os.O_CREAT, 0o666)
    return _descriptors[file]


def _byte(entry: Path) -> int:
    return int(hashlib.sha256(f"{entry.parent.name}/{entry.name}".encode()).hexdigest()[:15], 16)
