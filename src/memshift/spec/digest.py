"""Content hashes, which name cache entries and trials."""

import errno
import hashlib
import json
import os
from pathlib import Path

from memshift.spec.contents import Contents, data_in

ZEROS = bytes(1 << 16)


def digest(*parts: object) -> str:
    """Hash JSON-like values, in which a path stands for the content of its file or folder."""
    return hashlib.sha256(json.dumps(parts, default=_content).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sparse_digest(path: Path) -> str:
    """Hash a disk image that is mostly empty. Blocks of zeros are skipped, whether stored or not."""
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


def _hashes(contents: Contents) -> dict[str, str]:
    return {str(file): file_digest(contents.folder / file) for file in contents.files}


def _content(part: object) -> object:
    if isinstance(part, Contents):
        return _hashes(part)
    if not isinstance(part, Path):
        raise TypeError(f"cannot hash {part!r}")
    return _hashes(data_in(part)) if part.is_dir() else file_digest(part)
