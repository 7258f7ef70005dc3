"""Resolves the sizes of a schedule's batch jobs, and checks that the rest of the schedule suits them."""

from dataclasses import replace
from typing import Any

from memshift.node.spec import Job, Load
from memshift.spec.document import Document
from memshift.spec.schedule_file import JobEntry, ScheduleFile
from memshift.spec.tool import load_tool
from memshift.spec.units import MIB, PAGE, format_size
from memshift.spec.workload import Workload

# A container cannot start with less.
MIN_JOB = 4 * MIB
# Nicodemus (2020) starts a job of 4 GiB at 512 MiB.
DEFAULT_MIN = 1 / 8


def suspendable(workload: Workload) -> Workload:
    """Add the checkpointing tools, since all policies share one image and some suspend jobs."""
    return replace(workload, tools=[*workload.tools, load_tool("checkpointing")])


def resolve(
    document: Document, name: str, entry: JobEntry, workload: Workload, values: dict[str, Any], pool: int
) -> Job:
    at, definition = ("tenants", name, "job"), workload.definition
    if not definition.load.batch or definition.server or definition.load.held:
        raise document.error(at, f"{workload.name} is no batch workload, so it cannot be a job")
    needs = values["data"] + definition.memory("overhead", values) + definition.memory("transient", values)
    maximum = entry.max or max(needs, entry.min or 0, MIN_JOB)
    minimum = entry.min or max(round(maximum * DEFAULT_MIN), MIN_JOB)
    for key, size in (("max", maximum), ("min", minimum)):
        if size < MIN_JOB:
            message = f"a container needs {format_size(MIN_JOB)} to start, and {key} is {format_size(size)}"
            raise document.error((*at, key), message)
    if minimum > pool:
        message = f"its min of {format_size(minimum)} is more than the pool, so it could never be admitted"
        raise document.error((*at, "min"), message)
    return Job(entry.arrives, entry.rate, minimum // PAGE * PAGE, maximum // PAGE * PAGE)


def load(entry: JobEntry, phase_end: int) -> Load:
    """Return a job's load in a phase. It has no offered rate, since only its time of ending is scored."""
    return Load("active" if entry.arrives < phase_end else "stopped")


def check(document: Document, file: ScheduleFile) -> None:
    jobs = {name: tenant.job for name, tenant in file.tenants.items() if tenant.job}
    if file.objective == "makespan" and not jobs:
        raise document.error(("objective",), "the objective 'makespan' needs a tenant with job: {...}")
    if len(jobs) == len(file.tenants) and len(file.phases) > 1:
        raise document.error(
            ("phases", 1), "a schedule of jobs alone has one phase, which sets their deadline"
        )
    for index, phase in enumerate(file.phases):
        if name := min(phase.load.keys() & jobs.keys(), default=None):
            raise document.error(("phases", index, "load", name), f"{name!r} is a job, which takes no load")
    deadline = sum(phase.duration for phase in file.phases)
    for name, job in jobs.items():
        if job.arrives >= deadline:
            message = f"it arrives at {job.arrives:g} s, but the phases end at {deadline} s"
            raise document.error(("tenants", name, "job", "arrives"), message)
    if jobs and not file.phases[-1].scored:
        raise document.error(
            ("phases", len(file.phases) - 1, "scored"), "with jobs, the last phase is scored"
        )
