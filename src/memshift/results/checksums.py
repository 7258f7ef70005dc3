"""Writes and checks the SHA256SUMS of a trial or an archive, in the form that `sha256sum -c` reads."""

import hashlib
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from memshift.files import flush, write_whole
from memshift.spec.digest import file_digest

CHECKSUMS = "SHA256SUMS"
RECORD = "trial.json"
_LINE = re.compile(r"^([0-9a-f]+)  (.+)\n", re.MULTILINE)


def format_list(sums: Mapping[str, str]) -> str:
    return "".join(f"{checksum}  {name}\n" for name, checksum in sums.items())


def parse_list(text: str) -> dict[str, str]:
    return {name: checksum for checksum, name in _LINE.findall(text)}


def write_checksums(trial: Path) -> None:
    """List a trial's files, and flush them to the disk. Links that a node left are not followed."""
    paths = [path for path in sorted(trial.rglob("*")) if not path.is_symlink()]
    names = [str(path.relative_to(trial)) for path in paths if path.is_file() and path != trial / CHECKSUMS]
    # The record comes last, so that a list that is cut short lacks it.
    ordered = sorted(filter(str.isprintable, names), key=lambda name: name == RECORD)
    write_whole(trial / CHECKSUMS, format_list({name: file_digest(trial / name) for name in ordered}))
    for path in (*paths, trial):
        if path.is_file() or path.is_dir():
            flush(path)


def forget(trial: Path, unwanted: Collection[str]) -> None:
    """Take files off the list, so that they can be deleted."""
    if sums := listed(trial):
        write_whole(
            trial / CHECKSUMS, format_list({name: sums[name] for name in sums if name not in unwanted})
        )


def listed(trial: Path) -> dict[str, str]:
    """Return each file's checksum, or nothing if the list cannot be read."""
    try:
        return parse_list((trial / CHECKSUMS).read_text("utf-8"))
    except (FileNotFoundError, IsADirectoryError, UnicodeError):
        return {}


def has_checksums(trial: Path) -> bool:
    """Return whether the trial has a list. memshift 0.1.0 stored its trials without one."""
    return (trial / CHECKSUMS).exists()


def record_matches(trial: Path, content: bytes) -> bool:
    """Check only the trial's record. This is quick, since every command reads that of every trial."""
    last_line = format_list({RECORD: hashlib.sha256(content).hexdigest()}).encode()
    return has_checksums(trial) and (trial / CHECKSUMS).read_bytes().endswith(last_line)


def fault(trial: Path, only: str | None = None) -> str | None:
    """Return what is wrong with a trial's files, or with `only` one of them."""
    sums = listed(trial)
    if RECORD not in sums or any(name.startswith("/") or ".." in name.split("/") for name in sums):
        return f"{CHECKSUMS} is missing, cut short or altered"
    for name in sums.keys() & {only} if only else sums:
        if not (trial / name).is_file():
            return f"{name} is missing"
        if file_digest(trial / name) != sums[name]:
            return f"{name} is cut short or altered"
    return None
