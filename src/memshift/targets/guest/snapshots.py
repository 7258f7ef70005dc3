"""Boots a guest once, up to the pause in node/guest.py, and starts each trial from that saved state."""

import logging
import os
import re
import struct
from dataclasses import asdict, replace
from functools import partial
from hashlib import sha256
from pathlib import Path

from memshift.errors import BadInput
from memshift.images.cache import cached, keep_latest
from memshift.images.commands import Shell
from memshift.images.disks import make_disk
from memshift.node.supervisor import Deadlines, Exit
from memshift.spec.digest import digest
from memshift.targets.guest import qemu
from memshift.targets.guest.monitor import Monitor
from memshift.targets.guest.qemu import Boot

WHAT = "a snapshot of the booted guest"
SWITCH = "MEMSHIFT_SNAPSHOTS"
# Each takes about 30 MiB, and every edit of a kernel or of the agent makes new ones.
MAX_SNAPSHOTS = 64
BOOT_SEED = 1
# The state goes in a drive that the guest never sees. A migration to a plain file aborts QEMU in record mode.
STATE = "state.qcow2"
STATE_DRIVE = ["-drive", f"if=none,format=qcow2,cache=unsafe,file={STATE}"]
# node/guest.py mounts these after its pause. Until then the kernel has seen only their labels and sizes.
LATE_DISKS = ("memshift-data", "memshift-results")
# Two threads of QEMU race as it pauses a guest. Mostly the CPU's stops first, and the other takes it for
# idle and moves the clock on to the next timer. Only such a boot is kept, so that all snapshots are alike.
MIN_LEAP = 1e-4
MAX_BOOTS = 8
_PAUSED = re.compile(rb"memshift: the pause took ([\d.]+) s")

log = logging.getLogger(__name__)


class _NeverPaused(Exception):
    def __init__(self, ended: Exit) -> None:
        self.ended = ended


def wanted() -> bool:
    if (value := os.environ.get(SWITCH) or "1") not in ("0", "1"):
        raise BadInput(f"{SWITCH} must be 0 or 1, not {value!r}")
    return value == "1"


def resume(boot: Boot, software: str, seed: int, scratch: Path, deadlines: Deadlines) -> Exit:
    """Run a trial from the snapshot. If the guest never gets to its pause, return how its boot ended."""
    sizes = [disk.file.stat().st_size for disk in boot.disks]
    recipe = [Path(qemu.__file__), Path(__file__), sha256(boot.initrd).hexdigest()]
    key = digest(software, asdict(boot.machine), sizes, recipe)
    try:
        folder = cached("snapshots", key, WHAT, partial(_save, boot, scratch, deadlines))
    except _NeverPaused as failure:
        return failure.ended
    folder.touch()
    # QEMU wants to write to a drive that it only loads from, so each trial has a copy.
    Shell(scratch / "zstd.log", WHAT).run("zstd", "-dq", folder / "state.zst", "-o", scratch / STATE)
    ended = boot.run(seed, scratch, deadlines, [*STATE_DRIVE, "-action", "panic=none"], Monitor.restore)
    return replace(ended, console=(folder / "console.log").read_bytes() + ended.console)


def _save(boot: Boot, scratch: Path, deadlines: Deadlines, folder: Path, shell: Shell) -> None:
    keep_latest("snapshots", MAX_SNAPSHOTS - 1)
    for _ in range(MAX_BOOTS):
        console, pause = _boot_to_the_pause(boot, scratch, deadlines)
        if pause > MIN_LEAP:
            break
    else:
        log.warning("QEMU's clock never leapt at the pause, so a snapshot made anew may give other trials")
    shell.run("zstd", "-1q", "--rm", scratch / STATE, "-o", folder / "state.zst")
    (folder / "console.log").write_bytes(console)


def _boot_to_the_pause(boot: Boot, scratch: Path, deadlines: Deadlines) -> tuple[bytes, float]:
    """Save the state in `scratch`. Return the console so far, and the pause's length on the guest's clock."""
    (scratch / STATE).write_bytes(_empty_qcow2())
    root, *late = boot.disks
    blanks = [_blank(scratch / label, disk) for label, disk in zip(LATE_DISKS, late, strict=True)]
    boot, options = replace(boot, disks=[root, *blanks]), [*STATE_DRIVE, "-action", "panic=pause"]
    ended = boot.run(BOOT_SEED, scratch, deadlines, options, Monitor.save_when_paused)
    paused = _PAUSED.search(ended.console)
    if ended.status or ended.hung or not paused or (scratch / STATE).stat().st_size == len(_empty_qcow2()):
        raise _NeverPaused(ended)
    return ended.console[: paused.start()], float(paused[1])


def _blank(file: Path, like: qemu.Disk) -> qemu.Disk:
    """Make an empty disk whose writes are kept, since QEMU leaves only a shared file out of a snapshot."""
    make_disk(file, file.name, 0)
    os.truncate(file, like.file.stat().st_size)
    return qemu.Disk(file, keep_writes=True)


def _empty_qcow2() -> bytes:
    """Return a header and a table of reference counts with one block, as in QEMU's docs/interop/qcow2.txt."""
    bits = 16
    header = struct.pack(">4sI12xI24xQI", b"QFI\xfb", 2, bits, 1 << bits, 1)
    clusters = (header, struct.pack(">Q", 2 << bits), struct.pack(">3H", 1, 1, 1))
    return b"".join(cluster.ljust(1 << bits, b"\0") for cluster in clusters)
