"""DoubleDecker in the host: starts the store, tells it sizes and weights, and reads its counters."""

import json
import re
import select
import subprocess
import tempfile
import threading
import time
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from memshift.node.outcomes import Failed
from memshift.node.spec import LEVELS

PAGE = 4096
MODES = ("hybrid", "exclusive")
MAX_WEIGHT = 10_000
FAULT = "cache fault"  # Events of this kind report what went wrong with the cache.
ANSWER_DEADLINE = 60.0  # After this many seconds without an answer, the store counts as hung.

Counters = dict[str, Any]


class StoreDied(Failed):
    """The store has ended. The guests go on, and every lookup misses."""


@dataclass(frozen=True)
class Settings:
    """The store's settings. Sizes are in bytes, and are rounded down to whole pages."""

    memory: int = 0
    ssd: int = 0
    mode: str = "hybrid"
    upper: float = 63 / 64  # The part of each level that may fill.
    promotion_gap: int = 64 << 20  # Promotion leaves this much of the memory level free.
    batch: int = 1  # This many pages leave a level when it passes `upper`.
    ssd_latency: float = 0.0  # A get from the SSD takes at least this many seconds.

    def __post_init__(self) -> None:
        """Check the settings, apart from the upper bounds, which the store checks."""
        if self.mode not in MODES:
            raise ValueError(f"the mode must be {' or '.join(MODES)}, not {self.mode!r}")
        for name in ("memory", "ssd", "promotion_gap", "batch"):
            if type(value := getattr(self, name)) is not int or value < 0:
                raise ValueError(f"{name} must be a whole number, 0 or more, not {value!r}")
        for name in ("upper", "ssd_latency"):
            if not 0 <= (value := getattr(self, name)) <= 1:
                raise ValueError(f"{name} must be from 0 to 1, not {value!r}")
        for name in LEVELS:
            if (size := getattr(self, name)) > 0 and size // PAGE * self.upper < 1:
                raise ValueError(f"{name} has {size} bytes, which leaves no page below the upper threshold")

    def command(self) -> str:
        sizes = f"{self.memory // PAGE} {self.ssd // PAGE}"
        thresholds = f"{round(self.upper * 1e6)} {self.promotion_gap // PAGE} {self.batch}"
        return f"set {sizes} {self.mode} {thresholds} {round(self.ssd_latency * 1e6)}"


def check_owner(name: str, *weights: int) -> None:
    """Check the name and the weights of a VM or a container."""
    if not re.fullmatch(r"[A-Za-z0-9_.-]{1,31}", name):
        raise ValueError(f"{name!r} must be 1 to 31 letters, digits, '_', '.' or '-'")
    for weight in weights:
        if type(weight) is not int or not 0 <= weight <= MAX_WEIGHT:
            raise ValueError(f"{name}'s weights must be whole numbers from 0 to {MAX_WEIGHT}, not {weight!r}")


