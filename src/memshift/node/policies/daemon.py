"""A policy with a program or a kernel thread that runs beside it, in a cgroup of its own."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from memshift.node import cleanup
from memshift.node.cgroups import UNIFIED, Cgroup
from memshift.node.policies.base import Arena, Policy

# Outside the harness, since the ballast would give way to whatever is allocated there.
DAEMON = Cgroup(UNIFIED / "memshift-daemon")


def cpu_seconds() -> float:
    """Return the daemon's CPU time, which counts as the policy's own."""
    return DAEMON.cpu_seconds() if DAEMON.path.exists() else 0.0


def enter(oom_score_adj: int) -> None:
    """Move a forked process into the daemon's cgroup, and end its immunity to the OOM killer."""
    DAEMON.join()
    Path("/proc/self/oom_score_adj").write_text(str(oom_score_adj))


@dataclass
class Daemon(Policy):
    programs: ClassVar[tuple[str, ...]] = ()  # from node/programs/

    def knobs(self) -> set[str]:
        return super().knobs() | {f"the cgroup {DAEMON.path.name}"}

    def start(self, arena: Arena) -> None:
        super().start(arena)
        DAEMON.path.mkdir(exist_ok=True)
        DAEMON.set("memory.low", "max")

    def clean_up(self, arena: Arena) -> None:
        if DAEMON.path.exists():
            cleanup.end_processes(DAEMON)
            DAEMON.remove()
