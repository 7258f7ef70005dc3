"""Gives each guest a core of the host to itself.

The kernel and its processes hand over to each other at every system call. That is several times quicker on
one core than between two.
"""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# The field of /proc/PID/stat that names the last core, counted from the end of the program's name.
_LAST_CORE = 36


@contextmanager
def own_core() -> Iterator[int]:
    """Claim a core that no other guest on this machine has. If all are taken, share one."""
    # The scheduler has probably put this thread on an idle core, so that one is tried first.
    current = int(Path("/proc/thread-self/stat").read_text().rpartition(")")[2].split()[_LAST_CORE])
    with socket.socket(socket.AF_UNIX) as claim:
        for core in sorted(os.sched_getaffinity(0), key=lambda core: core != current):
            try:
                # An abstract name is no file, and is free again however its holder ends.
                claim.bind(f"\0memshift-core-{core}")
            except OSError:
                continue
            current = core
            break
        yield current
