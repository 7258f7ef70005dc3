"""Reads the usage and limit of the jobs that hold memory, for the metrics that integrate them over time."""

import itertools
import threading

from memshift.node.hierarchy import Hierarchy
from memshift.node.record import Record
from memshift.node.spec import HOLDING, JobState

# A limit is a staircase that usage climbs, so readings in step with a policy's cycle would be biased.
# No round period comes near a multiple of this one, the golden section of a second.
PERIOD = 0.381966


class JobMeter:
    def __init__(self, groups: Hierarchy, record: Record) -> None:
        self.groups = groups
        self.record = record
        self.stopped = threading.Event()
        self._states: dict[str, JobState] = {}
        self._limits: dict[str, int | None] = {}

    def usage(self, job: str) -> int | None:
        """Return its anonymous and file memory, or None if it has no memory cgroup of its own."""
        return self.groups.tenants[job].resident()

    def changed(self, job: str, state: JobState) -> None:
        """Call it before the agent begins to start, suspend or resume the job."""
        self._states[job] = state
        if state in HOLDING:
            self._limits[job] = self._limit(job)
            self._log([job])

    def run(self) -> None:
        for reading in itertools.count(1):
            if self.stopped.wait(reading * PERIOD - self.record.clock.now()):
                return
            if holding := [job for job, state in list(self._states.items()) if state in HOLDING]:
                self._log(holding)

    def _limit(self, job: str) -> int | None:
        group = self.groups.tenants[job]
        limit = group.read("memory.max") if group.file("memory.max").exists() else "max"
        return None if limit == "max" else int(limit)

    def _log(self, jobs: list[str]) -> None:
        readings = {}
        for job in jobs:
            limit = self._limit(job)
            # The extra memory that CRIU is lent is not the job's.
            if self._states[job] == "running":
                self._limits[job] = limit
            readings[job] = (self.usage(job), self._limits.get(job, limit))
        self.record.log("job-memory", {"t": round(self.record.clock.now(), 3), "jobs": readings})
