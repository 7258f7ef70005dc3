"""A trial's jobs, all together."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from memshift.node.hierarchy import Hierarchy
from memshift.node.jobs.driver import JobDriver
from memshift.node.jobs.meter import JobMeter
from memshift.node.policy_process import PolicyProcess
from memshift.node.record import Record
from memshift.node.spec import Tenant


class Batch:
    def __init__(
        self, jobs: list[Tenant], data: Path, groups: Hierarchy, policy: PolicyProcess, record: Record
    ) -> None:
        self.meter = JobMeter(groups, record)
        self.drivers = {job.name: JobDriver(job, data, groups, policy, self.meter) for job in jobs}
        policy.answer_requests(self._order)

    @property
    def done(self) -> bool:
        return all(driver.state == "ended" for driver in self.drivers.values())

    def threads(self, await_admission: bool) -> list[Callable[[], None]]:
        plays = [partial(driver.play, await_admission) for driver in self.drivers.values()]
        return [self.meter.run, *plays] if plays else []

    def wind_down(self) -> None:
        """Stop the meter, and any suspension or resumption that is under way, since the trial is over."""
        self.meter.stopped.set()
        for driver in self.drivers.values():
            driver.checkpoint.interrupt()

    def clear(self) -> None:
        self.wind_down()
        for driver in self.drivers.values():
            driver.clear()
            group, checkpoint = driver.container.group, driver.checkpoint.folder.exists()
            left = {"processes": len(group.processes()), "checkpoint": checkpoint}
            self.meter.record.event("cleared", driver.name, f"leaves {left}", **left)

    def _order(self, verb: str, job: str) -> None:
        if job not in self.drivers:
            raise ValueError(f"only a job can be asked to {verb}, and {job!r} is none")
        self.drivers[job].order(verb)
