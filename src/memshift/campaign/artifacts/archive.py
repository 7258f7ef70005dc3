"""Writes and reads a ZIP file of plain files and folders with checksums. An archive may come from anyone.

ZIP states every size in its index, so an archive can be refused before a byte of it is unpacked.
"""

import hashlib
import io
import os
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from memshift.errors import BadInput, CannotRun
from memshift.results.checksums import CHECKSUMS, format_list, parse_list

DEFAULT_LIMIT = 4 << 30
# Each entry takes a block of the disk, and the index may take this part of the limit: some 80,000 files.
BLOCK, INDEX_SHARE = 4096, 512
CHUNK = 1 << 20
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError)


def is_safe(name: str) -> bool:
    parts = name.split("/")
    plain = name.isprintable() and "\\" not in name and len(parts) <= 64 and len(name.encode()) <= 1024
    return plain and all(part not in ("", ".", "..") and len(part.encode()) <= 255 for part in parts)


def pack(members: Mapping[str, Path], archive: Path) -> None:
    """Write an archive whose bytes depend only on the files. A folder's content must be listed separately."""
    for name in members:
        if not is_safe(name):
            raise BadInput(f"{members[name]} has a name that an archive cannot hold: rename it")
    sums = {}
    with zipfile.ZipFile(archive, "w") as packed:
        for name, path in sorted(members.items()):
            if path.is_dir():
                packed.writestr(_entry(f"{name}/", stat.S_IFDIR | 0o755), b"")
                continue
            entry = _entry(name, stat.S_IFREG | _mode(path.stat().st_mode))
            entry.file_size = path.stat().st_size  # which tells zipfile when to use 64-bit sizes
            with path.open("rb") as source, packed.open(entry, "w") as target:
                sums[name] = _copy(source, target)
        packed.writestr(_entry(CHECKSUMS, stat.S_IFREG | 0o644), format_list(sums))


def min_limit(archive: Path) -> int:
    """Return the lowest size limit under which an archive of ours is accepted."""
    with zipfile.ZipFile(archive) as packed:
        return max(_disk_bytes(packed), (archive.stat().st_size - packed.start_dir) * INDEX_SHARE)


class Archive:
    """An archive whose index has passed every check. Its content is checked as it is unpacked."""

    def __init__(self, path: Path, packed: zipfile.ZipFile, limit: int) -> None:
        self.path = path
        self._packed = packed
        self.size = _disk_bytes(packed)
        if self.size > limit:
            raise _too_large(path, f"unpacks to {self.size:,} bytes", limit)
        self._files = self._plain_files()
        if CHECKSUMS not in self._files:
            raise BadInput(f"{path} was not written by `memshift export`: it has no {CHECKSUMS}")
        if self._files[CHECKSUMS].file_size > 2 * _index_limit(limit):
            raise BadInput(f"{path}: its {CHECKSUMS} is too long for the files that it holds")
        content, self.sums = io.BytesIO(), dict[str, str]()
        self._extract(CHECKSUMS, content)
        self.checksums = content.getvalue()
        self.sums = parse_list(self.checksums.decode())
        if unmatched := (self.sums.keys() ^ self._files.keys()) - {CHECKSUMS}:
            fault = "is missing" if min(unmatched) in self.sums else "has no checksum"
            raise BadInput(f"{path} is damaged, or was changed: {min(unmatched)!r} {fault}")

    def is_whole(self) -> bool:
        """Return whether every file matches its checksum."""
        with Path(os.devnull).open("wb") as nowhere:
            return all(self._extract(name, nowhere) for name in self.sums)

    def unpack(self, folder: Path) -> None:
        """Unpack into a new folder, which can hold no link for a name to lead through."""
        if self.size > shutil.disk_usage(folder.parent).free:
            raise CannotRun(f"{self.path} unpacks to {self.size:,} bytes, more than {folder.parent} has free")
        folder.mkdir()
        for entry in self._packed.infolist():
            target = folder / entry.filename
            (target if entry.is_dir() else target.parent).mkdir(parents=True, exist_ok=True)
            if entry.is_dir():
                continue
            with target.open("xb") as file:
                if not self._extract(entry.filename, file):
                    fault = f"{entry.filename!r} fails its checksum"
                    raise BadInput(f"{self.path} is damaged, or was changed: {fault}")
            target.chmod(_mode(entry.external_attr >> 16))

    def _extract(self, name: str, target: IO[bytes]) -> bool:
        """Copy a file in chunks, which bounds its size, and return whether its checksum matches."""
        with self._packed.open(name) as source:
            return _copy(source, target) == self.sums.get(name) or name == CHECKSUMS

    def _plain_files(self) -> dict[str, zipfile.ZipInfo]:
        files: dict[str, zipfile.ZipInfo] = {}
        folders = set()
        for entry in self._packed.infolist():
            name = entry.orig_filename.removesuffix("/")
            if fault := _fault(entry, name) or (name in files and "is there twice"):
                raise BadInput(f"{self.path} is refused: {name[:200]!r} {fault}")
            if entry.is_dir():
                folders.add(name)
            else:
                files[name] = entry
            while (name := name.rpartition("/")[0]) and name not in folders:
                folders.add(name)
        if both := folders & files.keys():
            raise BadInput(f"{self.path} is refused: {min(both)!r} is both a file and a folder")
        return files


