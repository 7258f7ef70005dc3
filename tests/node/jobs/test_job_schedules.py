import pytest

from memshift.campaign.plan import make_plan
from memshift.errors import BadInput
from memshift.node.spec import Job
from memshift.spec.resolving import load_schedule
from memshift.spec.summary import summarise
from memshift.spec.trial import program

MIB = 1 << 20
SCHEDULE = """
    objective: makespan
    pool: {memory: 96MiB}
    tenants:
      a: {workload: toucher-job, data: 62MiB, job: {arrives: 2.5s, rate: 1875/s}}
    phases: [{for: 60s}]
"""


def test_a_job_has_its_workloads_needs_as_its_maximum_and_runs_once(write):
    file = str(write("s.yml", SCHEDULE))
    schedule = load_schedule(file)
    (tenant,) = schedule.tenants
    assert tenant.job == Job(arrives=2.5, rate=1875, least=8 * MIB, most=64 * MIB)
    (load_run,) = program(tenant, schedule.phases, seed=1).load_runs
    assert (load_run.end, load_run.command) == (60, f"exec toucher job j1 {62 * MIB} 1875")
    assert "a job of 8MiB to 64MiB that arrives at 2.5 s and runs at 1875/s" in summarise(file)


def test_only_schedules_with_jobs_get_criu(write):
    def packages(schedule):
        tools = (tool for workload in load_schedule(str(schedule)).workloads for tool in workload.tools)
        return [package for tool in tools for package in tool.definition.packages]

    beside = SCHEDULE.replace("    phases", "      b: {workload: toucher-job, data: 8MiB}\n    phases")
    assert packages(write("s.yml", beside)) == packages("batch-queue") == ["criu"]
    assert packages("wake-up") == []


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("arrives: 2.5s", "arrives: 60s", ":4: it arrives at 60 s, but the phases end at 60 s"),
        ("arrives: 2.5s", "arrives: 5", "needs a unit"),
        ("arrives: 2.5s", "arrival: 5s", "arrives"),
        ("rate: 1875/s", "rate: 0/s", "never ends"),
        ("rate: 1875/s", "min: 32MiB, max: 16MiB", "more than its max"),
        ("rate: 1875/s", "min: 100MiB", "could never be admitted"),
        ("rate: 1875/s", "max: 1MiB", "needs 4MiB to start"),
        ("toucher-job", "fio-randread", "no batch workload"),
        ("toucher-job", "hadoop-grep", "cannot be paced"),
        ("{for: 60s}", "{for: 60s, load: {a: max}}", "takes no load"),
        ("{for: 60s}", "{for: 30s}, {for: 30s}", "has one phase"),
        ("{for: 60s}", "{for: 60s, scored: false}", "last phase is scored"),
        (", job: {arrives: 2.5s, rate: 1875/s}", "", "needs a tenant with job"),
        ("{arrives: 2.5s, rate: 1875/s}", "", "job"),
    ],
)
def test_a_mistake_is_named(write, old, new, complaint):
    with pytest.raises(BadInput, match=complaint):
        load_schedule(str(write("s.yml", SCHEDULE.replace(old, new))))


def test_vemoc_is_refused_a_pool_without_swap(write):
    with pytest.raises(BadInput, match="give the pool some swap"):
        make_plan([str(write("s.yml", SCHEDULE))], ["vemoc"], ["debian-6.12"], 1, 1)
