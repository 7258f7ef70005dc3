"""Roughly what a trial takes on User-Mode Linux, for `plan` and the first guess at the time left."""

from memshift.node.spec import Phase
from memshift.spec.schedule import Schedule
from memshift.targets.uml.limits import paced_rate

START_SECONDS = 1
# The host's seconds for each of the guest's: when nothing runs, when the CPU is full, when paced tools other
# than toucher run, and when a server does.
IDLE, SPINNING, PACED, SERVER = 0.002, 2.0, 0.1, 0.6
# The host's seconds for one of toucher's requests. Nearly all of it is one system call under ptrace.
REQUEST = 0.00002


def trial_seconds(schedule: Schedule) -> float:
    machines = schedule.machines.values()
    work = sum(phase.duration * _pace(machine, phase) for machine in machines for phase in schedule.phases)
    lasts = min(schedule.typical or schedule.duration, schedule.duration)
    return START_SECONDS * len(machines) + work * lasts / schedule.duration


def _pace(machine: Schedule, phase: Phase) -> float:
    pace = IDLE
    for tenant in machine.tenants:
        if (load := phase.load[tenant.name]).state != "active":
            continue
        if not (rate := tenant.job.rate if tenant.job else paced_rate(load)):
            return SPINNING
        definition = tenant.workload.definition
        pace += rate * REQUEST if definition.load.line else SERVER if definition.server else PACED
    return pace
