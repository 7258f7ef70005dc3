"""Writing files so that they appear whole, and tables so that names stay text."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from memshift.errors import BadInput

# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
_RISKY_STARTS = tuple("=+-@'\t\r")


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_whole(path: Path, text: str) -> None:
    """For memshift's own state, in a folder that it has claimed. All else goes through `memshift.outputs`."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_text(text, encoding="utf-8")
        flush(partial)
        partial.replace(path)
    except OSError as error:  # a failed write names no file
        with suppress(OSError):
            partial.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None


def json_text(content: object) -> str:
    return json.dumps(content, indent=1, allow_nan=False) + "\n"


def write_json(path: Path, content: object) -> None:
    write_whole(path, json_text(content))


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"{path} cannot be read: {error}") from None
    if not isinstance(content, dict):
        raise BadInput(f"{path} was not written by memshift")
    return content


def csv_text(table: pd.DataFrame) -> str:
    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(_RISKY_STARTS) else cell

    text = {str(name): table[name].map(as_text) for name in table.select_dtypes(exclude="number")}
    return table.assign(**text).to_csv(index=False, float_format="%.15g", lineterminator="\n")
