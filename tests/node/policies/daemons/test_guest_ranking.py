"""Carver's daemons in real guests. They need the compiled kernel, which `MEMSHIFT_TEST_KERNEL` replaces."""

import os

import pytest

pytestmark = [pytest.mark.guest, pytest.mark.slow, pytest.mark.xdist_group("ranking-daemons")]

KERNEL = os.environ.get("MEMSHIFT_TEST_KERNEL", "memshift-6.12")
# Two tenants load their data, and one keeps using it. A third then needs about 6 MiB of what they hold.
# `busy` comes first, so that a tie would make it the victim.
ONE_GOES_QUIET = """
pool: {memory: 32MiB}
tenants:
  busy: {workload: toucher, data: 12MiB, params: {memory: file}}
  quiet: {workload: toucher, data: 12MiB, params: {memory: file}}
  waking: {workload: toucher, data: 12MiB, params: {memory: file}}
phases:
  - {for: 1s, load: {busy: 4000/s, quiet: 4000/s}}
  - {for: 3s, load: {busy: 3000/s}}
  - {for: 2s, load: {busy: 3000/s, waking: 3000/s}}
"""
# Figure 5.5 of the thesis: a fifth of the memory is in use, and then all of it.
A_FIFTH_THEN_ALL = """
pool: {memory: 32MiB}
tenants:
  only: {workload: toucher, data: 10MiB}
phases:
  - {for: 3s, load: {only: {rate: 2000/s, working_set: 20%}}}
  - {for: 3s, load: {only: 8000/s}}
"""
# At 10%, the first two passes over a guest's memory would outlast this schedule.
BUDGETS = {"idle-ratio:cpu=50%": 0.5, "rotate-ratio:cpu=10%": 0.1, "rotate-ratio:scan=0:cpu=1%": 0.01}


@pytest.fixture(scope="module")
def ranked(trials, trial_of):
    results = trials(ONE_GOES_QUIET, ["stock", *BUDGETS], kernel=KERNEL)
    return {policy: trial_of(results, policy) for policy in ["stock", *BUDGETS]}


def lost(trial):
    return trial.samples.groupby("tenant")["pglost"].sum()


def spared_the_busy_one(trial):
    return lost(trial)["busy"] == 0 and trial.mib()["busy"] > 12


@pytest.mark.parametrize("policy", BUDGETS)
def test_the_busy_tenant_does_not_pay_for_the_one_that_wakes(ranked, policy):
    assert spared_the_busy_one(ranked[policy])
    assert not spared_the_busy_one(ranked["stock"])
    # Without scans, the quiet tenant's ratio stands still, and the one that wakes may be its own victim.
    assert lost(ranked[policy])["quiet"] > 0 or "scan=0" in policy
    verbs = {event["detail"].split()[0] for event in ranked[policy].events("decision")}
    assert verbs == {"orders", "takes"}


@pytest.mark.parametrize(("policy", "budget"), BUDGETS.items())
def test_a_daemon_uses_its_budget_and_no_more(ranked, policy, budget):
    # The process that watches the daemon takes a little too.
    assert 0.7 * budget < ranked[policy].cpu_share(since=1) < 1.1 * budget + 0.01


def test_a_monitor_under_ample_reads_the_idle_share_and_takes_nothing(trials, trial_of):
    policy = "ample+idle-ratio:rank=false:period=1s"
    trial = trial_of(trials(A_FIFTH_THEN_ALL, [policy], kernel=KERNEL), policy)
    readings = {int(note["t"]): note["inputs"]["idle_ratio_anon"] for note in trial.events("note")}
    # The container's shell has idle pages too.
    assert readings[2] == pytest.approx(0.8, abs=0.03) and readings[5] < 0.06
    assert not trial.events("decision") and trial.mib()["only"] > 10


def test_without_a_budget_a_daemon_takes_the_idle_time_alone(trials, trial_of):
    policy = "ample+rotate-ratio"
    # On this CPU a round outlasts the daemon's period, so that it would take all the time that it could get.
    schedule = A_FIFTH_THEN_ALL.replace("3s", "1s").replace("32MiB", "32MiB, instruction: 4ns")
    results = trials(schedule, ["ample", policy], kernel=KERNEL)
    assert trial_of(results, policy).cpu_share(since=0) > 0.4
    achieved = results.phases.pivot(index="phase", columns="policy", values="achieved")
    assert (achieved[policy] > 0.97 * achieved["ample"]).all()


def test_debians_kernel_is_refused_with_a_remedy(trials):
    results = trials(A_FIFTH_THEN_ALL, ["idle-ratio", "rotate-ratio"], expect="unsupported")
    assert results.trials["reason"].str.contains("use the kernel memshift-6.12").all()
