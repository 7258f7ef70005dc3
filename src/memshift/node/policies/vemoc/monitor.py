"""Samples the containers, and works out the page-in and page-out counts that cgroup v2 lacks."""

import mmap
import os
import re
from collections import deque
from typing import NamedTuple

from memshift.node.cgroups import Cgroup, keyed
from memshift.node.outcomes import Unsupported
from memshift.node.policies.vemoc.model import Paging

LISTS = ("active_anon", "inactive_anon", "active_file", "inactive_file", "unevictable")
# All that a kernel before 5.18 tells of its own memory.
KERNEL_PARTS = ("slab", "kernel_stack", "pagetables", "percpu")
# MUE stands for the page tables, at 8 bytes a page.
WITHOUT_PAGE_TABLES = 511 / 512
LONGEST_FILE = 1 << 14


class Reading(NamedTuple):
    """One reading of a container's counters, in pages."""

    resident: int
    kernel: int
    inactive: int
    swap: int
    reclaimed: int
    major_faults: int

    @property
    def usage(self) -> int:
        return round((self.resident + self.kernel) * WITHOUT_PAGE_TABLES)


class Gauge:
    """One cgroup's files stay open, and only the lines that matter are parsed, to keep a sweep short."""

    def __init__(self, group: Cgroup) -> None:
        if not group.file("memory.swap.current").exists():
            raise Unsupported("the kernel has no memory.swap.current")
        files = map(group.file, ("memory.stat", "memory.swap.current"))
        self._stat, self._swap = (os.open(file, os.O_RDONLY) for file in files)
        has_total = "kernel" in keyed(group.read("memory.stat"))
        self._kernel = ("kernel",) if has_total else KERNEL_PARTS
        wanted = "|".join((*LISTS, *self._kernel, "pgsteal", "pgmajfault"))
        self._lines = re.compile(rf"\n({wanted}) (\d+)")

    def read(self) -> Reading:
        stat = dict(self._lines.findall(os.pread(self._stat, LONGEST_FILE, 0).decode()))
        return Reading(
            resident=sum(int(stat[name]) for name in LISTS) // mmap.PAGESIZE,
            kernel=sum(int(stat.get(name, 0)) for name in self._kernel) // mmap.PAGESIZE,
            inactive=int(stat["inactive_anon"]) // mmap.PAGESIZE,
            swap=int(os.pread(self._swap, LONGEST_FILE, 0)) // mmap.PAGESIZE,
            reclaimed=int(stat["pgsteal"]),
            major_faults=int(stat["pgmajfault"]),
        )


class _Sample(NamedTuple):
    t: float
    reading: Reading
    paged_in: int  # since the first sample
    paged_out: int


class Samples:
    """One container's samples since it last began to run."""

    def __init__(self, window: float) -> None:
        self.window = window
        self._samples: deque[_Sample] = deque()

    def add(self, t: float, reading: Reading) -> None:
        paged_in = paged_out = 0
        if self._samples:
            last = self._samples[-1]
            reclaimed = reading.reclaimed - last.reading.reclaimed
            # What reclaim does not explain, the container took or freed itself.
            own = reading.resident - last.reading.resident + reclaimed
            paged_in, paged_out = last.paged_in + max(0, own), last.paged_out + reclaimed + max(0, -own)
        self._samples.append(_Sample(t, reading, paged_in, paged_out))
        while self._samples[0].t < t - 2 * self.window:
            self._samples.popleft()

    def paging(self, now: float) -> Paging | None:
        if len(self._samples) < 2:
            return None
        *earlier, last = self._samples
        first, middle = (
            min(earlier, key=lambda sample: abs(last.t - sample.t - span))
            for span in (self.window, self.window / 2)
        )
        return Paging(
            page_in=(last.paged_in - first.paged_in) / (last.t - first.t),
            recent_page_in=(last.paged_in - middle.paged_in) / (last.t - middle.t),
            page_out=(last.paged_out - first.paged_out) / (last.t - first.t),
            swap_change=(last.reading.swap - first.reading.swap) / (last.t - first.t),
            major_faults=last.reading.major_faults - first.reading.major_faults,
            age=now - last.t,
        )
