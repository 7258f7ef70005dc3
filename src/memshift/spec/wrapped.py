"""Packs the program that a policy file wraps, so that it travels with each trial."""

import base64
import os
import zlib
from pathlib import Path
from typing import Any

from memshift.spec.contents import code_in
from memshift.spec.units import MIB, format_size

# The files stay in a guest's memory, of which little is spare.
MAX_BYTES = 32 * MIB


def pack(entries: list[Path], command: str = "") -> dict[str, dict[str, Any]]:
    """Return each file by its path on the node. A file that is listed by name is never left out."""
    files: dict[str, Path] = {}
    for entry in entries:
        if not entry.exists():
            raise ValueError(f"there is no file or folder {str(entry)!r}")
        name = entry.resolve().name if entry.is_dir() else entry.name
        for file in _files_in(entry, entries, command) if entry.is_dir() else filter(Path.is_file, [entry]):
            place = str(name / file.relative_to(entry))
            if files.setdefault(place, file) != file:
                raise ValueError(f"two of the files are named {place!r}")
    if (size := sum(file.stat().st_size for file in files.values())) > MAX_BYTES:
        raise ValueError(
            f"the files come to {format_size(size)}, beyond the limit of {format_size(MAX_BYTES)}"
        )
    return {place: _packed(file) for place, file in files.items()}


def _files_in(folder: Path, entries: list[Path], command: str) -> list[Path]:
    contents = code_in(folder, [Path(os.path.relpath(entry, folder)) for entry in entries if entry != folder])
    remedy = "List it under `files` as well if the policy needs it."
    contents.require_named(command, f"{folder.resolve().name}/", remedy)
    contents.tell(remedy)
    return [folder / file for file in contents.files]


def _packed(file: Path) -> dict[str, Any]:
    content = base64.b64encode(zlib.compress(file.read_bytes())).decode()
    return {"content": content, "executable": bool(file.stat().st_mode & 0o100)}
