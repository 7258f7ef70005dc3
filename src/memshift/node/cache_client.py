"""DoubleDecker inside a guest: which cgroups use the host's cache, and what the kernel has counted."""

from pathlib import Path

from memshift.node.host_cache import check_owner
from memshift.node.outcomes import Failed, Unsupported

KERNEL = Path("/sys/kernel/mm/doubledecker")
KNOB = "memory.doubledecker"
UNUSABLE = {
    "absent": "the kernel lacks DoubleDecker, which doubledecker-6.12 has",
    "no-device": "this machine is not a guest of a DoubleDecker store",
}


def state() -> str:
    """Return `absent`, `no-device`, `ready`, or `stalled` while the store does not answer."""
    return (KERNEL / "state").read_text().strip() if KERNEL.exists() else "absent"


def counters() -> dict[str, int]:
    return {name: int(value) for name, value in map(str.split, (KERNEL / "stat").read_text().splitlines())}


def join(cgroup: Path, name: str, memory_weight: int, ssd_weight: int) -> None:
    """Let a cgroup use the cache, or change its weights. A weight of 0 keeps it out of that level."""
    check_owner(name, memory_weight, ssd_weight)
    _set(cgroup, f"{name} {memory_weight} {ssd_weight}")


def leave(cgroup: Path) -> None:
    _set(cgroup, "off")


def _set(cgroup: Path, value: str) -> None:
    if reason := UNUSABLE.get(state()):
        raise Unsupported(reason)
    knob = cgroup / KNOB
    if not knob.exists():
        raise Unsupported(f"{cgroup} has no {KNOB}, which needs cgroup v2 and its memory controller")
    try:
        knob.write_text(value)
    except OSError as error:
        raise Failed(f"cannot write {value!r} to {knob}: {error.strerror}") from None
    if (found := knob.read_text().strip()) != value:
        raise Unsupported(f"{knob} reads {found!r} after {value!r} was written")
