"""Content hashes, which name cache entries and trials."""

import errno
import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

ZEROS = bytes(1 << 16)


def digest(*parts: object) -> str:
    """A hash of JSON-like values, in which a path stands for what the file or folder holds."""
    return hashlib.sha256(json.dumps(parts, default=_content).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sparse_digest(path: Path) -> str:
    """Quick for a disk that is mostly empty. It passes over zeros, whether or not they are stored."""
    with path.open("rb", buffering=0) as file:
        size, offset = os.fstat(file.fileno()).st_size, 0
        found = hashlib.sha256(b"%d\n" % size)
        while offset < size:
            try:
                offset = file.seek(offset, os.SEEK_DATA) // len(ZEROS) * len(ZEROS)
            except OSError as error:
                if error.errno == errno.ENXIO:  # only a hole is left
                    break
                raise
            block = os.pread(file.fileno(), len(ZEROS), offset)
            if not ZEROS.startswith(block):
                found.update(b"%d\n" % offset + block)
            offset += len(ZEROS)
    return found.hexdigest()


def files_in(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """In order, and through links, as when an image is built. A link to a folder above would never end."""
    if folder.resolve() not in above:
        for path in sorted(folder.iterdir()):
            if path.is_file():
                yield path
            elif path.is_dir() and path.name != "__pycache__":
                yield from files_in(path, above | {folder.resolve()})


def _content(path: object) -> object:
    if not isinstance(path, Path):
        raise TypeError(f"cannot hash {path!r}")
    if not path.is_dir():
        return file_digest(path)
    return {str(file.relative_to(path)): file_digest(file) for file in files_in(path)}
