"""Measures the data disk's speed and the node's noise."""

import mmap
import os
import random
import statistics
import time
from collections.abc import Callable
from typing import Any

from memshift.node.helper.system import THIS_BOOT, data_folder, load, read, save

BLOCK, PAGE = 1 << 20, 4096
MAX_BLOCKS = 1024
SECONDS = 1.0


def once_a_boot() -> dict[str, Any]:
    file = THIS_BOOT / "measured.json"
    if not file.exists():
        save(file, _disk() | {"cpu_jitter": _jitter()})
    return dict(load(file))


def cpu_ticks() -> list[int]:
    """Return the ticks of user, nice, system, idle, iowait, irq, softirq and steal time."""
    return list(map(int, read("/proc/stat").split()[1:9]))


def busy_cpus() -> float:
    """Measure how many CPUs are busy while the node runs no trial."""
    before = cpu_ticks()
    time.sleep(SECONDS)
    spent = [now - then for now, then in zip(cpu_ticks(), before, strict=True)]
    return round((1 - (spent[3] + spent[4]) / max(1, sum(spent))) * (os.cpu_count() or 1), 3)


def stolen_share(before: list[int]) -> float:
    """Return the share of CPU time since `before` that a hypervisor gave to others."""
    spent = [now - then for now, then in zip(cpu_ticks(), before, strict=True)]
    return round(spent[7] / max(1, sum(spent)), 4)


def _disk() -> dict[str, int]:
    """Measure the data disk with direct I/O, one request at a time."""
    file = data_folder() / "memshift-speed"
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT | os.O_DIRECT | os.O_DSYNC, 0o600)
    file.unlink()
    block, page = mmap.mmap(-1, BLOCK), mmap.mmap(-1, PAGE)
    block.write(os.urandom(BLOCK))
    try:
        blocks, writes = _rate(lambda index: os.pwrite(descriptor, block, index * BLOCK), MAX_BLOCKS)
        _, reads = _rate(lambda index: os.preadv(descriptor, [block], index * BLOCK), blocks)
        pages = blocks * BLOCK // PAGE
        _, seeks = _rate(lambda _: os.preadv(descriptor, [page], random.randrange(pages) * PAGE), pages)
    finally:
        os.close(descriptor)
    return {
        "disk_write_bytes_per_s": round(writes * BLOCK),
        "disk_read_bytes_per_s": round(reads * BLOCK),
        "disk_random_reads_per_s": round(seeks),
    }


def _rate(step: Callable[[int], object], limit: int) -> tuple[int, float]:
    began, done = time.monotonic(), 0
    while done < limit and (not done or time.monotonic() - began < SECONDS):
        step(done)
        done += 1
    return done, done / (time.monotonic() - began)


def _jitter() -> float:
    """Return the coefficient of variation of the time that one fixed piece of work takes."""
    times = []
    for _ in range(30):
        began = time.perf_counter()
        sum(range(100_000))
        times.append(time.perf_counter() - began)
    return round(statistics.stdev(times) / statistics.fmean(times), 4)
