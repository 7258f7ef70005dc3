"""What bounds a pool: the limits of its cgroup and those above it, or else the machine's watermarks."""

import mmap
import re
from functools import cache
from pathlib import Path

from memshift.node.cgroups import Cgroup

ZONEINFO = Path("/proc/zoneinfo")
BOOST_FACTOR = Path("/proc/sys/vm/watermark_boost_factor")
PAGE_BLOCK = 4 << 20  # The least boost. It is 2 MiB on a kernel with huge pages.


def lineage(path: Path) -> list[Path]:
    """Return the cgroup and those above it, without the root, which has no knobs."""
    return [each for each in (path, *path.parents) if (each / "memory.max").exists()]


def limits(path: Path) -> list[int]:
    found = (Cgroup(each).read("memory.max") for each in lineage(path))
    return [int(limit) for limit in found if limit != "max"]


def reserve(path: Path) -> int:
    """Return what the kernel may take out of this pool at any moment, for its own use."""
    return 0 if limits(path) else _machine_boost()


def largest_boost(zoneinfo: str, factor: int) -> int:
    """Return by how much the kernel may raise its watermarks when memory is fragmented."""
    total = 0
    for zone in zoneinfo.split("Node ")[1:]:
        pages = {name: int(count) for name, count in re.findall(r"\n +(boost|high|managed) +(\d+)", zone)}
        if factor and pages["managed"] * mmap.PAGESIZE >= 4 * PAGE_BLOCK:
            total += max(PAGE_BLOCK, (pages["high"] - pages["boost"]) * mmap.PAGESIZE * factor // 10_000)
    return total


@cache
def _machine_boost() -> int:
    return largest_boost(ZONEINFO.read_text(), int(BOOST_FACTOR.read_text()))
