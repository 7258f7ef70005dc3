"""Packs a campaign's rows into one small file, and opens that again. The tools' raw output is left out."""

import hashlib
import io
import re
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from lzma import LZMAError
from pathlib import Path

import pyarrow.parquet as pq

from memshift.derive.trials import RUN, SAMPLES
from memshift.errors import BadInput
from memshift.results import checksums
from memshift.results.folder import INDEX, checked

SUFFIX = ".tar.xz"
# The record comes last, as in any list of a trial's checksums.
KEPT = (RUN, SAMPLES, "raw/events.jsonl", "raw/timings.jsonl", "raw/job-memory.jsonl", checksums.RECORD)
_MEMBER = re.compile("|".join([re.escape(INDEX), r"trials/\w+/(raw/)?\w[\w.-]*"]))


def pack(index: bytes, trials: Mapping[str, Path]) -> bytes:
    """Return a campaign of these trials' folders. The same trials give the same bytes."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:xz") as archive:
        for name, content in [(INDEX, index), *_files(trials.items())]:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def _files(trials: Iterable[tuple[str, Path]]) -> Iterator[tuple[str, bytes]]:
    for trial, folder in trials:
        files = {name: _content(checked(folder, name)) for name in KEPT if (folder / name).exists()}
        sums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        files[checksums.CHECKSUMS] = checksums.format_list(sums).encode()
        yield from ((f"trials/{trial}/{name}", content) for name, content in files.items())


def _content(file: Path) -> bytes:
    if file.name != SAMPLES:
        return file.read_bytes()
    # Samples that are not compressed one by one compress far better together.
    pq.write_table(pq.read_table(file), plain := io.BytesIO(), compression="none", use_dictionary=False)
    return plain.getvalue()


def unpack(file: Path, folder: Path) -> Path:
    try:
        with tarfile.open(file, "r:xz") as archive:
            for member in archive:
                content = archive.extractfile(member) if member.isfile() else None
                if not content or not _MEMBER.fullmatch(member.name):
                    raise BadInput(f"{file} was not written by memshift: it holds {member.name!r}")
                (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                (folder / member.name).write_bytes(content.read())
    except (tarfile.TarError, LZMAError, EOFError) as error:
        raise BadInput(f"{file} is damaged: {error}") from None
    return folder
