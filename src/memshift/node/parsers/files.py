"""Reads a stored log a piece at a time, and recognises one that is another tool's."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from memshift.errors import BadInput
from memshift.node.parsers import parser_for, tools
from memshift.node.parsers.base import Report, undecorated, without_time_stamps

CHUNK = 1 << 18
# A line or a JSON document has to be held whole, and decoding it takes some ten times its size.
MAX_BUFFERED = 32 << 20


def read_reports(tool: str, file: BinaryIO, name: str) -> Iterator[Report]:
    """Yield each report in `file` once it has ended, or raise if there is none. `name` is for errors."""
    parser = parser_for(tool, from_start=False)
    sample: list[str] = []
    found = False
    for chunk in _chunks(file, name):
        sample[3:] = [chunk]  # the start and the end are enough to tell whose output it is
        parser.feed(chunk)
        if parser.buffered > MAX_BUFFERED:
            limit = MAX_BUFFERED >> 20
            raise BadInput(f"{name} has a line or a JSON document beyond the limit of {limit} MiB")
        for report in parser.take_ended():
            found = True
            yield report
    parser.close()
    reports = parser.reports()
    if not reports and not found:
        raise BadInput(_why_not(tool, undecorated("".join(sample)), name))
    if parser.unread_tail and reports and not reports[-1].complete:
        tail = parser.unread_tail[-60:]
        reports[-1].note(f"the last line has no newline and may be cut short, so it was not read: {tail!r}")
    yield from reports


def looks_like(text: str) -> list[str]:
    """Return the tools whose output `text` resembles."""
    lines = "\n".join(map(str.strip, without_time_stamps(text.replace("\r", "\n")).split("\n")))
    return [tool for tool in tools() if re.search(parser_for(tool).signature, lines, re.MULTILINE)]


def _why_not(tool: str, text: str, name: str) -> str:
    if not text.strip():
        return f"{name} is empty"
    resembles = looks_like(text)
    if tool in resembles:
        return f"{name} looks like {tool} output, but is too damaged or cut too short to read"
    if resembles:
        other = resembles[0]
        return f"{name} is not {tool} output; it looks like {other}: try `memshift parse {other}`"
    if re.search(r"^[ \t]*\d;fio-\d", text, re.MULTILINE):
        return f"{name} is in fio's terse format, which is not read; run fio with --output-format=json"
    return f"{name} does not look like the output of {tool}, or of any other tool that memshift reads"


def _chunks(file: BinaryIO, name: str) -> Iterator[str]:
    buffered = io.BufferedReader(file)  # type: ignore[type-var]
    unpacked = gzip.GzipFile(fileobj=buffered) if buffered.peek(2).startswith(b"\x1f\x8b") else buffered
    try:
        with io.TextIOWrapper(unpacked, encoding="utf-8", errors="replace") as text:
            while chunk := text.read(CHUNK):
                yield chunk
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BadInput(f"{name} is a damaged gzip file: {error}") from error
