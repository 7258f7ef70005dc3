"""Tries knobs on a few megabytes before a trial, since a kernel can keep a value and still ignore it."""

import mmap
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from memshift.node.cgroups import Cgroup
from memshift.node.outcomes import Failed, Unsupported

MIB = 1 << 20


class Probes:
    """A knob's probe returns whether it was ignored, and what it saw. Probes fork, so they run first."""

    def __init__(self, root: Cgroup, folder: Path) -> None:
        self.root = root
        self.folder = folder

    def for_knobs(self, knobs: set[str]) -> dict[str, str]:
        """Probe these knobs. One without a probe is read back, and its policy checks a kernel counter."""
        probes = dict.fromkeys(("memory.low", "memory.min"), self.protection)
        probes |= dict.fromkeys(("memory.high", "memory.max"), self.limit)
        probes["memory.reclaim"] = self.reclaim
        seen = {}
        for knob in sorted(knobs & probes.keys()):
            ignored, seen[knob] = probes[knob](knob)
            if ignored:
                raise Unsupported(f"the kernel ignores {knob}: {seen[knob]}")
        return seen

    def protection(self, knob: str) -> tuple[bool, str]:
        """Three cgroups cache 2 MiB each, and their parent shrinks to hold the protected one."""
        with self._scratch() as parent:
            parent.delegate("memory")
            first, protected, last = groups = [parent.child(name) for name in ("first", "middle", "last")]
            protected.set(knob, 3 * MIB)
            for group in groups:
                self._inside(group, partial(self._cache, group, 2 * MIB))
            parent.set_limit(3 * MIB)
            kept, left = protected.usage(), max(first.usage(), last.usage())
        seen = f"of 2048 KiB, a protected cgroup kept {kept >> 10} and an unprotected one {left >> 10}"
        return kept < 1.9 * MIB or left > MIB, seen

    def limit(self, knob: str) -> tuple[bool, str]:
        with self._scratch() as group:
            group.set(knob, 4 * MIB)
            self._inside(group, partial(self._cache, group, 8 * MIB))
            held = group.usage()
        seen = f"a cgroup limited to 4096 KiB read 8192 and held {held >> 10}"
        return held > 5 * MIB, seen

    def reclaim(self, knob: str) -> tuple[bool, str]:
        with self._scratch() as group:
            self._inside(group, partial(self._cache, group, 2 * MIB))
            before = group.usage()
            with suppress(BlockingIOError):  # It freed less than it was asked to.
                group.write(knob, MIB)
            freed = before - group.usage()
        seen = f"a cgroup that cached 2048 KiB was asked for 1024 and freed {freed >> 10}"
        return freed < MIB // 2, seen

    def capped_swap(self, device: str) -> str:
        """Check that swap obeys the disk cap. Before Linux 6.3, an NVDIMM's swap bypasses it."""
        with self._scratch() as group:
            group.set_limit(4 * MIB)
            if group.file("memory.zswap.max").exists():  # Otherwise its pages would never reach the disk.
                group.set("memory.zswap.max", 0)
            self._inside(group, _overfill)
            written = int(group.io_counters(device)["write_bytes"] or 0)
        if not written:
            raise Unsupported(
                "the kernel swaps past the tenants' disk cap: use 6.3 or later and cgroup v2, or drop the cap"
            )
        return f"a cgroup that swapped was charged {written >> 10} KiB of writes"

    @contextmanager
    def _scratch(self) -> Iterator[Cgroup]:
        group = self.root.child("memshift-probe")
        try:
            yield group
        finally:
            for file in self.folder.glob("probe-*"):
                file.unlink()
            for child in [path.name for path in group.path.iterdir() if path.is_dir()]:
                group.child(child).remove()
            group.remove()

    def _cache(self, group: Cgroup, size: int) -> None:
        """Fill the page cache by reading a hole, which does not wait for the disk."""
        with (self.folder / f"probe-{group.path.name}").open("w+b", buffering=0) as file:
            file.truncate(size)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_RANDOM)
            while file.read(64 << 10):
                pass

    @staticmethod
    def _inside(group: Cgroup, work: Callable[[], None]) -> None:
        pid = os.fork()
        if pid == 0:
            try:
                Path("/proc/self/oom_score_adj").write_text("0")
                group.join()
                work()
                os._exit(0)
            finally:
                os._exit(1)
        if status := os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]):
            raise Failed(f"a probe's process ended with status {status}")


def _overfill() -> None:
    size = 4 * MIB + MIB // 2
    memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    memory[:: mmap.PAGESIZE] = b"\1" * (size // mmap.PAGESIZE)
