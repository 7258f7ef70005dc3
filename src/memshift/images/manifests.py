"""A cache entry's record of its own files, by which damage is found.

A file is hashed again only when its status has changed, unless a thorough check is asked for.
"""

import json
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memshift.spec.digest import file_digest, sparse_digest

MANIFEST = ".seal.json"
SPARSE = "sparse "


def write_manifest(entry: Path) -> None:
    contents = {name: _content(entry / name, sparse=name == "data.img") for name in _files(entry)}
    _write(entry, {name: [_stamp(entry / name), content] for name, content in contents.items()})


def damaged(entry: Path, thorough: bool = False) -> list[str]:
    """The files that are missing or altered."""
    try:
        known = json.loads((entry / MANIFEST).read_bytes())
        files = {name: [stamp, content] for name, (stamp, content) in known.items()}
    except (FileNotFoundError, ValueError, TypeError, AttributeError):
        return [MANIFEST]
    names = []
    for name, (stamp, content) in files.items():
        now = _stamp(f"{entry}/{name}")
        if thorough or now != stamp:
            whole = _content(entry / name, sparse=str(content).startswith(SPARSE)) == content
            # Without its stamp, the next quick check finds what only this thorough one could.
            files[name][0] = now if whole else None
            names += [name] * (not whole)
    if files != known:
        with suppress(OSError):  # a full disk only makes the next check slower
            _write(entry, files)
    return names


def outline(entry: Path) -> dict[str, str]:
    """Changes when a file at the entry's top does. Those are the ones that a trial reads."""
    return {file.name: _stamp(file) for file in entry.glob("[!.]*") if file.is_file()}


def _files(entry: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(entry):
        for path in (Path(folder, name) for name in (*folders, *files)):
            if (path.is_symlink() or path.is_file()) and not path.name.startswith(MANIFEST):
                yield str(path.relative_to(entry))


def _stamp(file: Path | str) -> str:
    try:
        status = os.lstat(file)
    except OSError:
        return "missing"
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _content(file: Path, sparse: bool) -> str | None:
    try:
        mode = file.lstat().st_mode
        if stat.S_ISLNK(mode):
            return f"-> {file.readlink()}"
        if not stat.S_ISREG(mode):
            return None
        return SPARSE + sparse_digest(file)[:32] if sparse else file_digest(file)[:32]
    except OSError:
        return None


def _write(entry: Path, files: dict[str, list[str | None]]) -> None:
    draft = entry / f"{MANIFEST}.partial"
    with draft.open("w") as file:
        json.dump(files, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(entry / MANIFEST)
