"""Locks a file or a folder against other commands. A lock ends with its process, however that ends."""

import fcntl
import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# The name of the lock file in a folder of results.
LOCK = ".lock"
# A command that was just killed, or that only reads, releases its lock within this many seconds.
GRACE_SECONDS = 0.5


@contextmanager
def try_lock(path: Path, timeout: float = math.inf) -> Iterator[bool]:
    """Wait up to `timeout` seconds for the lock, and yield whether it was taken."""
    # Its FileLock cannot lock a folder. The import is here because it would slow every command's start.
    from filelock import lock_descriptor

    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_WRONLY | os.O_CREAT, 0o666)
    try:
        deadline = time.monotonic() + timeout
        while not (taken := lock_descriptor(descriptor, blocking=False)) and time.monotonic() < deadline:
            time.sleep(0.02)
        yield taken
    finally:
        os.close(descriptor)


@contextmanager
def exclusive(path: Path, refusal: Exception) -> Iterator[None]:
    """Take the lock, or raise `refusal` if another command has it."""
    with try_lock(path, GRACE_SECONDS) as taken:
        if not taken:
            raise refusal
        yield


def is_held(file: Path) -> bool:
    """Return whether a command has the lock. It writes nothing, so it works in a read-only folder."""
    with suppress(FileNotFoundError), file.open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
