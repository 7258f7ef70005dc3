"""Real servers on User-Mode Linux, with hundreds of MiB. In large/, shares are about half the footprint.

With `-s`, the tests print the values of results/reference/measurements/servers-uml.csv.
"""

import resource
from pathlib import Path

import pytest

from memshift.spec.kernel import load_kernel
from memshift.spec.resolving import load_schedule
from memshift.targets import open_target

pytestmark = [pytest.mark.guest, pytest.mark.slow]

MIB = 1 << 20
LARGE = sorted(Path(__file__).parent.glob("large/*.yml"))
GREP = """
pool: {memory: 512MiB}
tenants: {grep: {workload: hadoop-grep, data: 256MiB}}
phases: [{for: 150s, load: {grep: max}}]
"""


def cpu_seconds():
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


@pytest.fixture
def trial(trials):
    """Runs one trial with no choice of clock, and gives its results and its CPU time without the builds."""

    def run(file, policy):
        open_target("uml").prepare(load_schedule(str(file)), load_kernel("debian-6.12"))
        before = cpu_seconds()
        results = trials(file, [policy], target="uml")
        assert results.trials[["clock", "oom_kills"]].to_numpy().tolist() == [["cpu", 0]]
        return results, cpu_seconds() - before

    return run


@pytest.mark.parametrize("file", LARGE, ids=lambda file: file.stem)
def test_a_server_holds_its_rate_and_suffers_on_half_its_memory(trial, file):
    schedule = load_schedule(str(file))
    (tenant,) = schedule.tenants

    def measure(policy):
        results, cpu = trial(file, policy)
        (row,) = results.phases.itertuples()
        print(
            f"\n{tenant.name},{tenant.data // MIB},cpu,{policy},{row.footprint_bytes / MIB:.0f},"
            f"{row.offered:.0f},{row.throughput:.0f},{row.p99_ms:.3g},{results.trials.cpu_busy[0]:.0%},{cpu:.0f}"
        )
        return row

    ample, halved = measure("ample"), measure("partition")
    # sysbench's arrivals are random, so its count has a standard deviation of its square root.
    count = ample.offered * schedule.phases[-1].duration
    chance = 2 / count**0.5 if tenant.workload.definition.load.parser == "sysbench" else 0
    assert ample.throughput == pytest.approx(ample.offered, rel=0.05 + chance)
    assert ample.errors == 0
    assert tenant.share == pytest.approx(ample.footprint_bytes / 2, rel=0.2)
    assert halved.achieved <= 0.9 * ample.achieved or halved.p99_ms >= 2 * ample.p99_ms


def test_hadoop_reads_all_its_input_and_its_computation_takes_time(trial, write):
    results, cpu = trial(write("grep.yml", GREP), "ample")
    job = results.jobs.iloc[0]
    print(f"\nhadoop-grep took {job['elapsed_s']:.0f} s, and its trial {cpu:.0f} s of CPU time")
    assert job["outcome"] == "finished"
    assert job["Bytes Read"] >= 256 * MIB
    # The disk needs half a second for the input, and matching it takes any processor far longer.
    assert job["elapsed_s"] > 3
