"""Finds JSON objects in a stream that holds other text too."""

import json
import re
from collections.abc import Iterator
from typing import Any

from memshift.node.parsers.numbers import is_plausible

Json = dict[str, Any]

_BRACE = re.compile(r"[{}]")
_OPENING = re.compile(r'\s*\{\s*(?:"|$)')
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_TOKEN = re.compile(rf"{_STRING}|[{{}}]")
_C_NOT_A_NUMBER = re.compile(r"(?<=:)\s*-?(?:nan|inf)\b(?:\(ind\))?", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r'(":\s*-?\d+),(?=\d)')
# memtier_benchmark seeks back over this comma, which it cannot do in a pipe.
_LAST_COMMA = re.compile(r",(?=\s*[}\]])")
_STRAY_LINE = re.compile(r'^[ \t]*[^\s"{}\[\],\d-].*', re.MULTILINE)


class Documents:
    """Splits whole lines into JSON objects and the text between them.

    Only lines with a brace are looked at, which keeps fio's thousand-line documents cheap.
    """

    def __init__(self) -> None:
        self.damaged = 0
        """How many documents were cut off or could not be decoded."""
        self._pieces: list[str] = []
        self._depth = 0
        self._margin = 0

    @property
    def buffered(self) -> int:
        """Return the length of the document that has not ended yet."""
        return sum(map(len, self._pieces))

    def read(self, lines: str) -> Iterator[Json | str]:
        """Yield each document that `lines` completes, and the text outside documents, in order."""
        taken = position = 0
        while brace := _BRACE.search(lines, position):
            start = max(lines.rfind("\n", position, brace.start()) + 1, position)
            position = lines.index("\n", brace.start())
            line = lines[start:position]
            if self._depth and line.strip() == "{" and line.index("{") <= self._margin:
                # Tools indent nested objects, so a new document has begun inside an unfinished one.
                self.damaged += 1
                self._pieces, self._depth, taken = [], 0, start
            if not self._depth:
                if not _OPENING.match(line):
                    continue
                yield lines[taken:start]
                taken, self._margin = start, line.index("{")
            if (length := self._closes_after(line)) is not None:
                position = start + length
                text, self._pieces = "".join(self._pieces) + lines[taken:position], []
                taken = position
                if (document := decode(text)) is None:
                    self.damaged += 1
                else:
                    yield document
        if self._depth:
            self._pieces.append(lines[taken:])
        else:
            yield lines[taken:]

    def close(self) -> str:
        """End the stream, and return the text of a document that was cut off."""
        unfinished = "".join(self._pieces)
        self.damaged += bool(self._depth)
        self._pieces, self._depth = [], 0
        return unfinished

    def _closes_after(self, line: str) -> int | None:
        for token in _TOKEN.finditer(line):
            if token[0] == "{":
                self._depth += 1
            elif token[0] == "}":
                self._depth -= 1
                if not self._depth:
                    return token.end()
        return None


def salvage(unfinished: str) -> Json:
    """Return the members of a cut-off document, up to its last comma or closing bracket."""
    open_brackets: list[str] = []
    end, depth = 0, 0
    for token in re.finditer(rf'{_STRING}|"|[{{}}\[\]]|,(?=\s|")', unfinished):
        if token[0] == '"':
            break
        if token[0] in "{[":
            open_brackets.append("}" if token[0] == "{" else "]")
        elif token[0] == ",":
            end, depth = token.start(), len(open_brackets)
        elif token[0] in "}]" and open_brackets:
            open_brackets.pop()
            end, depth = token.end(), len(open_brackets)
    return decode(unfinished[:end] + "".join(reversed(open_brackets[:depth]))) or {}


def member(document: Json, key: str) -> Json:
    """Return the object under `key`, or an empty one."""
    value = document.get(key)
    return value if isinstance(value, dict) else {}


def number_in(document: Json, key: str) -> float | None:
    """Return the count, rate or time under `key`, or None unless it is a finite number of 0 or more."""
    value = document.get(key)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if is_plausible(value) else None


def decode(text: str) -> Json | None:
    """Return the object that `text` holds, or None if it is damaged."""
    for attempt in (str, _repair):
        try:
            document = json.loads(attempt(text), strict=False)
        except (ValueError, RecursionError):
            continue
        return document if isinstance(document, dict) else None
    return None


def _repair(text: str) -> str:
    """Undo what printf, a merged standard error and a web page do to JSON."""
    text = _C_NOT_A_NUMBER.sub("null", _STRAY_LINE.sub("", text.replace("\u00a0", " ")))
    return _DECIMAL_COMMA.sub(r"\1.", _LAST_COMMA.sub("", text))
