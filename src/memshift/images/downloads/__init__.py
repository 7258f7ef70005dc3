"""Fetches programs from outside Debian. Each source is a module, and each file is pinned by its checksum."""

from memshift.errors import CannotRun


def require_checksum(what: str, pinned: str, found: str) -> None:
    if found != pinned:
        raise CannotRun(f"{what} is not what was pinned: its checksum is {found}, not {pinned}")
