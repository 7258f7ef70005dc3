"""One SSH connection to the node helper, whose code is sent over it so that nothing need be installed."""

import json
import os
import select
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from memshift.images.agent import helper_zip
from memshift.node.outcomes import Cancelled
from memshift.targets.lab.inventory import Host

READY = b"memshift helper ready\n"
CHUNK = 1 << 20
# sudo may or may not have taken a password from the input, so what comes before the size is passed over.
_BOOTSTRAP = f"""
import os, sys
os.write(1, {READY!r})
size = next(int(line[7:]) for line in sys.stdin.buffer if line.startswith(b"helper "))
code = os.memfd_create("helper")
os.write(code, sys.stdin.buffer.read(size))
sys.path.insert(0, "/proc/self/fd/%d" % code)
from memshift.node.helper.serve import serve
serve()
"""


class Dropped(Exception):
    """The link could not be made, or broke."""


class Refused(Exception):
    """The node answered, and cannot do what was asked."""


class Link:
    def __init__(self, host: Host, stop: Callable[[], bool], connect_seconds: int) -> None:
        self.stop = stop
        self._unread = bytearray()
        python = shlex.join([host.python, "-IBS", "-c", _BOOTSTRAP])
        sudo = "sudo -S -p ''" if host.sudo_password else "sudo -n"
        script = f'[ "$(id -u)" = 0 ] && exec "$@"; exec {sudo} "$@"'
        options = {"ConnectTimeout": connect_seconds, "ServerAliveInterval": connect_seconds // 3}
        options |= {"ServerAliveCountMax": 3}
        words = [word for name, value in options.items() for word in ("-o", f"{name}={value}")]
        with ExitStack() as cleanup:
            self._errors = cleanup.enter_context(tempfile.TemporaryFile())
            # In a session of its own: Ctrl-C must leave the link up, for the node's lock to be released.
            self._ssh = subprocess.Popen(
                [*host.ssh, *words, "--", host.address, f"sh -c {shlex.quote(script)} sh {python}"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                start_new_session=True,
            )
            cleanup.enter_context(self._ssh)
            cleanup.callback(self._ssh.kill)
            assert self._ssh.stdin and self._ssh.stdout
            self._to, self._from = self._ssh.stdin.fileno(), self._ssh.stdout.fileno()
            os.set_blocking(self._to, False)
            self._deadline = time.monotonic() + 4 * connect_seconds
            self._send(f"{host.sudo_password}\n".encode())
            while not self._line().endswith(READY):  # A login script may print too.
                pass
            self._send(b"helper %d\n" % len(helper_zip()) + helper_zip())
            self.close = cleanup.pop_all().close

    def call(self, name: str, arguments: dict[str, Any], seconds: float, payload: bytes = b"") -> Any:
        self._deadline = time.monotonic() + seconds
        request = {"call": name, "arguments": arguments, "bytes": len(payload)}
        self._send(json.dumps(request).encode() + b"\n" + payload)
        reply = json.loads(self._line())
        while len(self._unread) < reply["bytes"]:
            self._receive()
        if "error" in reply:
            raise Refused(reply["error"])
        return reply["result"] if "result" in reply else self._take(reply["bytes"])

    def _send(self, content: bytes) -> None:
        rest = memoryview(content)
        while rest:
            self._wait([], [self._to])
            try:
                rest = rest[os.write(self._to, rest[:CHUNK]) :]
            except BrokenPipeError:
                raise self._dropped("the link broke") from None

    def _line(self) -> bytes:
        while b"\n" not in self._unread:
            self._receive()
        return self._take(self._unread.index(b"\n") + 1)

    def _take(self, size: int) -> bytes:
        taken = bytes(self._unread[:size])
        del self._unread[:size]
        return taken

    def _receive(self) -> None:
        self._wait([self._from], [])
        if not (content := os.read(self._from, CHUNK)):
            raise self._dropped("the link broke")
        self._unread += content

    def _wait(self, readable: list[int], writable: list[int]) -> None:
        while not self.stop():
            if any(select.select(readable, writable, [], 0.2)):
                return
            if time.monotonic() > self._deadline:
                raise self._dropped("it does not answer")
        raise Cancelled

    def _dropped(self, otherwise: str) -> Dropped:
        said = os.pread(self._errors.fileno(), CHUNK, 0).decode(errors="replace").splitlines()
        lines = [
            line.strip() for line in said if line.strip() and not line.startswith("Warning: Permanently")
        ]
        return Dropped(" ".join(lines[-2:]) or otherwise)
