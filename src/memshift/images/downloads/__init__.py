"""Programs from outside Debian, one module a source. Each is pinned by version and checked by checksum."""

from memshift.errors import CannotRun


def require_checksum(what: str, pinned: str, found: str) -> None:
    if found != pinned:
        raise CannotRun(f"{what} is not what was pinned: its checksum is {found}, not {pinned}")
