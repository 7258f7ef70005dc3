"""The folder that a search or a history keeps its state in."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memshift.errors import BadInput, CannotRun
from memshift.store.locks import LOCK, exclusive


@contextmanager
def claimed(folder: Path, mark: str) -> Iterator[None]:
    """Holds it against other commands, until this process ends. It must be new, empty, or hold `mark`."""
    if folder.is_file() or (any(folder.glob("[!.]*")) and not (folder / mark).exists()):
        raise BadInput(f"{folder} holds something else: choose a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    with exclusive(folder / LOCK, CannotRun(f"another memshift is using {folder}; nothing was changed")):
        yield
