"""Keeps blocks of zeros on a disk image. mke2fs would leave holes, which a tenant reads for free."""

import hashlib
import mmap
import os
import stat
from pathlib import Path

from memshift.spec.units import PAGE

# It stands at the start of each such block while mke2fs runs.
MARK = hashlib.sha256(b"memshift: a block of zeros").digest()
ZEROS = bytes(PAGE)


def mark_zeros(folder: Path) -> bool:
    """Mark the blocks of zeros in place, so give it a copy. Return whether there were any."""
    files = (file for file in folder.rglob("*") if file.is_file() and not file.is_symlink())
    return sum(map(_mark, files)) > 0


def _mark(file: Path) -> int:
    status = file.stat()
    with file.open("rb") as content:
        blocks = enumerate(iter(lambda: content.read(PAGE), b""))
        zeros = [
            index * PAGE for index, block in blocks if len(block) >= len(MARK) and ZEROS.startswith(block)
        ]
    if zeros:
        file.chmod(status.st_mode | stat.S_IWUSR)
        with file.open("r+b") as content:
            for at in zeros:
                os.pwrite(content.fileno(), MARK, at)
        file.chmod(status.st_mode)
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    return len(zeros)


def clear_marks(image: Path) -> None:
    with image.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        at = 0
        while (at := content.find(MARK, at)) >= 0:
            content[at : at + len(MARK)] = bytes(len(MARK))
