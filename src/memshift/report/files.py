"""Write a report's files whole or not at all."""

import os
from pathlib import Path

from memshift.build.room import FULL
from memshift.errors import BadInput


def write_atomically(path: Path, content: bytes) -> Path:
    if path.exists() and not path.is_file():
        raise BadInput(f"{path}: cannot write it, because it is not a regular file")
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        if error.errno in FULL:  # the machine's fault, and not the command's
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise BadInput(f"{path}: cannot write it: {error.strerror}") from error
    return path
