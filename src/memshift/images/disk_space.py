"""Tells a full disk from other faults, since it makes programs fail in ways that look like their own."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FULL = (errno.ENOSPC, errno.EDQUOT)
MIN_FREE = 4 << 20


def full(place: Path) -> OSError:
    return OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(place))


def explained(error: OSError) -> str:
    if error.errno not in FULL:
        return str(error)
    disk = f"the disk that holds {error.filename}" if error.filename else "a disk"
    return (
        f"{disk} is full ({error.strerror}). Free some space, for example with `memshift cache prune`, and "
        "give the same command again. It keeps all that has finished"
    )


def is_full(folder: Path) -> bool:
    try:
        # Only a write shows that a quota, or the inodes, are used up.
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(b"probe")
    except OSError as error:
        return error.errno in FULL
    return shutil.disk_usage(folder).free < MIN_FREE


def raise_if_full(folder: Path, output: str) -> None:
    """Raise if a program reports a full disk, or if the disk is too full even for that report."""
    if any(os.strerror(code) in output for code in FULL) or is_full(folder):
        raise full(folder)


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Name `folder` in the error of a full disk, which otherwise names no file or only a temporary one."""
    try:
        yield
    except OSError as error:
        if error.errno in FULL and (not error.filename or Path(error.filename).is_relative_to(folder)):
            raise OSError(error.errno, error.strerror, str(folder)) from None
        raise
