"""Lists, checks and prunes the cache, also while other commands use it."""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memshift.images import cache, in_use, manifests

KINDS = cache.IMMUTABLE | {
    "checkouts": "kernels' git checkouts",
    "hashes": "lists of kernel trees' files",
    "build-trees": "objects for quick kernel builds",
}
DAY = 86400
FAULT = "it is missing, cut short or altered"


@dataclass(frozen=True)
class Entry:
    path: Path
    bytes: int
    partial_bytes: int  # of a build or a removal that was killed
    used: float
    in_use: bool

    @property
    def kind(self) -> str:
        return self.path.parent.name

    @property
    def name(self) -> str:
        return f"{self.kind}/{self.path.name}"


def paths() -> list[Path]:
    locks = sorted(cache.cache_folder().glob("*/*.lock"))
    named = filter(cache.is_entry, (lock.with_suffix("") for lock in locks))
    return [path for path in named if path.exists() or path.with_suffix(".partial").exists()]


def entries() -> list[Entry]:
    """Return all entries, the least recently used first."""
    found = []
    for path in paths():
        with cache.locked_if_free(path) as free:
            busy = not free or in_use.by_another_command(path)
        size, draft = _disk_bytes(path), _disk_bytes(path.with_suffix(".partial"))
        sizes = (size, draft) if free else (size + draft, 0)
        found.append(Entry(path, *sizes, path.with_suffix(".lock").stat().st_mtime, busy))
    return sorted(found, key=lambda entry: entry.used)


def prune(
    days: float, max_bytes: int | None = None, keep: Collection[str] = (), dry_run: bool = False
) -> Iterator[tuple[Entry, int]]:
    """Remove partial builds, entries unused for `days`, and then the oldest until the rest fits.

    Yield each entry that is touched, with the bytes freed.
    """
    found = entries()
    total = sum(entry.bytes for entry in found)
    for entry in found:
        due = entry.used <= time.time() - days * DAY or (max_bytes is not None and total > max_bytes)
        with cache.locked_if_free(entry.path) as free:
            if not free:
                continue
            unused = entry.path.with_suffix(".lock").stat().st_mtime == entry.used
            goes = due and unused and entry.name not in keep and not in_use.by_another_command(entry.path)
            if goes and not dry_run:
                cache.discard(entry.path)
                entry.path.with_suffix(".log").unlink(missing_ok=True)
            elif not dry_run:
                cache.remove_tree(entry.path.with_suffix(".partial"))
        freed = entry.bytes if goes else 0
        total -= freed
        if goes or entry.partial_bytes:
            yield entry, freed + entry.partial_bytes


def damaged(entry: Path) -> list[str]:
    """Hash all of an entry, and return its damaged files. The next command that needs it repairs it."""
    if entry.parent.name not in cache.IMMUTABLE or not entry.exists():
        return []
    with cache.locked(entry, str(entry), as_use=False):
        return manifests.damaged(entry, thorough=True) if entry.exists() else []


def _disk_bytes(path: Path) -> int:
    blocks = {}
    inside = (f"{folder}/{name}" for folder, folders, files in os.walk(path) for name in (*folders, *files))
    for name in (str(path), *inside):
        with suppress(OSError):  # a build is at work there
            status = os.lstat(name)
            blocks[status.st_ino] = status.st_blocks
    return sum(blocks.values()) * 512
