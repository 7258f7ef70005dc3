"""Jobs under their policies in real guests. Each effect is shown to be absent under `stock`."""

import json
import math
import re

import pytest

pytestmark = [pytest.mark.guest, pytest.mark.xdist_group("jobs")]

MIB = 1 << 20
# The thesis's Scenario 1 in six cycles a pass, and a small job that arrives when the pool is full.
CROWD = """
objective: makespan
pool: {memory: 18MiB, swap: 48MiB, disk: 16MiB/s}
tenants:
  first: {workload: toucher-job, data: 12MiB, job: {rate: 2000/s}}
  second: {workload: toucher-job, data: 12MiB, job: {arrives: 0.3s, rate: 2000/s}}
  late: {workload: toucher-job, data: 1MiB, job: {arrives: 3s, rate: 1000/s, min: 6MiB}}
phases: [{for: 60s}]
"""
VEMOC = "vemoc:speedup=24:shrink=120"
# Scenarios 1 and 2, at the catalogue's scaling of vemoc and in the guest of the thesis's schedules.
SCENARIO = """
objective: makespan
pool: {{memory: 96MiB, swap: 160MiB, disk: 24MiB/s, device: none, instruction: 4ns}}
tenants:
  first: {{workload: toucher-job, data: 64MiB, params: {{job: {}}}, job: {{rate: 1875/s, min: 8MiB}}}}
  second: {{workload: toucher-job, data: 64MiB, job: {{arrives: {}, rate: 1875/s, min: 8MiB}}}}
phases: [{{for: 240s}}]
"""


def raw(results):
    return results.folder / "trials" / results.trials["trial"].item() / "raw"


def events(results, kind):
    rows = map(json.loads, (raw(results) / "events.jsonl").read_text().splitlines())
    return [row for row in rows if row["kind"] == kind]


def jobs(results):
    table = results.jobs.set_index("tenant")
    return table.assign(end=table["start_s"] + table["elapsed_s"])


def checksum(results, slot):
    (output,) = raw(results).glob(f"{slot}-*.txt")
    return re.search(r"checksum (\w+)", output.read_text())[1]


def most(results, column, tenant):
    return results.samples.loc[results.samples["tenant"] == tenant, column].max() / MIB


@pytest.fixture(scope="module")
def stock(trials):
    return trials(CROWD, ["stock"])


@pytest.fixture(scope="module")
def vemoc(trials):
    return trials(CROWD, [VEMOC])


def suspends_and_resumes(results):
    """The job's memory was really gone meanwhile."""
    times = results.timings.query("tenant == 'second'").groupby("operation")["t"].min()
    if "resume" not in times:
        return False
    away = results.samples.query("tenant == 'second'").set_index("t").loc[times["suspend"] : times["resume"]]
    return (away["anon_bytes"] == 0).any()


def test_vemoc_suspends_and_resumes_a_job_whose_result_is_still_right(vemoc, stock):
    assert suspends_and_resumes(vemoc) and not suspends_and_resumes(stock)
    assert set(vemoc.jobs["outcome"]) == {"finished"}
    assert checksum(vemoc, "t1") == checksum(stock, "t1") != checksum(stock, "t2")
    assert {"admit", "grant", "probe", "preempt"} <= {e["inputs"]["step"] for e in events(vemoc, "decision")}


def test_without_a_policy_that_admits_a_job_starts_on_arrival(stock):
    assert list(jobs(stock)["admitted_s"]) == pytest.approx([0, 0.3, 3], abs=0.1)


def test_a_trial_ends_with_its_last_job_and_has_the_five_metrics(vemoc):
    trial, last = vemoc.trials.iloc[0], jobs(vemoc)["end"].max()
    assert last <= vemoc.samples["t"].max() < last + 2 < 60
    assert (trial["tset_s"], trial["missed_samples"]) == (pytest.approx(last), 0)
    assert trial["ajtt_s"] == pytest.approx(vemoc.jobs["elapsed_s"].mean(), abs=0.001)
    # The sampler's own readings, a second apart, tell much the same.
    sampled = (vemoc.samples["anon_bytes"] + vemoc.samples["file_bytes"]).sum() / last / (18 * MIB)
    assert trial["ahmu"] == pytest.approx(sampled, abs=0.1)
    assert 0.4 < trial["mem_util"] < 1
    assert trial["ahmu"] < trial["tmtp_page_s"] * 4096 / last / (18 * MIB) < 1.1


def runs_in_turn(results):
    return jobs(results).loc["second", "admitted_s"] >= jobs(results).loc["first", "end"]


def keeps_to_a_third(results):
    return all(5 < most(results, "footprint_bytes", job) <= 6 for job in ("first", "second"))


def waits_only_for_its_minimum(results):
    admitted = jobs(results)["admitted_s"]
    return (
        admitted["second"] < 0.5 and admitted["late"] >= jobs(results).loc[["first", "second"], "end"].min()
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("policy", "effect"),
    [
        ("guaranteed", runs_in_turn),
        ("fair-share", keeps_to_a_third),
        ("best-effort", waits_only_for_its_minimum),
    ],
)
def test_a_baseline_has_an_effect_that_stock_lacks(trials, stock, policy, effect):
    results = trials(CROWD, [policy])
    assert effect(results) and not effect(stock)
    assert [event["action"] for event in events(results, "decision")] == ["Set"] * 3 + ["Start"] * 3


