"""Gives a guest's data disk the timing of a real one.

programs/disktiming.h is the model. User-Mode Linux has it built in. Elsewhere
programs/diskmodel.c serves it.
"""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from pathlib import Path

from memshift.node import programs
from memshift.node.outcomes import Failed
from memshift.node.spec import Device

PROGRAM = "diskmodel"
DEVICE = Path("/dev/nbd0")
DISKS = Path("/sys/block")
TOLERANCE = 1.1


def serve(device: Device, backing: str) -> tuple[str, list[str]]:
    """Model the disk `backing` for as long as the guest lives. Return the device to mount, and warnings."""
    times = (device.latency * 1e9, device.seek * 1e9)
    rates = (device.bandwidth, device.write_bandwidth or device.bandwidth, device.iops or 0)
    numbers = [str(number) for number in (*times, *rates, device.depth)]
    if (built_in := DISKS / Path(backing).name / "timing").exists():
        built_in.write_text(" ".join(numbers))
        _set_queue(Path(backing), device)
        return backing, []
    if not DEVICE.exists():
        raise Failed("the kernel cannot model a disk: set CONFIG_BLK_DEV_NBD, or pool.device to none")
    command = [str(programs.path(PROGRAM)), backing, str(DEVICE), *numbers]
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    Path(f"/proc/{server.pid}/oom_score_adj").write_text("-1000")
    assert server.stdout
    if not (said := server.stdout.readline()):
        raise Failed(f"the disk model ended with status {server.wait()}; see raw/console.log")
    _set_queue(DEVICE, device)
    page_ns, byte_ns = map(float, said.split())
    return str(DEVICE), list(_shortfalls(device, page_ns / 1e9, byte_ns / 1e9))


def _shortfalls(device: Device, page_seconds: float, byte_seconds: float) -> Iterator[str]:
    too_slow = "since the guest's CPU is too slow"
    if page_seconds > (wanted := device.latency + device.seek) * TOLERANCE and wanted:
        yield f"a read of its disk takes {page_seconds * 1e3:.2g} ms, not {wanted * 1e3:.2g} ms, {too_slow}"
    if byte_seconds * device.bandwidth > TOLERANCE:
        reached, bandwidth = 1e-6 / byte_seconds, device.bandwidth / 1e6
        yield f"its disk moves at most {reached:.0f} MB/s, not {bandwidth:.0f} MB/s, {too_slow}"


def _set_queue(disk: Path, device: Device) -> None:
    """Set up the block queue, because kernels' defaults differ and only the model's queue should count."""
    queue = DISKS / disk.name / "queue"
    settings = {"scheduler": "none", "wbt_lat_usec": 0, "max_sectors_kb": 512, "read_ahead_kb": 128}
    for name, value in (settings | {"rotational": int(device.seek > 0)}).items():
        if (queue / name).exists():  # A lean kernel has no scheduler and no writeback throttling.
            (queue / name).write_text(str(value))
