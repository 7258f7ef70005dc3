"""Measures what reading one page costs from each level, since that decides what a cache is worth."""

import mmap
import os
import struct
import time
from collections.abc import Callable
from contextlib import suppress
from statistics import median_high

from memshift.node import cache_client
from memshift.node.cgroups import Cgroup
from memshift.node.hierarchy import cap
from memshift.node.outcomes import Failed
from memshift.node.probes import Probes
from memshift.node.spec import Pool

PRICES = ("page_cache_hit_us", "memory_hit_us", "ssd_hit_us", "disk_read_us")
PAGE = mmap.PAGESIZE
PAGES = 64  # This is one batch of the store's writes. Several guests' probes fit the smallest level at once.
PASSES = 5
# A cap lets a burst through at first, and then works in slices of up to 100 ms.
BURST_SECONDS, DISK_SECONDS = 0.1, 0.5


class CachePrices(Probes):
    def measure(self, pool: Pool, device: str) -> dict[str, float | None]:
        """Return each level's cost in microseconds, or None for a level that this machine does not use."""
        with self._scratch() as group, (self.folder / "probe-prices").open("w+b", buffering=0) as file:
            file.write(os.urandom(PAGES * PAGE))
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_RANDOM)
            reader = _Reader(file.fileno(), group)
            prices = [self._ask(group, reader.from_page_cache)]
            for weights in ((1, 0), (0, 1)):
                cache_client.join(group.path, "probe", *weights)
                prices.append(self._ask(group, reader.from_host))
                cache_client.leave(group.path)
            cap(group, pool, device)
            prices.append(self._ask(group, reader.from_disk))
        if cache_client.state() != "ready":
            raise Failed(f"the host cache is {cache_client.state()} before the trial has begun")
        return {name: round(price * 1e6, 1) or None for name, price in zip(PRICES, prices, strict=True)}

    def _ask(self, group: Cgroup, work: Callable[[], float]) -> float:
        with mmap.mmap(-1, 8) as shared:
            self._inside(group, lambda: struct.pack_into("d", shared, 0, work()))
            return float(struct.unpack("d", shared[:])[0])


class _Reader:
    """Each method returns the seconds that reading a page takes, as the median of several passes."""

    def __init__(self, file: int, group: Cgroup) -> None:
        self.file = file
        self.group = group

    def from_page_cache(self) -> float:
        self._pass()
        return median_high([self._pass() for _ in range(PASSES)])

    def from_host(self) -> float:
        self._forget()
        self._pass()
        prices = []
        for _ in range(PASSES):
            self._evict()
            hits = cache_client.counters()["hits"]
            price = self._pass()
            if cache_client.counters()["hits"] - hits >= 0.95 * PAGES:
                prices.append(price)
        return median_high(prices) if prices else 0.0

    def from_disk(self) -> float:
        self._read_from_disk(BURST_SECONDS)
        return self._read_from_disk(DISK_SECONDS)

    def _read_from_disk(self, seconds: float) -> float:
        began, reads = time.monotonic(), 0
        while time.monotonic() - began < seconds:
            if not reads % PAGES:
                self._forget()
            os.pread(self.file, PAGE, reads % PAGES * PAGE)
            reads += 1
        return (time.monotonic() - began) / reads

    def _pass(self) -> float:
        began = time.monotonic()
        for offset in range(0, PAGES * PAGE, PAGE):
            os.pread(self.file, PAGE, offset)
        return (time.monotonic() - began) / PAGES

    def _forget(self) -> None:
        os.posix_fadvise(self.file, 0, 0, os.POSIX_FADV_DONTNEED)

    def _evict(self) -> None:
        """Reclaim the file's pages, since only reclaim hands a page to the host."""
        with suppress(BlockingIOError):  # It freed less than it was asked to.
            self.group.write("memory.reclaim", f"{2 * PAGES * PAGE} swappiness=0")
