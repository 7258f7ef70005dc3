"""Every workload at its smallest useful size. In halved/, shares are about half the footprint."""

from pathlib import Path

import pytest

from memshift.errors import CannotRun
from memshift.images.tools import origin
from memshift.spec import catalogue
from memshift.spec.resolving import load_schedule

HERE = Path(__file__).parent
HALVED = sorted(HERE.glob("halved/*.yml"))
JOBS = HERE / "jobs.yml"
BACKUP = HERE / "backup.yml"


def require_tools(schedule):
    for workload in load_schedule(str(schedule)).workloads:
        try:
            list(map(origin, workload.tools))
        except CannotRun as missing:
            names = ", ".join(each.name for each in load_schedule(str(schedule)).workloads)
            pytest.skip(f"not run: {names}. {missing}")


def test_no_workload_is_left_out():
    schedules = (*HALVED, JOBS, BACKUP, "prashanth2017/one-read")
    covered = {each.name for file in schedules for each in load_schedule(str(file)).workloads}
    assert covered == {name for name in catalogue.entries(catalogue.Kind.WORKLOADS) if "fio" not in name}


@pytest.mark.guest
@pytest.mark.slow
@pytest.mark.parametrize("schedule", HALVED, ids=lambda file: file.stem)
def test_a_service_holds_its_rate_and_suffers_on_half_its_memory(trials, schedule):
    require_tools(schedule)
    results = trials(schedule, ["ample", "partition"])
    assert results.trials.oom_kills.sum() == 0
    rows = results.phases.set_index(["tenant", "policy"])
    for tenant in load_schedule(str(schedule)).tenants:
        ample, halved = rows.loc[tenant.name, "ample"], rows.loc[tenant.name, "partition"]
        # sysbench's arrivals are random, so its count has a standard deviation of its square root.
        count = ample.offered * load_schedule(str(schedule)).phases[-1].duration
        chance = 2 / count**0.5 if tenant.workload.definition.load.parser == "sysbench" else 0
        assert ample.throughput == pytest.approx(ample.offered, rel=0.05 + chance)
        assert tenant.share >= 0.44 * ample.footprint_bytes
        assert halved.achieved <= 0.9 * ample.achieved or halved.p99_ms >= 2 * ample.p99_ms


@pytest.mark.guest
@pytest.mark.slow
def test_batch_jobs_finish_and_count_their_input(trials):
    require_tools(JOBS)
    jobs = trials(JOBS, ["ample"]).jobs.set_index("tenant")
    assert set(jobs.outcome) == {"finished"}
    assert jobs.loc["grep", "Bytes Read"] >= 4 << 20
    assert jobs.loc["kmeans", "Map input records"] == 2 * 256  # two iterations over documents of 4 KiB
    lines = len((HERE / "jobs.yml").read_text().splitlines())
    assert jobs.loc["own-text", "Map input records"] == lines + 1  # and the one distinct match, to be sorted


@pytest.mark.guest
@pytest.mark.slow
def test_a_backup_reads_a_database_s_files_at_its_rate(trials):
    cells = trials(BACKUP, ["ample"], target="uml").phases.set_index("tenant")
    assert cells.throughput["backup"] == pytest.approx(100, rel=0.05)
    assert cells.read_bytes["backup"] > 8 << 20 and cells.throughput["db"] > 2
