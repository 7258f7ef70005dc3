"""Estimates how long a trial takes on an emulated guest, for `plan` and the progress display."""

from memshift.node.spec import Phase
from memshift.spec.schedule import Schedule

# A trial's start from a snapshot, and a whole boot.
START_SECONDS, BOOT_SECONDS = 4, 8
# The host's seconds for each second of virtual time: when nothing runs, when the CPU is full at 1 ns an
# instruction, and when paced tools other than toucher run.
IDLE, SPINNING, PACED = 0.003, 5.0, 0.8
# The host's seconds for one of toucher's requests, with some misses among them.
REQUEST = 0.00015


def virtual_seconds(schedule: Schedule) -> float:
    """Estimate a trial's time from its work, since the virtual clock leaps over idle time."""
    machines = schedule.machines.values()
    work = sum(phase.duration * _pace(machine, phase) for machine in machines for phase in schedule.phases)
    return START_SECONDS * len(machines) + work * wall_seconds(schedule) / schedule.duration


def wall_seconds(schedule: Schedule) -> float:
    return min(schedule.typical or schedule.duration, schedule.duration)


def _pace(machine: Schedule, phase: Phase) -> float:
    full, requests, others = SPINNING / machine.pool.instruction_ns, 0.0, 0.0
    for tenant in machine.tenants:
        if (load := phase.load[tenant.name]).state != "active":
            continue
        rate = load.closed_loop.clients / load.closed_loop.think if load.closed_loop else load.rate
        if not rate:
            return full
        if tenant.workload.definition.load.line:
            requests += IDLE + rate * REQUEST
        else:
            others = PACED
    return min(full, IDLE + requests + others)
