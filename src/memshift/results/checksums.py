"""A stored trial's SHA256SUMS, in the form that `sha256sum -c` reads."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path

from memshift.files import flush, write_whole
from memshift.spec.digest import file_digest

CHECKSUMS = "SHA256SUMS"
RECORD = "trial.json"
_LINE = re.compile(r"^([0-9a-f]{64})  (.+)\n", re.MULTILINE)


def seal(trial: Path) -> None:
    """Also brings every file to the disk. A node may leave links, which are not followed."""
    paths = [path for path in sorted(trial.rglob("*")) if not path.is_symlink()]
    names = [str(path.relative_to(trial)) for path in paths if path.is_file() and path != trial / CHECKSUMS]
    # The record comes last, so that a list that is cut short lacks it.
    ordered = sorted(filter(str.isprintable, names), key=lambda name: name == RECORD)
    lines = (f"{file_digest(trial / name)}  {name}\n" for name in ordered)
    (trial / CHECKSUMS).write_text("".join(lines), encoding="utf-8")
    for path in (*paths, trial / CHECKSUMS, trial):
        if path.is_file() or path.is_dir():
            flush(path)


def forget(trial: Path, unwanted: Callable[[str], bool]) -> None:
    """Takes files off the list, so that they can be deleted."""
    if is_sealed(trial):
        lines = _LINE.finditer((trial / CHECKSUMS).read_text("utf-8"))
        write_whole(trial / CHECKSUMS, "".join(line[0] for line in lines if not unwanted(line[2])))


def listed(trial: Path) -> dict[str, str]:
    """Each file's checksum. It is empty where the list cannot be read."""
    try:
        return {name: checksum for checksum, name in _LINE.findall((trial / CHECKSUMS).read_text("utf-8"))}
    except (FileNotFoundError, IsADirectoryError, UnicodeError):
        return {}


def is_sealed(trial: Path) -> bool:
    """memshift 0.1.0 stored its trials without checksums."""
    return (trial / CHECKSUMS).exists()


def vouches_for_record(trial: Path, content: bytes) -> bool:
    """A quick `fault`, for the one file that every command reads of every trial."""
    last_line = f"{hashlib.sha256(content).hexdigest()}  {RECORD}\n".encode()
    return is_sealed(trial) and (trial / CHECKSUMS).read_bytes().endswith(last_line)


def fault(trial: Path, only: str | None = None) -> str | None:
    """What is wrong with a sealed trial's files, or with just one of them."""
    sums = listed(trial)
    if RECORD not in sums or any(name.startswith("/") or ".." in name.split("/") for name in sums):
        return f"{CHECKSUMS} is missing, cut short or altered"
    for name in sums.keys() & {only} if only else sums:
        if not (trial / name).is_file():
            return f"{name} is missing"
        if file_digest(trial / name) != sums[name]:
            return f"{name} is cut short or altered"
    return None
