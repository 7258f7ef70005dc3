"""Reads a patch file, a folder of them, or a series of mails."""

import email
import email.policy
import json
import re
from pathlib import Path

from memshift.errors import BadInput, naming
from memshift.files import read_bounded
from memshift.spec.kernel import MAX_PATCH_BYTES

# A line of a commit's message may begin with "From " too, but has no date.
_NEXT_MAIL = re.compile(rb"^From \S+ +\w{3} \w{3} +\d+ \d\d:\d\d(?::\d\d)? .*\d{4}.*\n", re.MULTILINE)
_HEADER = re.compile(
    rb"(?:From|Return-Path|Received|Delivered-To|Subject|Date|MIME-Version): ", re.IGNORECASE
)
_DIFF = re.compile(rb"^(?:diff --git |--- \S.*\n\+\+\+ \S)", re.MULTILINE)
_PART = re.compile(r"\[[^]]*?(\d+)/(\d+)[^]]*\]")


def read_patches(path: Path) -> list[bytes]:
    """Return the diffs in the order in which they apply."""
    files = sorted(path.glob("*.patch")) if path.is_dir() else [path]
    patches = [patch for file in files for patch in _split(file, _read(file))]
    if not patches:
        raise BadInput(f"{path} is no kernel tree, and holds no patch in unified format")
    return patches


def _read(file: Path) -> bytes:
    """Return a patch in UTF-8 with Unix line ends. Other bytes stay, since they must match the source."""
    with naming(file):
        raw = read_bounded(file, MAX_PATCH_BYTES)
        text = raw.decode(json.detect_encoding(raw), "surrogateescape")
    return text.replace("\r\n", "\n").lstrip("\n").encode(errors="surrogateescape")


def _split(file: Path, text: bytes) -> list[bytes]:
    if not _NEXT_MAIL.match(text) and not _HEADER.match(text):
        return [_ended(text)] if _DIFF.search(text) else []
    mails = [_mail(part) for part in _NEXT_MAIL.split(text) if part.strip()]
    # A reply may hold a diff of its own, which is no part of the series.
    mails = [(subject, body) for subject, body in mails if _DIFF.search(body) and not _is_aside(subject)]
    parts = [_PART.search(subject) for subject, _ in mails]
    if len(mails) < 2 or not all(parts):
        return [body for _, body in mails]
    numbers, total = [int(part[1]) for part in parts if part], max(int(part[2]) for part in parts if part)
    if sorted(numbers) != list(range(1, total + 1)):
        found = ", ".join(map(str, sorted(numbers)))
        raise BadInput(f"{file} should hold each of a series' {total} patches once, but has {found}")
    return [body for _, (_, body) in sorted(zip(numbers, mails, strict=True))]


def _is_aside(subject: str) -> bool:
    part = _PART.search(subject)
    return subject.casefold().startswith("re:") or (part is not None and int(part[1]) == 0)


def _mail(text: bytes) -> tuple[str, bytes]:
    message = email.message_from_bytes(text, policy=email.policy.default)
    bodies = [part.get_payload(decode=True) for part in message.walk()]
    body = b"\n".join(each for each in bodies if isinstance(each, bytes))
    return str(message["Subject"] or ""), _ended(body.replace(b"\r\n", b"\n"))


def _ended(text: bytes) -> bytes:
    return text if text.endswith(b"\n") else text + b"\n"
