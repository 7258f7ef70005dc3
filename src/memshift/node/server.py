"""A tenant's server: started in the pool, and made ready from outside it."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

from memshift.node.cgroups import Cgroup
from memshift.node.containers import Container
from memshift.node.outcomes import Failed
from memshift.node.record import Record
from memshift.node.spec import Server

# Cassandra takes minutes to start in an emulated guest.
START_DEADLINE = 900.0
MIN_PAUSE = 0.2


class RunningServer:
    """It gets ready in a thread of its own, since the phases do not wait for a restarted server."""

    def __init__(
        self, spec: Server, tenant: str, container: Container, clients: Cgroup, record: Record
    ) -> None:
        self.spec = spec
        self.tenant = tenant
        self.container = container
        self.clients = clients
        self.record = record
        self.ready = False
        self.problem: str | None = None
        self.wrong_setting: str | None = None  # No lack of memory explains this one.
        self._log = record.folder / f"{container.slot}-server.txt"
        with self._log.open("ab") as log:
            self._process = container.spawn(spec.command, container.group, log)
        self._thread = threading.Thread(target=self._get_ready, daemon=True)
        self._thread.start()

    def wait(self, seconds: float | None = None) -> None:
        """Return once it is ready, has failed or has had this long."""
        self._thread.join(seconds)

    def failure(self) -> str | None:
        status = self._process.runtime.poll()
        if status is not None:
            return f"ended with status {status}: {self._log.read_text(errors='replace')[-400:].strip()}"
        return self.problem

    def reap(self) -> None:
        """Call this once the container has stopped, so that no step strays into the next one."""
        self._process.runtime.wait()
        self._thread.join()

    def _get_ready(self) -> None:
        began = time.monotonic()
        try:
            self._await_answer(began)
            if self.spec.after_start:
                self._step("after_start", self.spec.after_start)
            settings = self._read_settings()
            _evict(self.container.data)
        except (Failed, OSError) as error:
            self.problem = str(error)
        else:
            self.ready = True
            took = round(time.monotonic() - began, 3)
            self.record.event("server", self.tenant, "ready", start_s=took, settings=settings)

    def _await_answer(self, began: float) -> None:
        output = ""
        while self._process.runtime.poll() is None and (waited := time.monotonic() - began) < START_DEADLINE:
            # Each try costs CPU that the server needs, so they grow rarer.
            time.sleep(max(MIN_PAUSE, waited / 10))
            status, output = self.container.run(self.spec.ready, self.clients, START_DEADLINE)
            if status == 0:
                return
        raise Failed(f"answered no request within {START_DEADLINE:.0f} s: {output[-400:]}")

    def _step(self, name: str, command: str) -> str:
        status, output = self.container.run(command, self.clients, START_DEADLINE)
        if status:
            raise Failed(f"failed its {name} command, with status {status}: {output[-400:]}")
        return output

    def _read_settings(self) -> dict[str, str]:
        if not self.spec.settings:
            return {}
        rows = (line.split(maxsplit=1) for line in self._step("settings", self.spec.settings).splitlines())
        found = {row[0]: row[1].strip() for row in rows if len(row) == 2}
        for name, wanted in self.spec.expect.items():
            if found.get(name) != wanted:
                has = found.get(name, "nothing")
                self.wrong_setting = f"has {name} = {has}, where {wanted} was asked for"
                raise Failed(self.wrong_setting)
        return found


def _evict(data: Path) -> None:
    """Drop what starting read, such as a dump that now lives in memory, so that the data is cold."""
    for file in data.rglob("*"):
        if file.is_file() and not file.is_symlink():
            # The server may have just removed it.
            with suppress(FileNotFoundError), file.open("rb") as opened:
                os.fdatasync(opened.fileno())
                os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
