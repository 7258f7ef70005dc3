"""Suspends a container to the disk with CRIU, and resumes it."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memshift.node.cgroups import Cgroup
from memshift.node.containers import Container, launch
from memshift.node.outcomes import Failed, Unsupported

CRIU = "/usr/local/bin/run-criu"  # from the tool `checkpointing`
MIB = 1 << 20
# CRIU pins up to 32 MiB of a job's pages in pipes, and those that were swapped must first come back.
DUMP_HEADROOM = 40 * MIB
# The restored processes are its children, so it must itself run in the job's cgroup.
RESTORE_HEADROOM = 8 * MIB
# CRIU wants the container's root to be a mount point, and to write in /tmp. These mounts end with it.
_OWN_MOUNTS = 'mount --bind "$0" "$0"; [ -w /tmp ] || mount -t tmpfs criu /tmp; exec "$@"'


class Checkpoint:
    """One job's image. The cgroup `outside` moves it to and from the disk, under the tenants' cap."""

    def __init__(self, container: Container, outside: Cgroup) -> None:
        self.container = container
        self.outside = outside
        self.folder = container.data.with_name(f"{container.slot}.checkpoint")
        self._network: int | None = None
        self._criu: subprocess.Popen[bytes] | None = None
        self._given_up = False

    def dump(self) -> None:
        """End the container, which frees its memory, and return once the image is only on the disk."""
        container = self.container
        self.discard()
        self.folder.mkdir()
        # Kept as it is, since CRIU could only save and lock it with netfilter, which guests lack.
        self._network = os.open(f"/proc/{container.init}/ns/net", os.O_RDONLY)
        mounts = [f"--external=mnt[{target}]:{target}" for target in container.binds]
        with _headroom(container.group, DUMP_HEADROOM):
            self._run_criu(self.outside, "dump", f"--tree={container.init}", *mounts)
        container.stop()
        # Without this file the job's clocks go on through the suspension, so they stay the trial's.
        (self.folder / "timens-0.img").unlink(missing_ok=True)
        for file in self.folder.iterdir():
            with file.open("rb") as image:
                os.fsync(image.fileno())
                os.posix_fadvise(image.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def restore(self, output: int) -> None:
        """Restore the container. `output` is the pipe that it wrote to."""
        container, pid_file = self.container, self.folder / "init.pid"
        # Read here, or the image's page cache would push the job's own pages out to swap.
        self._run(self.outside, ["cat", *map(str, self.folder.glob("*.img"))])
        options = [f"--external=mnt[{target}]:{source}" for target, source in container.binds.items()]
        options += [f"--inherit-fd=fd[{output}]:pipe:[{os.fstat(output).st_ino}]", f"--pidfile={pid_file}"]
        options += ["--restore-detached", f"--root={container.root_folder}"]
        with _headroom(container.group, RESTORE_HEADROOM):
            self._run_criu(container.group, "restore", *options, keep=(output,))
        container.init = int(pid_file.read_text())
        self.discard()

    def interrupt(self) -> None:
        """Give up the dump or restore that is under way, and any later one. Any thread may call this."""
        self._given_up = True
        if (criu := self._criu) and criu.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(criu.pid, signal.SIGKILL)

    def discard(self) -> None:
        if self._network is not None:
            os.close(self._network)
            self._network = None
        if self.folder.exists():
            shutil.rmtree(self.folder)

    def _run_criu(self, group: Cgroup, verb: str, *options: str, keep: tuple[int, ...] = ()) -> None:
        enter = ["nsenter", f"--net=/proc/{os.getpid()}/fd/{self._network}"]
        enter += ["unshare", "--mount", "sh", "-ec", _OWN_MOUNTS, str(self.container.root_folder)]
        common = [f"--images-dir={self.folder}", "--manage-cgroups=ignore", "--file-locks", "-v1"]
        self._run(group, [*enter, CRIU, verb, *common, *options], keep)

    def _run(self, group: Cgroup, command: list[str], keep: tuple[int, ...] = ()) -> None:
        log = self.container.bundle / "criu.log"
        with log.open("wb") as errors:
            self._criu = launch(group, command, stdout=subprocess.DEVNULL, stderr=errors, pass_fds=keep)
        if self._given_up:
            self.interrupt()
        # Waiting with a timeout would poll, which adds up to 50 ms to the time that is being measured.
        if status := self._criu.wait():
            raise Failed(f"CRIU ended with status {status}: {log.read_text(errors='replace').strip()[-600:]}")


@contextmanager
def _headroom(group: Cgroup, size: int) -> Iterator[None]:
    limit = group.read("memory.max")
    raised = group.set("memory.max", limit if limit == "max" else int(limit) + size)
    try:
        yield
    finally:
        if group.read("memory.max") == raised:  # or else the policy has died, and its limits were lifted
            group.write("memory.max", limit)


def probe(data: Path, outside: Cgroup) -> str:
    """Suspend and resume a container. That also loads CRIU, and caches what it finds out about the kernel."""
    container = Container("criu-probe", data / "criu-probe", outside)
    container.data.mkdir()
    checkpoint = Checkpoint(container, outside)
    reading, writing = os.pipe()
    try:
        container.start(output=writing)
        checkpoint.dump()
        checkpoint.restore(writing)
    except Failed as error:
        raise Unsupported(f"containers cannot be suspended on this kernel: {error}") from None
    finally:
        container.stop()
        checkpoint.discard()
        container.data.rmdir()
        os.close(reading)
        os.close(writing)
    return "CRIU suspended and resumed a container"
