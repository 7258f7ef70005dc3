"""Watches the disk space and the cache entries that running trials depend on.

If either fails, a guest hangs or panics, and that must not be stored as the kernel's fault.
"""

import math
import re
import time
from collections.abc import Collection
from pathlib import Path

from memshift.errors import CannotRun
from memshift.files import write_whole
from memshift.images import disk_space, manifests
from memshift.images.cache import IMMUTABLE

# A campaign's note of the cache entries that it has used, a line for each.
NOTE = ".cache-entries"
POLL = 0.25


class HealthCheck:
    def __init__(self, out: Path, entries: Collection[Path]) -> None:
        self.out = out
        self._outlines = {each: manifests.outline(each) for each in entries if each.parent.name in IMMUTABLE}
        self._last_full = -math.inf

    def sample_disk(self) -> None:
        """Call this every `POLL` seconds, since a full disk clears once a trial's scratch files go."""
        if disk_space.is_full(self.out):
            self._last_full = time.monotonic()

    def require_space_since(self, began: float) -> None:
        self.sample_disk()
        if self._last_full >= began:
            raise disk_space.full(self.out)

    def require_same_cache(self) -> None:
        for entry, outline in self._outlines.items():
            if manifests.outline(entry) != outline:
                raise CannotRun(
                    f"{entry} changed while a trial used it, so that trial is not stored. "
                    "The same command repairs the cache, and resumes"
                )


def noted_entries(out: Path) -> list[str]:
    """Return the cache entries that a campaign has used, each as KIND/KEY."""
    lines = (out / NOTE).read_text(errors="replace").split() if (out / NOTE).is_file() else []
    return [line for line in lines if re.fullmatch(r"[\w-]+/\w+", line)]


def note_entries(out: Path, entries: Collection[Path]) -> None:
    known = set(noted_entries(out))
    if new := {f"{entry.parent.name}/{entry.name}" for entry in list(entries)} - known:
        write_whole(out / NOTE, "".join(f"{name}\n" for name in sorted(known | new)))
