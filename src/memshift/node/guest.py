"""python3 -m memshift.node.guest DATA_DISK RESULTS_DISK: mount a guest's disks, and run the agent.

Nothing that sets one trial apart from another is known before `pause`, so that trials can share a snapshot.
"""

import ctypes
import fcntl
import gc
import json
import mmap
import os
import random
import sys
import time
from pathlib import Path
from typing import Any

from memshift.node import __main__ as agent
from memshift.node import disk_model
from memshift.node.outcomes import Failed
from memshift.node.parsers import tools
from memshift.node.spec import Device

SPEC = Path("/results/trial.json")
RAW = Path("/results/raw")
PCI_DEVICES = Path("/sys/bus/pci/devices")
PVPANIC = bytes.fromhex("361b1100")  # Its PCI vendor and device.
RNDRESEEDCRNG = 0x5207
MS_NOATIME = 1024
CLOCK_MONOTONIC_COARSE = 6

libc = ctypes.CDLL(None, use_errno=True)


def pause() -> None:
    """Stop for a snapshot through QEMU's pvpanic device, which acts at an exact instruction."""
    for device in PCI_DEVICES.iterdir():
        with (device / "config").open("rb", buffering=0) as config:
            if config.read(len(PVPANIC)) != PVPANIC:
                continue
        with (device / "resource0").open("r+b") as file, mmap.mmap(file.fileno(), 1) as register:
            print(f"memshift: the pause took {timed_stop(register):.6f} s", flush=True)


def timed_stop(register: mmap.mmap) -> float:
    """Stop just after a tick, so that a leap of the clock to its next timer is too long to miss."""
    register.read_byte()  # This takes the page fault.
    tick = time.clock_gettime(CLOCK_MONOTONIC_COARSE)
    while time.clock_gettime(CLOCK_MONOTONIC_COARSE) == tick:
        pass
    before = time.monotonic()
    register[0] = 1
    return time.monotonic() - before


def mount(disk: str, folder: str) -> None:
    if libc.mount(disk.encode(), folder.encode(), b"ext4", MS_NOATIME, b"noinit_itable"):
        raise OSError(ctypes.get_errno(), f"cannot mount {disk} on {folder}")


def reseed(seed: int) -> None:
    """Seed the kernel, so that the trials of one snapshot draw different random numbers."""
    with Path("/dev/urandom").open("wb", buffering=0) as pool:
        pool.write(str(seed).encode())
        fcntl.ioctl(pool, RNDRESEEDCRNG)
    random.seed(os.urandom(16))
    # This moves the trial against the kernel's timers, and gives chance to tools that take no seed.
    delay = random.random()
    print(f"memshift: the kernel drew a delay of {delay:.6f} s", flush=True)
    time.sleep(delay)


def mount_data(disk: str, device: dict[str, Any] | None) -> list[str]:
    """Mount the data disk, through the disk model if there is one. Return the model's warnings."""
    try:
        disk, warnings = disk_model.serve(Device(**device), disk) if device else (disk, [])
    except Failed as error:
        sys.exit(f"memshift: failed: {error}")
    mount(disk, "/data")
    return warnings


def main(data_disk: str, results_disk: str) -> None:
    can_pause = PCI_DEVICES.exists()  # User-Mode Linux has no snapshots, and no bus.
    if can_pause:
        tools()  # This loads every parser.
    gc.freeze()  # What is loaded by now need never be searched for garbage.
    if can_pause:
        pause()
    mount(results_disk, "/results")
    if not SPEC.exists():
        sys.exit("memshift: failed: the kernel cannot pause for a snapshot; set MEMSHIFT_SNAPSHOTS=0")
    spec = json.loads(SPEC.read_bytes())
    reseed(spec["seed"])
    warnings = mount_data(data_disk, spec["machines"][0]["pool"]["device"])
    RAW.mkdir()
    agent.main(str(SPEC), "/data", str(RAW), warnings=warnings)
    os._exit(0)  # The agent leaves no file open, and the interpreter is slow to shut down.


if __name__ == "__main__":
    main(*sys.argv[1:])