@contextmanager
def open_archive(path: Path, limit: int = DEFAULT_LIMIT) -> Iterator[Archive]:
    if not path.is_file():
        advice = f": make one with `memshift export {path}`" if path.is_dir() else ""
        raise BadInput(f"{path} is not an archive{advice}")
    try:
        with _ShortReads(path, limit) as file, zipfile.ZipFile(file) as packed:
            yield Archive(path, packed, limit)
    except _DAMAGE as error:
        raise BadInput(f"{path} is not a whole archive from `memshift export`: {error}") from None


class _ShortReads(io.BufferedReader):
    """Refuses a huge index. zipfile takes it in one read, and would spend minutes on millions of entries."""

    def __init__(self, path: Path, limit: int) -> None:
        super().__init__(io.FileIO(path))
        self._path, self._limit = path, limit

    def read(self, size: int | None = -1, /) -> bytes:
        if (size or 0) > _index_limit(self._limit):
            raise _too_large(self._path, "holds too many files", self._limit)
        return super().read(size)


def _index_limit(limit: int) -> int:
    return max(limit // INDEX_SHARE, 2 * CHUNK)


def _fault(entry: zipfile.ZipInfo, name: str) -> str | None:
    if not is_safe(name):
        return "is not a plain path within the archive's folder"
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        return "is a link or a device"
    # zipfile bounds what deflate yields at a time, but not what the other methods do.
    if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is encrypted, or compressed with another method than deflate"
    return "lies outside the file" if entry.header_offset < 0 else None


def _too_large(path: Path, what: str, limit: int) -> BadInput:
    return BadInput(
        f"{path} {what}, beyond the limit of {limit:,} bytes. If you expect that, raise --max-size"
    )


def _disk_bytes(packed: zipfile.ZipFile) -> int:
    """Return the disk space that the files and all their folders would take."""
    names = (entry.filename for entry in packed.infolist())
    folders = sum(folder.count("/") + 1 for folder in {name.rpartition("/")[0] for name in names})
    return sum(max(entry.file_size, BLOCK) for entry in packed.infolist()) + folders * BLOCK


def _entry(name: str, mode: int) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)
    entry.external_attr, entry.compress_type = mode << 16, zipfile.ZIP_DEFLATED
    return entry


def _mode(mode: int) -> int:
    return 0o755 if mode & stat.S_IXUSR else 0o644


def _copy(source: IO[bytes], target: IO[bytes]) -> str:
    checksum = hashlib.sha256()
    while chunk := source.read(CHUNK):
        checksum.update(chunk)
        target.write(chunk)
    return checksum.hexdigest()
