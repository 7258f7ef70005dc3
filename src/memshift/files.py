"""Writes files atomically, and tables so that a spreadsheet keeps names as text."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memshift.errors import BadInput

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
_RISKY_STARTS = tuple("=+-@'\t\r")


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_whole(path: Path, content: str | bytes, draft_name: str = "") -> None:
    """Replace a file atomically. This is for memshift's own state; a user's outputs go through `outputs`."""
    draft = path.with_name(draft_name or f".{path.name}.partial")
    try:
        draft.unlink(missing_ok=True)  # A killed command may have left it.
        with draft.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
        flush(draft)
        draft.replace(path)
    except OSError as error:  # The error of a failed write names no file.
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def json_text(content: object) -> str:
    return json.dumps(content, indent=1, allow_nan=False) + "\n"


def write_json(path: Path, content: object) -> None:
    write_whole(path, json_text(content))


def read_bounded(path: Path, max_bytes: int, advice: str = "") -> bytes:
    """Read a user's file, unless it is too large. The caller adds the file's name to the error."""
    try:
        with path.open("rb") as file:  # A pipe states no size, so the read has a limit too.
            if path.stat().st_size <= max_bytes and len(content := file.read(max_bytes + 1)) <= max_bytes:
                return content
    except OSError as error:
        raise BadInput(f"cannot read it: {error.strerror}") from None
    raise BadInput(f"the file is larger than the limit of {max_bytes >> 20} MiB{advice}")


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"{path} cannot be read: {error}") from None
    if not isinstance(content, dict):
        raise BadInput(f"{path} was not written by memshift")
    return content


def csv_text(table: "pd.DataFrame") -> str:
    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(_RISKY_STARTS) else cell

    text = {str(name): table[name].map(as_text) for name in table.select_dtypes(exclude="number")}
    return table.assign(**text).to_csv(index=False, float_format="%.15g", lineterminator="\n")
