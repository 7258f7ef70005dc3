"""The build cache. An entry appears whole or not at all, and two commands never build the same one.

Whoever builds, checks or removes an entry has its lock. Whoever has used one holds it until the process
ends, and no other command takes it away before then.
"""

import fcntl
import logging
import os
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from memshift.errors import CannotRun
from memshift.images import disk_space, in_use, manifests
from memshift.images.commands import Shell, as_root

log = logging.getLogger(__name__)

# The seconds after which a build is worth a line of progress.
NOTICEABLE = 2.0

# These never change once they are built, so any change is damage.
IMMUTABLE = {
    "agent": "the agent's code",
    "base": "a minimal Debian",
    "data": "tenants' data",
    "debs": "kernel packages",
    "disks": "data disks",
    "downloads": "fetched programs",
    "images": "guest images",
    "kernels": "kernels for guests",
    "bundles": "archives for lab nodes",
    "programs": "the node's programs",
    "roots": "workloads' own roots",
    "snapshots": "booted guests",
    "stub-libraries": "empty libraries for emulated guests",
    "sources": "kernel sources",
    "tools": "workloads' tools",
}
# A check takes less than this, so only a build is worth a word.
QUIET_WAIT = 5.0

# These take a second or two to build.
QUICK = ("agent", "programs", "stub-libraries")

_watchers: list[set[Path]] = []
_only_quick = ContextVar("only_quick", default=False)


class NotBuilt(CannotRun):
    """An entry is missing within `only_quick_builds`."""


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "memshift"
    return Path(os.environ.get("MEMSHIFT_CACHE") or default).absolute()


def entry_path(kind: str, key: str) -> Path:
    return cache_folder() / kind / key[:20]


def is_entry(path: Path) -> bool:
    """By its name and its lock file, so that nothing else in the cache's folder is ever taken for one."""
    return bool(re.fullmatch("[0-9a-f]{20}", path.name)) and path.with_suffix(".lock").exists()


@contextmanager
def locked(entry: Path, what: str, as_use: bool = True) -> Iterator[None]:
    """The lock file's time tells when the entry was last used."""
    entry.parent.mkdir(parents=True, exist_ok=True)
    with entry.with_suffix(".lock").open("w" if as_use else "a") as lock:
        deadline = time.monotonic() + QUIET_WAIT
        while not _take(lock.fileno()):
            if time.monotonic() > deadline:
                log.info("Waiting for another command to build %s", what)
                fcntl.flock(lock, fcntl.LOCK_EX)
            time.sleep(0.02)
        yield


@contextmanager
def locked_if_free(entry: Path) -> Iterator[bool]:
    """Does not wait, and does not count as a use."""
    with entry.with_suffix(".lock").open("a") as lock:
        yield _take(lock.fileno())


def _take(lock: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def cached(
    kind: str,
    key: str,
    what: str,
    build: Callable[[Path, Shell], None],
    mend: Callable[[Path, list[str]], None] | None = None,
) -> Path:
    """The folder for this key, which `build` fills if it is missing or damaged. Its log is kept beside it.

    `mend` may first restore the damaged files, where a new build would give other bytes.
    """
    entry = entry_path(kind, key)
    if _only_quick.get() and kind not in QUICK and not entry.exists():
        raise NotBuilt(f"{what} is not built yet")
    with disk_space.writing_in(cache_folder()), locked(entry, what):
        if entry.exists() and kind in IMMUTABLE and (names := manifests.damaged(entry)):
            _repair(entry, names, what, mend)
        if not entry.exists():
            _build(entry, what, build)
        in_use.hold(entry)
    note_use(entry)
    return entry


def note_use(entry: Path) -> None:
    for entries in _watchers:
        entries.add(entry)


@contextmanager
def only_quick_builds() -> Iterator[None]:
    """For a command that asks what a run would use, and must not take minutes over it."""
    token = _only_quick.set(True)
    try:
        yield
    finally:
        _only_quick.reset(token)


@contextmanager
def noting_entries() -> Iterator[set[Path]]:
    """Gathers the entries that are used within it."""
    _watchers.append(entries := set[Path]())
    try:
        yield entries
    finally:
        _watchers[:] = [other for other in _watchers if other is not entries]


def _build(entry: Path, what: str, build: Callable[[Path, Shell], None]) -> None:
    notice = threading.Timer(NOTICEABLE, log.info, ("Building %s", what))
    notice.start()
    partial = entry.with_suffix(".partial")
    remove_tree(partial)
    shell = Shell(entry.with_suffix(".log"), what)
    partial.mkdir()
    try:
        build(partial, shell)
        if entry.parent.name in IMMUTABLE:
            manifests.write_manifest(partial)
        partial.rename(entry)
    finally:
        notice.cancel()
        remove_tree(partial)


def _repair(entry: Path, names: list[str], what: str, mend: Callable[[Path, list[str]], None] | None) -> None:
    """Leaves the entry as it was built, or else removes it."""
    log.warning("The cache's copy of %s is damaged: %s", what, entry / names[0])
    # Another command would go on with other bytes under its trials' old ids.
    if in_use.held_by_another(entry):
        raise CannotRun(f"another memshift is using the damaged {entry}: stop it, and run this command again")
    if mend and manifests.MANIFEST not in names:
        with suppress(CannotRun):
            mend(entry, names)
        if not manifests.damaged(entry):
            log.info("Restored it exactly")
            return
    discard(entry)


def forget(kind: str, key: str) -> None:
    entry = entry_path(kind, key)
    with locked(entry, "what is to be forgotten"):
        # A snapshot that is made again gives the same trials.
        if kind != "snapshots" and in_use.held_by_another(entry):
            raise CannotRun(f"another memshift is using {entry}: try again when it has ended")
        discard(entry)


def keep_latest(kind: str, count: int) -> None:
    """Forget all entries of a kind but those that were built or touched last, or that are in use."""
    ages: dict[Path, float] = {}
    for entry in (cache_folder() / kind).iterdir():
        with suppress(FileNotFoundError):  # another command has just removed it
            ages |= {entry: entry.stat().st_mtime} if is_entry(entry) else {}
    for entry in sorted(ages, key=ages.__getitem__, reverse=True)[count:]:
        with locked_if_free(entry) as free:
            if free and not in_use.held_by_another(entry):
                discard(entry)


def discard(entry: Path, only_leftovers: bool = False) -> None:
    """Under the entry's lock. It goes in one step, so a kill leaves no half of it."""
    partial = entry.with_suffix(".partial")
    remove_tree(partial)
    if entry.is_dir() and not only_leftovers:
        remove_tree(entry.rename(partial))
    elif not only_leftovers:
        entry.unlink(missing_ok=True)


def remove_tree(folder: Path) -> None:
    """Writes no log, since it must work on a full disk."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # a half-built root holds files of other users
        removal = as_root("rm", "-rf", "--one-file-system", folder)
        done = subprocess.run(removal, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode:
            raise CannotRun(f"{folder} cannot be removed: {done.stderr.strip()[:600]}")
