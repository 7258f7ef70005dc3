"""Sees which files another program writes, even those that keep no value, such as memory.reclaim."""

import ctypes
import os
import struct
from collections.abc import Iterable
from pathlib import Path

IN_MODIFY, IN_CLOSE_WRITE = 0x2, 0x8
# An event on a watched file has no name after it.
EVENT = struct.Struct("iIII")


class WriteWatch:
    def __init__(self, files: Iterable[Path]) -> None:
        libc = ctypes.CDLL(None, use_errno=True)
        self._events = _checked(libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        # A write that fails, as a partial reclaim does, shows only when its file is closed.
        self._files = {
            _checked(libc.inotify_add_watch(self._events, bytes(file), IN_MODIFY | IN_CLOSE_WRITE)): file
            for file in files
        }

    def written(self) -> list[Path]:
        """Return the files that were written since the last call."""
        seen: set[int] = set()
        try:
            while True:
                seen |= {watch for watch, *_ in EVENT.iter_unpack(os.read(self._events, 256 * EVENT.size))}
        except BlockingIOError:
            return [file for watch, file in self._files.items() if watch in seen]


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"inotify: {os.strerror(ctypes.get_errno())}")
    return result
