"""An instrument: `soft`, and each second what soft limit reclaim and whole-machine reclaim took."""

import contextlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from memshift.node import tracing
from memshift.node.cgroups import keyed
from memshift.node.outcomes import Unsupported
from memshift.node.policies.base import Arena
from memshift.node.policies.soft import Soft, pages_taken_by_cgroup

# A request takes up to a hundred batches of 32 pages. The kernel's own tracepoint shows only the batches.
NAME = "memshift/soft_request"
# By default the probe follows only one call for each CPU, and would miss the tasks that sleep in theirs.
PROBE = f"r512:{NAME} mem_cgroup_soft_limit_reclaim pages=$retval:u64"
SWITCH = tracing.TRACEFS / f"events/{NAME}/enable"


def requests(trace: str) -> list[int]:
    """The pages that each request to soft limit reclaim freed, if it freed any."""
    if "LOST" in trace:
        raise Unsupported("the trace buffer overflowed, so requests would go uncounted")
    return list(map(int, re.findall(r"soft_request: .* pages=([1-9]\d*)", trace)))


def _tell_kprobes(command: str) -> None:
    # Truncating it would remove everybody's probes, and Python's own appending seeks.
    probes = os.open(tracing.TRACEFS / "kprobe_events", os.O_WRONLY | os.O_APPEND)
    try:
        os.write(probes, command.encode())
    finally:
        os.close(probes)


@dataclass
class SoftTraced(Soft):
    remedy = "use the kernel debian-5.10-traced"
    pipe: int = field(default=-1, init=False)

    def kernel_needs(self) -> set[str]:
        return super().kernel_needs() | {"KPROBE_EVENTS"}

    def start(self, arena: Arena) -> None:
        super().start(arena)
        tracing.mount()
        try:
            self.clean_up(arena)
            _tell_kprobes(PROBE)
        except OSError as error:
            raise Unsupported(f"the kernel cannot probe soft limit reclaim: {error}") from None
        SWITCH.write_text("1")
        self.pipe = os.open(tracing.TRACEFS / "trace_pipe", os.O_RDONLY | os.O_NONBLOCK)
        self._measure(arena)

    def on_tick(self, arena: Arena) -> None:
        super().on_tick(arena)
        for who, counts in self._measure(arena).items():
            arena.record.event("note", who, "reclaim in the last second", inputs=counts)

    def clean_up(self, arena: Arena) -> None:
        if self.pipe >= 0:
            os.close(self.pipe)
            self.pipe = -1
        if SWITCH.exists():
            SWITCH.write_text("0")
            _tell_kprobes(f"-:{NAME}")

    def _measure(self, arena: Arena) -> dict[str | None, dict[str, int]]:
        vmstat, served = keyed(Path("/proc/vmstat").read_text()), requests(self._trace())
        soft = pages_taken_by_cgroup(vmstat)
        machine = {
            "soft_pages": self._growth("soft", soft),
            "global_pages": self._growth("global", vmstat["pgsteal_anon"] + vmstat["pgsteal_file"] - soft),
            "soft_calls": len(served),
            "soft_call_pages": sum(served),
        }
        rows: dict[str | None, dict[str, int]] = {None: machine}
        for name, tenant in arena.tenants.items():
            uncharged = keyed(tenant.cgroup.read("memory.stat"))["pgpgout"]
            rows[name] = {"uncharged_pages": self._growth(f"tenant {name}", uncharged)}
        return rows

    def _trace(self) -> str:
        chunks = []
        with contextlib.suppress(BlockingIOError):
            while chunk := os.read(self.pipe, 1 << 16):
                chunks.append(chunk)
        return b"".join(chunks).decode()
