"""Writes the files that a command makes for its user, and replaces or deletes only those that it wrote.

A record in each folder gives the kind and the hash of every output there. The kind keeps one command from
overwriting another's output. A command that runs for long calls `check` before it starts.
"""

import errno
import hashlib
import itertools
import logging
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from memshift.errors import BadInput
from memshift.files import write_whole
from memshift.locks import try_lock

RECORD = ".memshift-outputs"
SHELF = "superseded"
_DRAFT = ".memshift-draft"
_HEADING = "# memshift replaces a file here only while the file has the hash that is listed for it.\n"
_LINE = re.compile(r"^([0-9a-f]{64}) (\S+) (\S+)$", re.MULTILINE)

# A path is a finished draft on the same file system, which is moved into place. None removes the output.
Content = bytes | str | Path | None
Test = Callable[[Path], bool]

log = logging.getLogger(__name__)


class NotOurs(BadInput):
    """A file is in the way, and memshift cannot prove that it wrote it."""


class _Entry(NamedTuple):
    name: str
    kind: str
    sha256: str


class Output(NamedTuple):
    """One kind of output. Its two tests are for files that no record lists, as earlier releases left them."""

    kind: str
    proved: Test = lambda _: False
    """The file's own content proves that memshift wrote it, and that nobody has edited it."""
    inherited: Test = lambda _: False
    """memshift wrote the file, but an edit would not show. A copy is kept before it is replaced."""

    def check(self, paths: Iterable[Path]) -> None:
        """Raise unless each of these can be written."""
        _refuse([self._objection(path) for path in paths])

    def write(self, files: Mapping[Path, Content]) -> None:
        """Write each file whole. If any one is in the way, nothing changes."""
        contents = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
        # Where nothing is to be written, a user's file of that name is in nobody's way.
        wanted = {path: new for path, new in contents.items() if new is not None or self._claims(path)}
        _refuse([self._objection(path, new) for path, new in wanted.items()])
        for path, new in wanted.items():
            with _explained(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                with try_lock(path.parent):
                    self._put(path, new)

    def publish(self, draft: Path, out: Path, stale: Iterable[Path] = ()) -> None:
        """Write all the files under `draft` to the same places under `out`, and remove the `stale` others."""
        files = (file for file in sorted(draft.rglob("*")) if file.is_file() and file.name != RECORD)
        new: dict[Path, Content] = {out / file.relative_to(draft): file.read_bytes() for file in files}
        self.write(new | {path: None for path in stale if path not in new})

    def owns(self, path: Path) -> bool:
        """Return whether the record lists the file as an output of this kind, and it is unchanged."""
        listed = _listed(path)
        return bool(listed) and _is_plain(path) and _Entry(path.name, self.kind, _hash(path)) in listed

    def listed_under(self, folder: Path) -> list[Path]:
        """Return the outputs of this kind that the records list, at any depth."""
        folders = (record.parent for record in sorted(folder.rglob(RECORD)))
        return [each / entry.name for each in folders for entry in _read(each) if entry.kind == self.kind]

    def _claims(self, path: Path) -> bool:
        if listed := _listed(path):
            return any(entry.kind == self.kind for entry in listed)
        return _is_plain(path) and (self.proved(path) or self.inherited(path))

    def _objection(self, path: Path, new: bytes | Path | None = None) -> str | None:
        with _explained(path):
            above = next(folder for folder in path.absolute().parents if os.path.lexists(folder))
            if not above.is_dir():
                return f"{path}: cannot write it, because {above} is not a folder"
            if not os.access(above, os.W_OK):
                return f"{path}: cannot write it, because {above} is read-only"
            if path.name == RECORD or not _can_write_record(path.parent):
                return f"{path.parent / RECORD} is the name of memshift's record of its outputs"
            if not os.path.lexists(path) or self.owns(path):
                return None
            with try_lock(above):  # another command may be renewing the same output
                return self._in_the_way(path, new) if os.path.lexists(path) else None

    def _in_the_way(self, path: Path, new: bytes | Path | None) -> str | None:
        if self.owns(path):
            return None
        listed = _listed(path)
        if not listed and self._claims(path):
            return None
        if not _is_plain(path) or (path.is_dir() and not listed):
            return f"{path}: cannot write it, because it is not a regular file"
        if listed and listed[0].kind != self.kind:
            return f"{path} is another command's output"
        # Nothing is lost with an empty file, as mktemp makes one, or with one that gets the same content.
        if path.is_file() and (not path.stat().st_size or (new is not None and _hash(new) == _hash(path))):
            return None
        if listed:
            return f"{path} was edited after memshift wrote it"
        return f"{path} exists, and memshift has no record of writing it"

    def _put(self, path: Path, new: bytes | Path | None) -> None:
        entries = _read(path.parent)
        others = [entry for entry in entries if entry.name != path.name]
        ours = [] if new is None else [_Entry(path.name, self.kind, _hash(new))]
        unlisted = others == entries and path.exists()
        differs = unlisted and (new is None or _hash(path) != _hash(new))
        if differs and self.inherited(path) and not self.proved(path):
            log.info("The earlier %s is kept as %s", path.name, shelve(path, path.parent))
        # Both hashes are listed meanwhile, so that a kill at any moment leaves an output that can be renewed.
        _save(path.parent, [*entries, *ours])
        if path.is_dir():
            _remove_folder(path)
        if isinstance(new, bytes):
            write_whole(path, new, _DRAFT)
        elif new:
            new.replace(path)
        else:
            path.unlink(missing_ok=True)
        _save(path.parent, [*others, *ours])


def recorded_names(folder: Path) -> set[str]:
    """Return the names of the folder's outputs of every kind, edited or not."""
    return {entry.name for entry in _read(folder)}


def begins_with(path: Path, *starts: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(max(map(len, starts))).startswith(starts)


def shelve(path: Path, folder: Path) -> Path:
    """Move a file or a folder to a free name in `folder`/superseded."""
    (folder / SHELF).mkdir(exist_ok=True)
    places = (folder / SHELF / f"{path.name}-{number}" for number in itertools.count(1))
    return path.rename(next(place for place in places if not os.path.lexists(place)))


def _refuse(objections: list[str | None]) -> None:
    if found := list(dict.fromkeys(filter(None, objections))):
        them = "it" if len(found) == 1 else "them"
        advice = f"memshift leaves {them} alone: move {them} away, or choose another place for the output"
        raise NotOurs("\n".join([*found, advice]))


def _is_plain(path: Path) -> bool:
    return not path.is_symlink() and (path.is_file() or path.is_dir())


def _hash(content: bytes | Path) -> str:
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    if content.is_dir() and not content.is_symlink():
        # Python leaves its bytecode wherever a module is imported.
        inside = (each for each in sorted(content.iterdir()) if each.name != "__pycache__")
        return _hash(ascii([(each.name, _hash(each)) for each in inside]).encode())
    if not _is_plain(content):
        return "not a plain file"
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _can_write_record(folder: Path) -> bool:
    record = folder / RECORD
    if not os.path.lexists(record):
        return True
    return record.is_file() and record.read_text(errors="replace").startswith(_HEADING)


def _read(folder: Path) -> list[_Entry]:
    record = folder / RECORD
    lines = _LINE.findall(record.read_text(errors="replace")) if record.is_file() else []
    entries = (_Entry(unquote(name, errors="surrogateescape"), kind, sha256) for sha256, kind, name in lines)
    return [entry for entry in entries if "/" not in entry.name and entry.name not in (".", "..")]


def _listed(path: Path) -> list[_Entry]:
    return [entry for entry in _read(path.parent) if entry.name == path.name]


def _save(folder: Path, entries: list[_Entry]) -> None:
    if set(entries) == set(known := _read(folder)) and len(set(known)) == len(known):
        return
    lines = (f"{sha256} {kind} {quote(os.fsencode(name))}\n" for name, kind, sha256 in sorted(set(entries)))
    if entries:
        write_whole(folder / RECORD, "".join([_HEADING, *lines]), _DRAFT)
    else:
        (folder / RECORD).unlink()


def _remove_folder(path: Path) -> None:
    """Rename a folder and then delete it, since a half-deleted one would look edited."""
    gone = path.with_name(".memshift-removed")
    shutil.rmtree(gone, ignore_errors=True)
    shutil.rmtree(path.rename(gone))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):  # the machine's fault, and not the command's
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise BadInput(f"{path}: cannot write it: {error.strerror}") from error