class HostCache(AbstractContextManager["HostCache"]):
    """A running store, which threads may share. It ends with this process, and leaves no file on the SSD."""

    def __init__(self, program: Path, settings: Settings, ssd_folder: Path) -> None:
        self.settings = settings
        self._lock = threading.RLock()
        self._vms: set[str] = set()
        self._last: Counters = {"ssd_fault": "", "vms": {}}
        self._death: str | None = None
        # Not in the trial's folder, since a socket's path is limited to 107 bytes.
        self._folder = tempfile.TemporaryDirectory(prefix="doubledecker-")
        self._log = Path(self._folder.name, "log")
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [program, self._folder.name, ssd_folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        self.pid = self._process.pid
        try:
            self._ask(settings.command())
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

    def add_vm(self, name: str, memory_weight: int = 1, ssd_weight: int = 1) -> list[str]:
        """Add a VM, and return the arguments that connect one QEMU at a time as that VM."""
        if name in self._vms:
            raise ValueError(f"there is a VM {name!r} already")
        self._weigh(name, memory_weight, ssd_weight)
        self._vms.add(name)
        path = str(self.socket(name)).replace(",", ",,")
        device = "ivshmem-doorbell,chardev=doubledecker"
        return ["-chardev", f"socket,id=doubledecker,path={path}", "-device", device]

    def socket(self, name: str) -> Path:
        return Path(self._folder.name, f"{name}.sock")

    def set_weights(self, name: str, memory_weight: int, ssd_weight: int) -> None:
        if name not in self._vms:
            raise ValueError(f"there is no VM {name!r}")
        self._weigh(name, memory_weight, ssd_weight)

    def change(self, **fields: Any) -> None:
        """Change these fields of `Settings`. Pages then move in the background."""
        with self._lock:
            settings = replace(self.settings, **fields)
            self._ask(settings.command())
            self.settings = settings

    def settle(self, deadline: float = ANSWER_DEADLINE) -> Counters:
        """Wait until no page has to move, and return the counters of that moment."""
        end = time.monotonic() + deadline
        while (counters := self._read_counters())["moving"]:
            if time.monotonic() > end:
                raise Failed(f"the cache's pages are still moving after {deadline:g} s")
            time.sleep(0.001)
        return counters

    def counters(self) -> Counters | None:
        """Return the page counts of the cache, its `vms` and their `containers`, or None if it has died."""
        try:
            return self._read_counters()
        except StoreDied:
            return None

    def faults(self) -> list[str]:
        """Describe whatever has cost the guests hits that they should have had."""
        self.counters()
        return _faults(self._last) + ([self._death] if self._death else [])

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.faults()  # Read them now, so that they can still be asked for.
        with self._lock:
            if self._process.stdin and not self._process.stdin.closed:
                with suppress(subprocess.TimeoutExpired):
                    self._process.communicate(timeout=ANSWER_DEADLINE)
                self.kill()
                if self._process.returncode:
                    self._note_death()
            self._folder.cleanup()

    def _weigh(self, name: str, memory_weight: int, ssd_weight: int) -> None:
        check_owner(name, memory_weight, ssd_weight)
        self._ask(f"vm {name} {memory_weight} {ssd_weight}")

    def _read_counters(self) -> Counters:
        with self._lock:
            self._last = self._ask("counters")
            return self._last | {"faults": _faults(self._last), "resident_bytes": self._resident_bytes()}

    def _resident_bytes(self) -> int:
        with suppress(FileNotFoundError, ProcessLookupError):
            if pages := int(Path(f"/proc/{self.pid}/statm").read_text().split()[1]):
                return pages * PAGE
        raise StoreDied(self._note_death())

    def _ask(self, command: str) -> Counters:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        with self._lock:
            if self._death or requests.closed:
                raise StoreDied(self._death or "the cache's store has been closed")
            with suppress(BrokenPipeError):
                requests.write(f"{command}\n".encode())
                requests.flush()
            if not select.select([answers], [], [], ANSWER_DEADLINE)[0]:
                self._death = f"the cache's store was silent for {ANSWER_DEADLINE:g} s, and was ended"
                self.kill()
            line = answers.readline()
            if not line.endswith(b"\n"):
                raise StoreDied(self._note_death())
        answer: Counters = json.loads(line)
        if "error" in answer:
            raise ValueError(answer["error"])
        return answer

    def _note_death(self) -> str:
        if not self._death:
            status = self._process.wait()
            cause = f"of signal {-status}" if status < 0 else f"with status {status}"
            tail = self._log.read_text(errors="replace").strip()[:2000]
            self._death = f"the cache's store died {cause}" + (f": {tail}" if tail else "")
        return self._death


def _faults(counters: Counters) -> list[str]:
    found = [f"the cache gave up its SSD level: {counters['ssd_fault']}"] if counters["ssd_fault"] else []
    for name, vm in counters["vms"].items():
        if vm["bad_requests"]:
            found.append(f"{name} lost its cached pages for making bad requests ({vm['bad_requests']})")
        if stalls := vm["stalls"]:
            found.append(f"{name} lost its cached pages when it gave up waiting for the store ({stalls})")
    return found
