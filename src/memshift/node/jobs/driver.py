"""Takes one job from its arrival to its end, and carries out what the policy asks for it."""

import os
import queue
import select
import shlex
import signal
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from memshift.node import cleanup
from memshift.node.container_lifecycle import ContainerLifecycle
from memshift.node.hierarchy import Hierarchy
from memshift.node.jobs.checkpoint import Checkpoint
from memshift.node.jobs.meter import JobMeter
from memshift.node.outcomes import Crashed, Failed
from memshift.node.policy_process import PolicyProcess
from memshift.node.spec import JobState, JobView, Tenant
from memshift.node.tool_run import Transcript

# A resumed job is no child of the agent, so its own shell leaves the exit status in a file.
STATUS_FILE = ".memshift-status"
KILLED = 128 + signal.SIGKILL


class JobDriver(ContainerLifecycle):
    def __init__(
        self, tenant: Tenant, data: Path, groups: Hierarchy, policy: PolicyProcess, meter: JobMeter
    ) -> None:
        super().__init__(tenant, data, groups, policy, meter.record)
        assert tenant.job
        self.job = tenant.job
        (self.load_run,) = self.program.load_runs
        self.meter = meter
        self.checkpoint = Checkpoint(self.container, groups.checkpoints())
        self.state: JobState = "due"
        self._orders: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._bell = os.eventfd(0, os.EFD_SEMAPHORE)
        # The agent holds both ends, so that the same pipe serves the job again after a suspension.
        self._output, self._job_output = os.pipe()
        self._exit: int | None = None  # a pidfd, readable once the container has ended
        self._transcript: Transcript | None = None
        self._playing = threading.RLock()

    def order(self, verb: str) -> None:
        """Start, suspend or resume the job, from any thread. The policy is told when it is done."""
        if verb not in self._moves():
            raise ValueError(f"a job can start, suspend or resume, but not {verb!r}")
        self._orders.put(verb)
        os.eventfd_write(self._bell, 1)

    def play(self, await_admission: bool) -> None:
        if not self.clock.wait_until(self.job.arrives):
            return
        self._become("queued")
        if not await_admission:
            self.order("start")
        with self._playing:
            while self.state != "ended" and not self.clock.cancelled.is_set():
                left = self.load_run.end - self.clock.now()
                if left <= 0:
                    self._end(None)
                else:
                    self._attend(min(left, 1.0))

    def clear(self) -> None:
        """Whatever way the trial ended, leave nothing running or checkpointed."""
        self.checkpoint.interrupt()
        with self._playing:
            cleanup.end_processes(self.container.group)
            self.container.stop()
            self.checkpoint.discard()

    def _moves(self) -> dict[str, tuple[JobState, JobState, Callable[[], None]]]:
        return {
            "start": ("queued", "starting", self._start),
            "suspend": ("running", "suspending", self._suspend),
            "resume": ("suspended", "resuming", self._resume),
        }

    def _attend(self, timeout: float) -> None:
        watched = [self._output, self._bell] + ([] if self._exit is None else [self._exit])
        ready = select.select(watched, [], [], timeout)[0]
        self._drain()
        if self._exit in ready:
            self._end(self._status())
        elif self._bell in ready:
            os.eventfd_read(self._bell)
            self._carry_out(self._orders.get())

    def _carry_out(self, verb: str) -> None:
        before, during, move = self._moves()[verb]
        if self.state != before:
            raise Crashed(f"the policy asked job {self.name!r} to {verb}, but it is {self.state}")
        self._become(during)
        began, usage = time.monotonic(), self.meter.usage(self.name)
        try:
            move()
        except Failed as error:
            if self.clock.now() >= self.load_run.end or self.clock.cancelled.is_set():
                return  # it was interrupted
            # It may have finished just before the dump.
            done = (self.container.scratch / STATUS_FILE).exists()
            if not done and verb != "start" and self.groups.oom_kills(self.name) == self._kills_at_start:
                raise Failed(f"job {self.name!r} could not {verb}: {error}") from None
            self._end(self._status() if done else KILLED, str(error))
            return
        if verb == "resume":
            usage = self.meter.usage(self.name)
        self.record.timing(verb, self.name, time.monotonic() - began, usage_bytes=usage)
        self._become("suspended" if verb == "suspend" else "running")

    def _start(self) -> None:
        self._kills_at_start = self.groups.oom_kills(self.name)
        listener = partial(self.policy.tenant_reported, self.name, self.job.rate)
        file = f"{self.container.slot}-{self.load_run.start}.txt"
        self._transcript = Transcript(self.program.parser, file, self.record, listener)
        script = f"sh -c {shlex.quote(self.load_run.command)}; echo $? > /tmp/{STATUS_FILE}"
        self.container.start(script, self._job_output)
        self._watch()

    def _suspend(self) -> None:
        self._unwatch()
        self.checkpoint.dump()

    def _resume(self) -> None:
        self.checkpoint.restore(self._job_output)
        self._watch()

    def _watch(self) -> None:
        assert self.container.init
        try:
            self._exit = os.pidfd_open(self.container.init)
        except ProcessLookupError:  # over already
            self._exit = os.eventfd(1)

    def _unwatch(self) -> None:
        if self._exit is not None:
            os.close(self._exit)
            self._exit = None

    def _drain(self) -> None:
        if self._transcript and select.select([self._output], [], [], 0)[0]:
            self._transcript.take(os.read(self._output, 1 << 20))

    def _status(self) -> int:
        file = self.container.scratch / STATUS_FILE
        return int((file.exists() and file.read_text().strip()) or KILLED)

    def _end(self, status: int | None, problem: str = "") -> None:
        """Record how the job ended. A status of None means that the trial's time is up."""
        ended = self.clock.now()
        self._unwatch()
        self._drain()
        self.record.event("job", self.name, "ended")
        self.meter.changed(self.name, "ended")
        self.clear()
        self._tell("ended")
        if not (run := self._transcript):
            return
        lasted, cause = status is None or ended > self.load_run.end, None
        # Hadoop's example jobs exit 0 even when they fail.
        if status is not None and (status or not run.complete):
            failure = problem or f"its job failed, with status {status}: {run.tail}"
            cause = self.blame_policy(failure, self._kills_at_start)
        row = {"tenant": self.name, "file": run.file, "start": self.load_run.start, "end": self.load_run.end}
        row |= {"ended": ended, "origin": run.origin, "earliest": run.launched, "lasted": lasted}
        self.record.log("runs", row | {"status": KILLED if status is None else status, "cut_short_by": cause})

    def _become(self, state: JobState) -> None:
        self.record.event("job", self.name, state)
        self.meter.changed(self.name, state)
        self._tell(state)

    def _tell(self, state: JobState) -> None:
        self.state = state
        self.policy.job_changed(self.name, JobView(state, self.job.least, self.job.most, self.job.arrives))
