"""Returns the node to the state that it booted in, and checks that it got there."""

import ctypes
import os
import signal
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from memshift.node.cgroups import UNIFIED, keyed
from memshift.node.helper import knobs, system
from memshift.node.helper.system import THIS_BOOT, data_folder, load, read, remove, run, save
from memshift.node.host import cgroup_mount_options, meminfo

BASELINE = THIS_BOOT / "baseline.json"
REBOOT_REASON = THIS_BOOT / "reboot-reason.json"
# A removed cgroup lingers while a page is charged to it, and reclaim visits each one.
MAX_DYING_CGROUPS = 50
MAX_MEMORY_LOST, MIN_MEMORY_LOST = 0.05, 64 << 20
KILL_DEADLINE = 120
CONTAINER = THIS_BOOT / "crun/memshift"
CRUN = ("crun", f"--root={CONTAINER.parent}", "--cgroup-manager=disabled")
MS_REMOUNT, MS_NOSUID_NODEV_NOEXEC = 32, 2 | 4 | 8


def workplace() -> Path:
    """Return the folder that a trial sees as /data."""
    return data_folder() / "memshift-trial"


def used() -> bool:
    return BASELINE.exists()


def require_reboot(reason: str) -> None:
    """Note that only a reboot will make the node clean again."""
    save(REBOOT_REASON, reason)


def clean_up() -> list[str]:
    """Undo what a trial leaves. Return what is still wrong."""
    if CONTAINER.exists():  # The agent may not have reached its cgroup yet.
        run(*CRUN, "kill", CONTAINER.name, "KILL", check=False)
        remove(CONTAINER)
    problems = [*filter(None, [load(REBOOT_REASON)]), *_remove_cgroups()]
    problems += knobs.restore((load(BASELINE) or {}).get("knobs", {}))
    # A trial's swap was named in a mount namespace that is gone, so `--all` cannot find it.
    run("swapoff", "--all", check=False)
    if meminfo("SwapTotal"):
        for swap in [workplace() / "swap", *Path("/dev").glob("zram*")]:
            run("swapoff", swap, check=False)
    for zram in Path("/sys/block").glob("zram*"):
        with suppress(OSError):  # It holds one of the node's file systems.
            (zram / "reset").write_text("1")
    if meminfo("SwapTotal"):
        return [*problems, f"swap is still on: {read('/proc/swaps').splitlines()[-1].split()[0]}"]
    remove(workplace())
    if "memory" not in read(UNIFIED / "cgroup.controllers").split():
        problems.append("the memory controller is not on cgroup v2")
    if not system.SETTINGS_IN_FORCE.exists():
        problems.append("the unit memshift-node is not active")
    return problems


def settle(also_knobs: Iterable[str]) -> tuple[dict[str, Any], list[str]]:
    """Empty the caches. Return the state in which a trial would start, and what is wrong with it."""
    _drop_recursive_protection()
    os.sync()
    Path("/proc/sys/vm/drop_caches").write_text("3")
    with suppress(OSError):  # The kernel is built without compaction.
        Path("/proc/sys/vm/compact_memory").write_text("1")
    available = meminfo("MemAvailable")
    baseline = load(BASELINE) or {"available_bytes": available, "knobs": {}}
    baseline["knobs"] = knobs.snapshot(also_knobs) | baseline["knobs"]
    save(BASELINE, baseline)

    dying = keyed(read(UNIFIED / "cgroup.stat"))["nr_dying_descendants"]
    problems = [f"{dying} cgroups are still dying"] if dying > MAX_DYING_CGROUPS else []
    lost = baseline["available_bytes"] - available
    if lost > max(MAX_MEMORY_LOST * meminfo("MemTotal"), MIN_MEMORY_LOST):
        problems.append(f"{lost >> 20} MiB less memory is available than after the boot")
    if "memory_recursiveprot" in cgroup_mount_options():
        problems.append("cgroup v2 is still mounted with memory_recursiveprot")
    state = {"available_bytes": available, "cached_bytes": meminfo("Cached"), "dying_cgroups": dying}
    return state | {"knobs": baseline["knobs"]}, problems


def _drop_recursive_protection() -> None:
    """Turn off systemd's memory_recursiveprot, which gives spare protection to unprotected tenants."""
    if "memory_recursiveprot" in cgroup_mount_options():
        # mount(8) would add the present options back.
        flags = ctypes.c_ulong(MS_REMOUNT | MS_NOSUID_NODEV_NOEXEC)
        ctypes.CDLL(None).mount(b"cgroup2", bytes(UNIFIED), b"cgroup2", flags, b"nsdelegate")


def _remove_cgroups() -> list[str]:
    deadline = time.monotonic() + KILL_DEADLINE
    while groups := [file.parent for file in UNIFIED.glob("memshift-*/**/cgroup.procs")]:
        if time.monotonic() > deadline:
            return [f"a process in {max(groups).relative_to(UNIFIED)} cannot be killed"]
        # SIGKILL reaches a frozen process too.
        for pid in (pid for group in groups for pid in read(group / "cgroup.procs").split() if pid != "0"):
            with suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
        try:
            for group in sorted(groups, reverse=True):
                group.rmdir()
        except OSError:
            time.sleep(0.1)
    return []
