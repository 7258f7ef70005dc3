"""The folders in which `try`, `bisect` and `nightly` keep their state."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memshift.errors import BadInput, CannotRun
from memshift.locks import LOCK, exclusive


@contextmanager
def claimed(folder: Path, *marks: str) -> Iterator[None]:
    """Lock the folder against other commands. It must be new or empty, or hold one of the `marks`."""
    if folder.is_file():
        raise BadInput(f"{folder} is a file: choose a new or empty folder")
    if (found := sorted(folder.glob("[!.]*"))) and not any((folder / mark).exists() for mark in marks):
        raise BadInput(
            f"{folder} holds something else, such as {found[0].name}: choose a new or empty folder"
        )
    folder.mkdir(parents=True, exist_ok=True)
    with exclusive(folder / LOCK, CannotRun(f"another memshift is using {folder}; nothing was changed")):
        yield
