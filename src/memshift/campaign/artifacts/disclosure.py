"""Lists the author's own files that an archive would publish."""

import base64
import logging
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any

from memshift.campaign.artifacts.sources import SOURCES, source_file
from memshift.logins import without_logins
from memshift.records import Index
from memshift.results.folder import INDEX
from memshift.spec import catalogue
from memshift.spec.catalogue import Kind
from memshift.spec.contents import why_private
from memshift.spec.digest import file_digest

# A larger file is data, and is not searched for logins.
MAX_SEARCHED = 1 << 20

log = logging.getLogger(__name__)


def drop_private_files(index: Index) -> None:
    """Drop the private files that an earlier release packed with a policy, unless it names them."""
    for name, params in _mechanisms(index, "command"):
        files = params["files"]
        for place in [PurePath(place) for place in files]:
            why = next(filter(None, map(why_private, place.parts[1:])), None)
            if why and files.get(place.name) != files[str(place)]:
                log.warning(f"Left out {place} of the policy {name!r} ({why})")
                del files[str(place)]


def own_files(members: dict[str, Path], index: Index) -> list[str]:
    """Return the place of each file that comes neither from the catalogue nor from a trial."""
    shipped = _shipped_hashes()
    definitions = {
        str(source_file(Path(), kind, name))
        for kind in (Kind.SCHEDULES, Kind.KERNELS)
        for name in getattr(index, kind)
        if name.partition(":")[0] in catalogue.entries(kind)
    }
    found = []
    for place, file in sorted(members.items()):
        if place.startswith(f"{SOURCES}/") and file.is_file() and place not in definitions:
            size = file.stat().st_size
            if size not in shipped or file_digest(file) not in shipped[size]:
                found.append(place + (_login_warning(file.read_bytes()) if size <= MAX_SEARCHED else ""))
    for name, params in _mechanisms(index, "plugin"):
        found.append(f"{INDEX}: the source of the policy {name!r}{_login_warning(params['source'].encode())}")
    for name, params in _mechanisms(index, "command"):
        found.append(
            f"{INDEX}: the command of the policy {name!r}{_login_warning(params['command'].encode())}"
        )
        for place, packed in params["files"].items():
            content = zlib.decompress(base64.b64decode(packed["content"]))
            found.append(f"{INDEX}: {place} of the policy {name!r}{_login_warning(content[:MAX_SEARCHED])}")
    return found


def _login_warning(content: bytes) -> str:
    """Warn of a URL with a login. A workload may need it, so only its author can remove it."""
    text = content.decode(errors="replace")
    return " (it holds a URL with a login)" if b"\0" not in content and without_logins(text) != text else ""


def _mechanisms(index: Index, kind: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, policy in index.policies.items():
        yield from ((name, part.params) for part in policy.mechanisms if part.name == kind)


def _shipped_hashes() -> dict[int, set[str]]:
    """Group the catalogue's hashes by file size, so that a large data set need not be hashed."""
    hashes: dict[int, set[str]] = {}
    for kind in (Kind.WORKLOADS, Kind.KERNELS):
        for file in filter(Path.is_file, (catalogue.ROOT / kind).rglob("*")):
            hashes.setdefault(file.stat().st_size, set()).add(file_digest(file))
    return hashes
