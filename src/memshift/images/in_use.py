"""Which cache entries running commands rely on. A hold ends with its process, however that ends.

Each entry is one byte of one file, so a sweep that uses thousands needs only one descriptor. Such locks
belong to a process, which is why a command is never in its own way.
"""

import fcntl
import hashlib
import os
import threading
from pathlib import Path

_descriptors: dict[Path, int] = {}  # never closed, since that would end all holds
_held: set[Path] = set()
_turn = threading.Lock()


def hold(entry: Path) -> None:
    with _turn:
        fcntl.lockf(_descriptor(entry), fcntl.LOCK_SH, 1, _byte(entry))
        _held.add(entry)


def held_by_another(entry: Path) -> bool:
    """The answer stands while the caller has the entry's lock."""
    with _turn:
        descriptor = _descriptor(entry)
        try:
            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, _byte(entry))
        except (BlockingIOError, PermissionError):
            return True
        fcntl.lockf(descriptor, fcntl.LOCK_SH if entry in _held else fcntl.LOCK_UN, 1, _byte(entry))
        return False


def _descriptor(entry: Path) -> int:
    file = entry.parents[1] / ".holds"
    if file not in _descriptors or not file.exists():
        _descriptors[file] = os.open(file, os.O_RDWR | os.O_CREAT, 0o666)
    return _descriptors[file]


def _byte(entry: Path) -> int:
    return int(hashlib.sha256(f"{entry.parent.name}/{entry.name}".encode()).hexdigest()[:15], 16)