@pytest.mark.slow
def test_in_scenario_1_the_second_job_is_suspended(trials):
    results = trials(SCENARIO.format("j1", "4.17s"), ["vemoc"])
    assert suspends_and_resumes(results)
    assert checksum(results, "t0") == checksum(results, "t1")


@pytest.mark.slow
def test_in_scenario_2_cold_pages_are_stolen(trials):
    results = trials(SCENARIO.format("j2", "8.33s"), ["vemoc"])
    steps = [(event["t"], event["inputs"]["step"], event["tenant"]) for event in events(results, "decision")]
    assert ("steal", "first") in [step[1:] for step in steps]
    # Once the second job has stopped growing, it is stable too, and the algorithm may take from it.
    # Whether it does, and then suspends a job, differs from seed to seed.
    turns = (t for t, step, tenant in steps if step == "preempt" or (step, tenant) == ("steal", "second"))
    turned = min(turns, default=math.inf)
    assert turned > jobs(results).loc["second", "admitted_s"] + 64 * 256 / 1875
    until_then = results.samples[results.samples["t"] < turned].set_index("tenant")
    first, second = until_then.loc["first"], until_then.loc["second"]
    assert second["swap_bytes"].max() < MIB and first["swap_bytes"].max() > 8 * MIB
    # They were cold: far more went to swap than came back.
    assert first["read_bytes"].sum() < first["write_bytes"].sum() / 2
    assert set(results.jobs["outcome"]) == {"finished"}


@pytest.mark.slow
def test_a_pause_stops_a_job_and_the_deadline_leaves_it_unfinished(trials):
    schedule = """
        objective: makespan
        pool: {memory: 32MiB}
        tenants:
          short: {workload: toucher-job, data: 2MiB, job: {rate: 2000/s}}
          long: {workload: toucher-job, data: 8MiB, job: {rate: 1000/s}}
        phases: [{for: 5s}]
    """
    results = trials(schedule, ["preempt:how=pause:at=1MiB:hold=2s"])
    short, long = (jobs(results).loc[name] for name in ("short", "long"))
    assert (short["pauses"], short["elapsed_s"]) == (1, pytest.approx(1 + 2, abs=0.4))
    assert long["outcome"] == "unfinished"
    assert results.phases.set_index("tenant")["turnaround_s"].isna().to_dict() == {
        "short": False,
        "long": True,
    }
    assert results.trials[["tset_s", "ajtt_s", "mem_util", "tmtp_page_s", "ahmu"]].isna().all(axis=None)


@pytest.mark.slow
def test_checkpoints_have_a_cap_of_their_own(trials):
    schedule = """
        objective: makespan
        pool: {{memory: 32MiB, disk: 4MiB/s{}}}
        tenants: {{job: {{workload: toucher-job, data: 16MiB, job: {{rate: 4000/s}}}}}}
        phases: [{{for: 30s}}]
    """
    slow, fast = (
        trials(schedule.format(own), ["preempt:at=16MiB"]).timings.set_index("operation")["seconds"][
            "suspend"
        ]
        for own in ("", ", disk_checkpoints: 16MiB/s")
    )
    assert slow - fast == pytest.approx(16 / 4 - 16 / 16, abs=0.6)


@pytest.mark.slow
def test_a_long_job_keeps_its_pace_though_it_wakes_late(trials):
    schedule = """
        objective: makespan
        pool: {memory: 32MiB}
        tenants: {job: {workload: toucher-job, data: 16MiB, job: {rate: 256/s}}}
        phases: [{for: 90s}]
    """
    results = trials(schedule, ["stock"])
    assert "timerslack" in (raw(results).parent / "trial.json").read_text()
    assert results.jobs["elapsed_s"].item() == pytest.approx(4 * 4096 / 256, abs=0.3)


DYING = """
    from memshift.node.policies.controller import Controller, Set
    from memshift.node.policies.job_actions import Pause, Suspend

    class Dying(Controller):
        suspends = True
        writes = ("memory.max", "cgroup.freeze")

        def decide(self, seen, state):
            if state == "acted":
                raise RuntimeError("it dies")
            return [Set("first", "memory.max", 8 << 20), Pause("first"), Suspend("second")], "acted"
"""


@pytest.mark.slow
def test_nothing_is_left_when_the_controller_dies(trials, write):
    results = trials(CROWD, [str(write("dying.py", DYING))], expect="crashed")
    assert "suspending" in [event["detail"] for event in events(results, "job")]
    (released,) = events(results, "released")
    assert released["lifted"]["first"] == {"cgroup.freeze": "1", "memory.max": str(8 * MIB)}
    assert [(event["processes"], event["checkpoint"]) for event in events(results, "cleared")] == [
        (0, False)
    ] * 3
