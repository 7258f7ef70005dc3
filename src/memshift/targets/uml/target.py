"""Prepares trials for User-Mode Linux, and chooses their clock."""

import logging

from memshift.images.cache import note_use
from memshift.images.kernels import BootableKernel, uml
from memshift.images.kernels.contents import Contents
from memshift.spec.digest import digest
from memshift.spec.kernel import Kernel
from memshift.spec.policy import Policy
from memshift.spec.schedule import Schedule
from memshift.targets.base import Check, Estimate
from memshift.targets.costs import Prices
from memshift.targets.local import LocalTarget, guests_that_fit, require_memory, usable_cores
from memshift.targets.tracepoints import traceable
from memshift.targets.uml import Options, limits
from memshift.targets.uml.checks import uml_checks
from memshift.targets.uml.stage import UmlStage

log = logging.getLogger(__name__)

PRICES = Prices(start=1, request=0.000017, idle=0.002, full=2.0, paced=0.1, server=0.6, swap=0.00008)


class Uml(LocalTarget):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._warned_of_clock: set[str] = set()
        self._built: dict[str, BootableKernel] = {}

    def checks(self) -> list[Check]:
        return uml_checks()

    def clock(self, schedule: Schedule) -> str:
        return "cpu" if limits.why_cpu_time_counts(schedule) else self.options.clock

    def kernel_contents(self, schedule: Schedule, kernel: Kernel, build: bool) -> Contents:
        kernel = self._as_built(kernel)
        if build and not limits.kernel_refusal(kernel):
            return Contents.built(kernel, self._build(kernel).folder)
        return uml.expected_contents(kernel)

    def refusal(self, schedule: Schedule, policy: Policy, kernel: Contents) -> str | None:
        return limits.refusal(schedule, policy, kernel.kernel, self.clock(schedule))

    def jobs_for(self, schedules: list[Schedule], trials: int) -> int:
        """A few more trials than cores share the cores, since a second round would leave some idle."""
        is_virtual = all(self.clock(schedule) == "virtual" for schedule in schedules)
        if (
            is_virtual
            and usable_cores() < trials < 2 * usable_cores()
            and trials <= guests_that_fit(schedules, self.tracing)
        ):
            return trials
        return self.default_jobs(schedules)

    def trial_seconds(self, schedule: Schedule) -> float:
        return PRICES.trial_seconds(schedule)

    def kernel_cost(self, kernel: Kernel) -> Estimate:
        return Estimate(*uml.uml_cost(self._as_built(kernel)))

    def prepare(self, schedule: Schedule, kernel: Kernel) -> UmlStage:
        require_memory(schedule, self.tracing)
        clock = self.clock(schedule)
        if clock != self.options.clock and schedule.name not in self._warned_of_clock:
            self._warned_of_clock.add(schedule.name)
            why = limits.why_cpu_time_counts(schedule)
            log.warning("%s runs on the cpu clock, which does not repeat exactly: %s", schedule.name, why)
        kernel = self._as_built(kernel)
        return UmlStage(schedule, kernel, self._build(kernel), clock, self.options.silence, self.tracing)

    def _as_built(self, kernel: Kernel) -> Kernel:
        return limits.without_huge_pages(traceable(kernel) if self.tracing else kernel)

    def _build(self, kernel: Kernel) -> BootableKernel:
        """Look a Debian source up only once, since hashing the list of its files takes a while."""
        if not kernel.source.package:
            return uml.build_uml_kernel(kernel)
        key = digest(kernel.source.model_dump(), kernel.patches, kernel.config)
        if key not in self._built:
            self._built[key] = uml.build_uml_kernel(kernel)
        note_use(self._built[key].folder)
        return self._built[key]


TARGET = Uml
