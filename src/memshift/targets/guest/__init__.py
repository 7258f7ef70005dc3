"""The `guest` target: each trial boots a QEMU guest of its own on this machine."""

import itertools
import logging
import os
import threading
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from memshift.errors import BadInput, CannotRun
from memshift.images.cache import entry_path
from memshift.images.datasets import data_disk_key
from memshift.images.image import image_key
from memshift.images.kernels import build_kernel, kernel_cost
from memshift.node.host import meminfo
from memshift.spec.document import unknown
from memshift.spec.kernel import Kernel
from memshift.spec.schedule import Schedule
from memshift.spec.trial import held_bytes
from memshift.spec.units import MIB, format_size
from memshift.targets.base import Assignment, Check, Estimate, Lane, Options, Stage, Target, in_turn
from memshift.targets.guest import costs, qemu, snapshots
from memshift.targets.guest.checks import host_checks
from memshift.targets.guest.stage import GuestStage

log = logging.getLogger(__name__)

CLOCKS = ("virtual", "wall")
# What the guest's kernel and agent take, with room to spare.
SYSTEM_MEMORY = 288 * MIB
QEMU_MEMORY = 512 * MIB

# Rough costs on two cores without KVM, for `plan` and the first guess at the time left.
BOOT_SECONDS = 8
IMAGE_COST = Estimate(90, 1200 * MIB)


def guest_memory(schedule: Schedule) -> int:
    """The same machine for every policy, `ample` included. Where a trial has several, they are alike."""
    if schedule.pools:
        return max(map(guest_memory, schedule.machines.values()))
    outside = 0
    for tenant in schedule.tenants:
        outside += tenant.memory("outside") + held_bytes(tenant, schedule.phases)
    return -(-(round(schedule.pool.ample * 1.05) + outside + SYSTEM_MEMORY) // (32 * MIB)) * 32 * MIB


def host_memory(schedule: Schedule, together: bool = True) -> int:
    """What a trial may take of the machine that hosts it, with its guests `together` or in turn."""
    # What a guest writes to its disks stays in QEMU's memory.
    each = [
        guest_memory(schedule) + QEMU_MEMORY + part.pool.swap + sum(tenant.data for tenant in part.tenants)
        for part in schedule.machines.values()
    ]
    cached = max((phase.cache.cost for phase in schedule.phases if phase.cache), default=0)
    return (sum(each) if together else max(each)) + cached


def hosted_cpus(schedule: Schedule, cores: int, most: int = 4) -> int:
    """For each guest, so that none waits for another, or keeps the store waiting."""
    return max(1, min(most, (cores - schedule.has_cache) // len(schedule.machines)))


class Guest(Target):
    boots_images = True
    models_disk = True

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        if options.clock not in CLOCKS:
            raise BadInput(unknown("clock", options.clock, CLOCKS))
        if options.clock == "virtual" and options.cpus not in (None, 1):
            raise BadInput("virtual time allows one CPU only: drop --cpus, or add --clock wall")
        self.cores = len(os.sched_getaffinity(0))
        self.cpus = 1 if options.clock == "virtual" else options.cpus or max(2, min(4, self.cores))
        self._told_of_clock = False
        self._kvm: bool | None = None

    def checks(self) -> list[Check]:
        return host_checks()

    def default_jobs(self, schedules: list[Schedule]) -> int:
        schedules = [schedule for schedule in schedules if not self.runs_alone(schedule)]
        if self.options.clock == "wall" or not schedules:  # guests side by side would disturb each other
            return 1
        fitting = meminfo("MemAvailable") // max(map(self._host_memory, schedules))
        return max(1, min(self.cores, fitting))

    def runs_alone(self, schedule: Schedule) -> bool:
        return schedule.has_cache

    def lanes(self, trials: list[Assignment], jobs: int, cancel: threading.Event) -> list[Lane]:
        """The lane that ends last goes on with the trials that need a quiet host."""
        alone = in_turn([trial for trial in trials if self.runs_alone(trial.schedule)], 1, cancel)
        abreast = in_turn([trial for trial in trials if not self.runs_alone(trial.schedule)], jobs, cancel)
        ended = itertools.count(1)

        def and_then(lane: Lane) -> Lane:
            yield from lane
            if next(ended) == len(abreast):
                yield from alone[0]

        return list(map(and_then, abreast)) if alone and abreast else alone or abreast

    def trial_seconds(self, schedule: Schedule) -> float:
        if self._clock(schedule) == "virtual":
            return costs.virtual_seconds(schedule)
        return BOOT_SECONDS + costs.wall_seconds(schedule)

    def estimate_builds(self, schedules: list[Schedule], kernels: list[Kernel]) -> Estimate:
        builds = {entry_path("images", image_key(schedule.workloads)): IMAGE_COST for schedule in schedules}
        for schedule in schedules:
            data = sum(tenant.data for tenant in schedule.tenants)
            builds[entry_path("disks", data_disk_key(schedule))] = Estimate(5 + data / (50 * MIB), 2 * data)
        missing = [cost for entry, cost in builds.items() if not entry.exists()]
        missing += [Estimate(*kernel_cost(kernel)) for kernel in kernels]
        return Estimate(sum(cost.seconds for cost in missing), sum(cost.disk_bytes for cost in missing))

    def prepare(self, schedule: Schedule, kernel: Kernel) -> Stage:
        clock, cpus = self._clock(schedule), self.cpus
        guests = len(schedule.machines) if clock == "wall" else 1
        if guests * guest_memory(schedule) > meminfo("MemTotal"):
            needed, found = format_size(guest_memory(schedule)), format_size(meminfo("MemTotal"))
            what = "a guest" if guests == 1 else f"{guests} guests"
            raise CannotRun(f"{schedule.name} needs {what} of {needed}, but this machine has {found}")
        if clock == "wall" and schedule.needs_host:
            cpus = self.options.cpus or hosted_cpus(schedule, self.cores)
        if clock != self.options.clock and not self._told_of_clock:
            self._told_of_clock = True
            log.warning("A schedule with a host cache runs on the wall clock, so keep this machine quiet")
        machine = qemu.Machine(clock, "tcg", cpus, guest_memory(schedule), self._qemu_version)
        # On the wall clock a restored guest would see its time jump, and with KVM a boot is quick.
        if clock == "virtual":
            machine = replace(
                machine, snapshot=snapshots.wanted(), instruction_ns=schedule.pool.instruction_ns
            )
        bootable = build_kernel(kernel)
        if clock == "wall" and qemu.kvm_offered() and self._kvm_works(bootable.image):
            machine = replace(machine, accelerator="kvm")
        return GuestStage(schedule, kernel, bootable, machine, self.options.silence)

    def _kvm_works(self, kernel: Path) -> bool:
        """Probed once, or one campaign could mix emulated guests with others."""
        if self._kvm is None:
            self._kvm = qemu.boots(kernel, "kvm")
            if not self._kvm:
                log.warning("No kernel booted under KVM, so every guest is emulated")
        return self._kvm

    def _clock(self, schedule: Schedule) -> str:
        """A guest that waits for its host is outside virtual time, and its controls must run as it does."""
        return "wall" if schedule.has_cache else self.options.clock

    @cached_property
    def _qemu_version(self) -> str:
        return qemu.version()

    @staticmethod
    def _host_memory(schedule: Schedule) -> int:
        return host_memory(schedule, together=False)


TARGET = Guest
