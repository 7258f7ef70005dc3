"""Holds a folder of results against other commands. A lock ends with its process, however that ends."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

LOCK = ".lock"
# A command that was just killed, or that only looks, lets go within this.
PATIENCE = 0.5


@contextmanager
def exclusive(file: Path, refusal: Exception) -> Iterator[None]:
    """`file` may be a folder."""
    with ExitStack() as stack:
        lock = os.open(file, os.O_RDONLY if file.is_dir() else os.O_WRONLY | os.O_CREAT, 0o666)
        stack.callback(os.close, lock)
        deadline = time.monotonic() + PATIENCE
        while not _take(lock, fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                raise refusal
            time.sleep(0.02)
        yield


def is_held(file: Path) -> bool:
    with suppress(FileNotFoundError), file.open() as lock:
        return not _take(lock.fileno(), fcntl.LOCK_SH)
    return False


def _take(lock: int, kind: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(lock, kind | fcntl.LOCK_NB)
        return True
    return False
