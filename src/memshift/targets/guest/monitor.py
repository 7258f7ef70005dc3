"""Saves and restores a guest through QMP, QEMU's control protocol, on its standard input and output."""

import contextlib
import json
import os
import subprocess
from collections.abc import Callable
from typing import Any

from memshift.errors import CannotRun


class Monitor:
    """QEMU must have been started with its guest stopped, so that no event is missed."""

    def __init__(self, qemu: subprocess.Popen[bytes]) -> None:
        assert qemu.stdin and qemu.stdout
        self._requests, self._replies = qemu.stdin, qemu.stdout
        self._pid = qemu.pid
        self._events: set[str] = set()

    def run(self, script: Callable[["Monitor"], None]) -> None:
        """Run a script of requests. If QEMU ends first, its console and its status tell why."""
        with contextlib.suppress(EOFError, BrokenPipeError):
            self._ask("qmp_capabilities")
            # The disks' contents stay in their files.
            self._ask(
                "migrate-set-capabilities", capabilities=[{"capability": "x-ignore-shared", "state": True}]
            )
            script(self)

    def save_when_paused(self) -> None:
        """Save the guest at its pause. It then goes on, finds no trial and powers off."""
        # QEMU's main thread should be second to see the pause, so it must not push the CPU's thread aside.
        with contextlib.suppress(OSError):
            os.sched_setscheduler(self._pid, os.SCHED_BATCH, os.sched_param(0))
        self._ask("cont")
        while "STOP" not in self._events:
            self._read()
        self._tell("savevm paused")
        self._ask("cont")

    def restore(self) -> None:
        self._tell("loadvm paused")
        self._ask("cont")

    def _tell(self, line: str) -> None:
        """Run a command of the human monitor, which answers only with errors."""
        if error := self._ask("human-monitor-command", **{"command-line": line}):
            raise CannotRun(f"{line}: {error}")

    def _ask(self, request: str, **arguments: object) -> Any:
        self._requests.write(json.dumps({"execute": request, "arguments": arguments}).encode() + b"\n")
        while "return" not in (reply := self._read()):
            if "error" in reply:
                raise CannotRun(f"{request}: {reply['error']['desc']}")
        return reply["return"]

    def _read(self) -> dict[str, Any]:
        try:
            reply: dict[str, Any] = json.loads(self._replies.readline())
        except ValueError:  # The line was cut off, or is the message of a failed assertion.
            raise EOFError from None
        if "event" in reply:
            self._events.add(reply["event"])
        return reply
