"""The baselines' rules, on the thesis's scenarios, and the instrument that preempts every job."""

from dataclasses import replace

import pytest

from memshift.node.outcomes import Unsupported
from memshift.node.policies.controller import Set
from memshift.node.policies.job_qos import Claim, Claims
from memshift.node.policies.preempt import Jobs, Preempt
from memshift.spec.policy import load_policy

MIB, GIB = 1 << 20, 1 << 30
MOST = 4 * GIB + 16 * MIB


def job(name, state="queued", **more):
    return Claim(name, state, 512 * MIB, MOST, **more)


def decide(policy, memory, *claims):
    (rule,) = load_policy(policy).parts
    actions, _ = rule.decide(Claims(memory, list(claims)), None)
    limits = {action.tenant: action.value for action in actions if isinstance(action, Set)}
    return limits, [action.tenant for action in actions if not isinstance(action, Set)]


def test_guaranteed_runs_scenario_1_in_turn():
    first = job("first", "running", used=GIB)
    assert decide("guaranteed", 6 * GIB, first, job("second")) == ({"first": MOST, "second": MOST}, [])
    assert decide("guaranteed", 6 * GIB, replace(first, state="ended"), job("second"))[1] == ["second"]


def test_guaranteed_starts_all_but_the_last_job_of_scenario_3():
    jobs = [job(name, arrived=-at) for at, name in enumerate("fedcba")]
    assert decide("guaranteed", 23 * GIB + GIB // 2, *jobs)[1] == list("abcde")


def test_fair_share_also_keeps_a_part_for_a_job_that_has_yet_to_arrive():
    limits, started = decide("fair-share", 6 * GIB, job("first"), job("second", "due"))
    assert (limits, started) == ({"first": 3 * GIB, "second": 3 * GIB}, ["first"])


def test_best_effort_starts_a_job_once_its_minimum_is_free():
    def started(used):
        return decide("best-effort", 4 * GIB, job("a", "running", used=used), job("b"), job("c", arrived=1))

    assert started(3 * GIB) == (dict.fromkeys("abc", MOST), ["b", "c"])
    assert started(3 * GIB + 1)[1] == ["b"]
    assert started(3 * GIB + 513 * MIB)[1] == []


def test_a_service_is_guaranteed_its_share_and_left_alone_by_best_effort():
    service = Claim("db", "service", 2 * GIB, 2 * GIB, used=GIB)
    assert decide("guaranteed", 6 * GIB, service, job("a")) == ({"db": 2 * GIB, "a": MOST}, [])
    assert decide("best-effort", 6 * GIB, service, job("a")) == ({"a": MOST}, ["a"])


def test_preempt_takes_jobs_away_one_by_one_holds_them_and_brings_them_back():
    rule, state = Preempt(together=False, hold=2), None
    for t, a, b, expected in [
        (0, "running", "running", [("a", "Suspend")]),
        (1, "suspending", "running", []),
        (2, "suspended", "running", [("b", "Suspend")]),
        (3, "suspended", "suspended", []),
        (4, "suspended", "suspended", []),
        (5, "suspended", "suspended", [("a", "Resume")]),
        (6, "running", "suspended", [("b", "Resume")]),
        (7, "running", "running", []),
    ]:
        actions, state = rule.decide(Jobs(t, {"a": a, "b": b}, grown=a == b == "running"), state)
        assert [(action.tenant, type(action).__name__) for action in actions] == expected


def test_preempt_refuses_to_time_fewer_jobs_than_it_began_with():
    rule = Preempt(together=False)
    _, state = rule.decide(Jobs(0, {"a": "running", "b": "running"}, grown=True), None)
    with pytest.raises(Unsupported, match="b ended before being preempted"):
        rule.decide(Jobs(1, {"a": "suspending"}, grown=False), state)
