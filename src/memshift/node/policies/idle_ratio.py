"""Carver's idle ratio: the tenant with the largest share of untouched pages loses its pages first."""

import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from memshift.node import programs
from memshift.node.outcomes import Unsupported
from memshift.node.policies.base import Arena
from memshift.node.policies.ranking import Figures, Ranking

PAGE_FILES = ("/sys/kernel/mm/page_idle/bitmap", "/proc/kpageflags", "/proc/kpagecgroup")


def idle_figures(anon: int, idle_anon: int, file: int, idle_file: int) -> Figures:
    def ratio(idle: int, pages: int) -> float | None:
        return idle / pages if pages else None

    return {
        "idle_ratio": ratio(idle_anon + idle_file, anon + file),
        "idle_ratio_anon": ratio(idle_anon, anon),
        "idle_ratio_file": ratio(idle_file, file),
        "anon_pages": anon,
        "file_pages": file,
        "idle_anon_pages": idle_anon,
        "idle_file_pages": idle_file,
    }


@dataclass
class IdleRatio(Ranking):
    metric = "idle_ratio"
    programs = ("idlescan",)
    _scanner: subprocess.Popen[bytes] | None = field(default=None, init=False, repr=False)
    _last_pass: float = field(default=0.0, init=False, repr=False)

    def kernel_needs(self) -> set[str]:
        return super().kernel_needs() | {"IDLE_PAGE_TRACKING", "PROC_PAGE_MONITOR"}

    def start(self, arena: Arena) -> None:
        for file in PAGE_FILES:
            if not Path(file).exists():
                raise Unsupported(f"the kernel has no {file}, which idle page tracking needs")
        programs.path("idlescan")
        super().start(arena)

    def measure(self, arena: Arena) -> dict[str, Figures]:
        if self._scanner is None:
            inodes = [str(tenant.cgroup.path.stat().st_ino) for tenant in arena.tenants.values()]
            command = [str(programs.path("idlescan")), *PAGE_FILES, *inodes]
            pipe = subprocess.PIPE
            self._scanner = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT)
            self._scan()  # the first pass only marks
        began = self._last_pass
        counts = self._scan()
        took = {"pass_s": round(self._last_pass - began, 4)}
        return {name: idle_figures(*counts[4 * i : 4 * i + 4]) | took for i, name in enumerate(arena.tenants)}

    def _scan(self) -> list[int]:
        assert self._scanner and self._scanner.stdin and self._scanner.stdout
        line = b"\n"
        while line == b"\n":
            self.keep_to_budget()
            self._scanner.stdin.write(b"\n")
            self._scanner.stdin.flush()
            line = self._scanner.stdout.readline()
        if not line[:1].isdigit():
            raise OSError(f"the scanner failed: {line.decode(errors='replace')}")
        self._last_pass = time.monotonic()
        return list(map(int, line.split()))
