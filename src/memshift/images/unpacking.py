"""Decompresses users' tar archives within limits. The size is checked as it grows, since none is stated."""

import bz2
import gzip
import lzma
import os
import subprocess
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from memshift.errors import BadInput
from memshift.images.commands import dies_with_parent
from memshift.spec.units import MIB, format_size

MAX_BYTES = 64 << 30
MAX_FILES = 2_000_000
# Source code shrinks to a tenth. Past its first SLACK bytes, an archive may not have shrunk to a hundredth.
MAX_RATIO, SLACK = 100, 256 * MIB

_READERS: dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}
_READERS |= {b"BZh%d" % level: bz2.open for level in range(1, 10)}
_ZSTD = b"\x28\xb5\x2f\xfd"


class TooLarge(BadInput):
    pass


class NotWhole(BadInput):
    def __init__(self, name: object, cause: object) -> None:
        super().__init__(f"{name} is not a whole tar archive: {cause}")
        self.cause = cause


def plain_tar(archive: Path, target: Path, name: object) -> Path:
    """Check an archive. Return it if it is not compressed, or else decompress it to `target`."""
    with archive.open("rb", buffering=0) as packed, _decompressed(packed, name) as plain:
        if plain is not None:
            with target.open("wb") as file:
                _copy(packed, plain, file, name)
    found = archive if plain is None else target
    try:
        with tarfile.open(found, "r:") as listed:
            size = 0
            for count, member in enumerate(listed, 1):
                # A sparse file's size is far more than it takes in the archive.
                require_size(size := size + member.size, name)
                if count > MAX_FILES:
                    raise TooLarge(f"{name} holds more files than the limit of {MAX_FILES:,}")
    except tarfile.TarError as error:
        raise NotWhole(name, error) from None
    return found


def require_size(size: int, name: object) -> None:
    if size > MAX_BYTES:
        raise TooLarge(f"{name} unpacks to more than the limit of {format_size(MAX_BYTES)}")


def _copy(packed: Any, plain: Any, file: Any, name: object) -> None:
    size, zeros = 0, bytes(MIB)
    while chunk := _read(plain, name):
        require_size(size := size + len(chunk), name)
        if size > SLACK + MAX_RATIO * packed.tell():
            raise TooLarge(
                f"{name} unpacks to more than the limit of {MAX_RATIO} times its size. "
                "If you expect that, unpack it yourself, and give the folder"
            )
        file.seek(MIB, os.SEEK_CUR) if chunk == zeros else file.write(chunk)
    file.truncate()


def _read(plain: Any, name: object) -> bytes:
    try:
        return bytes(plain.read(MIB))
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise NotWhole(name, error) from None


@contextmanager
def _decompressed(packed: Any, name: object) -> Iterator[Any]:
    """Yield a stream of the decompressed content, or None if the file is not compressed."""
    start = os.pread(packed.fileno(), 8, 0)
    if not start.startswith(_ZSTD):
        yield next((reader(packed) for magic, reader in _READERS.items() if start.startswith(magic)), None)
        return
    # It reads through our descriptor, whose position then tells how far it has come.
    with subprocess.Popen(
        dies_with_parent("zstd", "-dc"), stdin=packed, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as zstd:
        yield zstd.stdout
    if zstd.returncode:
        raise NotWhole(name, "zstd cannot read it")
