"""A sign of life on standard output, by which a target tells a slow node from a hung one."""

import os
import threading
import time
from pathlib import Path

from memshift.node.cgroups import read_quickly

BEAT = "memshift: alive"
PHASES_BEGIN = f"{BEAT}, and the phases begin"
PHASES_END = f"{BEAT}, and the phases end"
# In virtual time an idle guest's seconds cost the host nothing but these beats, so they grow rarer.
MAX_PAUSE = 4
IDLE = 0.9
UPTIME = Path("/proc/uptime")

_load_changed = threading.Event()


def say(line: str) -> None:
    os.write(1, f"{line}\n".encode())


def quicken() -> None:
    """Beat each second again, since the guest may be about to get busy."""
    _load_changed.set()


def start(virtual_time: bool) -> None:
    def beat() -> None:
        began, pause, idle = time.monotonic(), 1, 0.0
        while True:
            say(f"{BEAT} {time.monotonic() - began:.0f}")
            changed = _load_changed.wait(pause)
            _load_changed.clear()
            if virtual_time:
                before, idle = idle, float(read_quickly(UPTIME).split()[1])
                pause = MAX_PAUSE if not changed and before and idle - before > IDLE * pause else 1

    threading.Thread(target=beat, daemon=True).start()
