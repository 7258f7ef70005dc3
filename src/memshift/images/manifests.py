"""Keeps a list of each cache entry's files and their hashes, by which damage is found.

A file is hashed again only when its status has changed, unless a thorough check is asked for.
"""

import json
import os
import stat
from contextlib import suppress
from pathlib import Path

from memshift.files import write_json
from memshift.spec.digest import file_digest, sparse_digest

MANIFEST = ".seal.json"
SPARSE = "sparse "


def write_manifest(entry: Path) -> None:
    names = [name for name in files_under(entry) if name != MANIFEST]
    contents = {name: _content(entry / name, sparse=name == "data.img") for name in names}
    write_json(entry / MANIFEST, {name: [_stamp(entry / name), contents[name]] for name in contents})


def damaged(entry: Path, thorough: bool = False) -> list[str]:
    """Return the files that are missing or altered."""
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
            if not whole:
                names.append(name)
    if files != known:
        with suppress(OSError):  # a full disk only makes the next check slower
            write_json(entry / MANIFEST, files)
    return names


def outline(entry: Path) -> dict[str, str]:
    """Return the status of the files at the entry's top, which are those that a trial reads."""
    return {file.name: _stamp(file) for file in entry.glob("[!.]*") if file.is_file()}


def files_under(folder: Path) -> list[str]:
    """Return the relative paths of all files and links in a folder."""
    paths = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return sorted(str(path.relative_to(folder)) for path in paths)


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
