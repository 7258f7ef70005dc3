"""Runs a trial's guests together, on the wall clock, and the host cache that they share.

A lab node runs it as `python3 -m memshift.node.hosting FOLDER SSD_FOLDER`. `targets.guest.hosted` makes
the folder:

    order.json      the trial's spec, and QEMU's arguments
    kernel, *.img   what all guests boot, and the disks of which each has a private view
    store           the host cache's program, if the trial has a cache
    m0/ m1/ ...     each guest's working directory, with the disk for its results
    host/           made here: the cache's counters, the host's events, and host.json
"""

import json
import os
import select
import socket
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from memshift.node import heartbeat
from memshift.node.clock import Clock
from memshift.node.host_cache.driver import CacheDriver
from memshift.node.outcomes import Cancelled
from memshift.node.record import Record
from memshift.node.spec import TrialSpec
from memshift.node.start_line import CALLED_OFF, GO, READY
from memshift.node.supervisor import Deadlines, Supervised, thread_times

ORDER, STORE, HOST, REPORT = "order.json", "store", "host", "host.json"
KERNEL, ROOT, DATA = SHARED = ("kernel", "root.img", "data.img")
QEMU = ("setpriv", "--pdeathsig=KILL", "qemu-system-x86_64")
POLL = 0.1


def guest_folder(index: int) -> str:
    """Return a machine's name in paths and in the host cache, because its own name can be any text."""
    return f"m{index}"


def host(folder: Path, ssd: Path, cancel: threading.Event) -> None:
    order = json.loads((folder / ORDER).read_text())
    spec = TrialSpec.from_json(order["spec"])
    names = [guest_folder(index) for index in range(len(spec.machines))]
    (folder / HOST).mkdir()
    record = Record(folder / HOST, Clock())
    _read_ahead(folder / DATA)
    with ExitStack() as stack:
        cache = None
        if spec.phases[0].cache:
            cache = stack.enter_context(CacheDriver(spec, names, folder / STORE, ssd, record))
        deadlines, guests, lines = Deadlines(spec.duration, order["silence"], cancel), [], []
        for name in names:
            ours, theirs = socket.socketpair()
            lines.append(stack.enter_context(ours))
            with theirs:
                words = [*QEMU, *order["qemu"][name], *(cache.devices[name] if cache else [])]
                words += ["-chardev", f"socket,id=start,fd={theirs.fileno()}", "-serial", "chardev:start"]
                guest = Supervised(words, folder / name, deadlines, pass_fds=[theirs.fileno()])
                guests.append(stack.enter_context(guest))
        facts = _follow(guests, spec.duration, cache, record.clock, cancel) if _start(lines, cancel) else {}
        lives = [{"hung": ended.hung, "status": ended.status} for ended in map(Supervised.wait, guests)]
    record.append(REPORT, json.dumps({"lives": lives, "facts": facts}).encode())


def _read_ahead(disk: Path) -> None:
    """Cache the disk's data on the host, so that the host's own disk does not set the cost of a miss."""
    with disk.open("rb", buffering=0) as file, suppress(OSError):  # An error means that no data is left.
        while True:
            start = file.seek(file.tell(), os.SEEK_DATA)
            end = file.seek(start, os.SEEK_HOLE)
            for offset in range(start, end, 1 << 20):
                os.pread(file.fileno(), min(1 << 20, end - offset), offset)


def _start(lines: list[socket.socket], cancel: threading.Event) -> bool:
    """Start all the guests at once, or none, since a guest without its neighbour measures something else."""
    waiting, whole = list(lines), True
    while waiting:
        if cancel.is_set():
            raise Cancelled
        for line in select.select(waiting, [], [], POLL)[0]:
            if (word := line.recv(1)) in (READY, b""):  # A kernel's probe of the port may send more.
                waiting.remove(line)
                whole &= word == READY
    for line in lines:
        with suppress(OSError):  # The guest has ended, and its console tells why.
            line.send(GO if whole else CALLED_OFF)
    return whole


def _follow(
    guests: list[Supervised], duration: int, cache: CacheDriver | None, clock: Clock, cancel: threading.Event
) -> dict[str, Any]:
    """Drive the host cache through the phases. Return how busy the host was meanwhile."""
    clock.cancelled = cancel
    clock.start(time.monotonic())
    first = latest = _waits(guests)
    loads = []
    for second in range(duration + 1):
        if not clock.wait_until(second):
            raise Cancelled
        if all(guest.watching.done() for guest in guests):  # Batch jobs can end early.
            break
        if cache:
            cache.tick(second)
        latest = latest | _waits(guests)
        loads.append(os.getloadavg()[0])
    waited = max((wait - first.get(thread, 0) for thread, wait in latest.items()), default=None)
    facts = {"host_load": round(sum(loads) / len(loads), 2)} if loads else {}
    return facts | ({} if waited is None else {"host_wait": round(waited / clock.now(), 4)})


def _waits(guests: list[Supervised]) -> dict[Path, float]:
    """Return the seconds for which each of their threads has waited for one of the host's CPUs."""
    return {thread: cpu.starved for guest in guests for thread, cpu in thread_times(guest.process).items()}


if __name__ == "__main__":
    heartbeat.start(virtual_time=False)
    host(Path(sys.argv[1]).absolute(), Path(sys.argv[2]), threading.Event())
