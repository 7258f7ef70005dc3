"""The part of each policy that decides outside the kernel, against cases worked out from its paper."""

import pytest

from memshift.errors import BadInput
from memshift.node.outcomes import Unsupported
from memshift.node.parsers.base import Interval
from memshift.node.policies.memoplight import TOLERANCE, Silence, colour
from memshift.node.policies.oracle_order import latest_to_wake_first, only_the_heaviest
from memshift.node.policies.weights import kernel_weights
from memshift.node.spec import Load, Phase, Slo
from memshift.spec.policy import load_policy

AT_LEAST_1700 = Slo(latency=None, statistic="p95", throughput=1700)
WITHIN_20_MS = Slo(latency=0.02, statistic="p95", throughput=None)


@pytest.mark.parametrize(
    ("slo", "offered", "served", "p95", "expected"),
    [
        # Container A of Laniel et al., under its high, intermediate and low loads.
        (AT_LEAST_1700, 2000, 1362, 5, "red"),
        (AT_LEAST_1700, 2000, 1750, 5, "yellow"),
        (AT_LEAST_1700, 2000, 2000, 5, "green"),
        (AT_LEAST_1700, 1500, 1500, 5, "green"),
        (AT_LEAST_1700, 1500, 1400, 5, "red"),
        (AT_LEAST_1700, 200, 195, 5, "green"),
        (AT_LEAST_1700, None, 9000, 5, "yellow"),
        (AT_LEAST_1700, None, 1000, 5, "red"),
        (WITHIN_20_MS, 1000, 1000, 19, "green"),
        (WITHIN_20_MS, 1000, 800, 19, "yellow"),
        (WITHIN_20_MS, 1000, 1000, 21, "red"),
        (WITHIN_20_MS, 1000, 0, None, "red"),
        (None, 1000, 1000, 5, "green"),
        (None, 1000, 900, 5, "red"),
        (None, None, 900, 5, "yellow"),
    ],
)
def test_a_probe_colours_a_report(slo, offered, served, p95, expected):
    report = Interval(4, 6, operations=2 * served, latency_ms={"p95": p95} if p95 else {})
    assert colour(report, slo, offered, TOLERANCE) == expected


def test_a_probe_refuses_an_objective_that_it_cannot_see():
    with pytest.raises(Unsupported, match="p95"):
        colour(Interval(0, 1, operations=10, latency_ms={"mean": 1}), WITHIN_20_MS, 10, TOLERANCE)


def test_silence_is_green_without_a_load_and_red_with_one_but_never_at_once():
    silence = Silence()
    idle = [True, True, True, False, False, True]
    assert [silence.tick(state) for state in idle] == [None, "green", "green", None, "red", None]


def test_reports_that_fall_on_either_side_of_two_ticks_are_no_silence():
    just_before, just_after = Silence(reported=0.999), Silence(reported=0.001)
    assert [just_before.tick(False, now) for now in (1, 2, 3)] == [None, None, "red"]
    assert [just_after.tick(False, now) for now in (1, 2, 3)] == [None, "red", "red"]


def test_the_oracle_ranks_resting_tenants_by_how_late_they_wake():
    def phase(start, active):
        load = {name: Load("active" if name in active else "idle") for name in "abcd"}
        return Phase(str(start), start, 1, True, load)

    schedule = [phase(0, "bd"), phase(1, "a"), phase(2, "c"), phase(3, "bc")]
    assert latest_to_wake_first(schedule[1], schedule) == ["d", "b", "c"]
    assert latest_to_wake_first(schedule[0], schedule) == ["c", "a"]


@pytest.mark.parametrize("light", [Load("active", 20), Load("active", None, 0.01), Load("idle")])
def test_the_oracle_can_take_a_lighter_load_for_rest(light):
    phase = Phase("1", 0, 1, True, {"a": Load("active"), "b": light, "c": Load("active")})
    assert latest_to_wake_first(only_the_heaviest(phase), []) == ["b"]


def test_weights_keep_their_ratios_in_the_kernels_range():
    assert kernel_weights({"low": 0.5, "high": 1}) == {"low": 5000, "high": 10000}
    assert kernel_weights({"silver": 1, "gold": 1000}) == {"silver": 10, "gold": 10000}


def test_weights_too_far_apart_are_bad_input(cli, write):
    schedule = write(
        "classes.yml",
        """
        pool: {memory: 64MiB}
        tenants:
          lead: {workload: fio-randread, data: 8MiB}
          gold: {workload: fio-randread, data: 8MiB, weight: 20000}
        phases: [{for: 1s, load: {gold: 10/s}}]
        """,
    )
    done = cli("plan", schedule, "--policy", "weights")
    assert done.returncode == 2
    assert "at most 10000 times apart" in done.stderr


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ("memoplight:step=2.5%", "whole percentage"),
        ("memoplight:period=7200s", "an hour"),
        ("memoplight:tolerance=100%", "below 100%"),
        ("weights:chunk=1KiB", "at least a page"),
        ("dc+weights", "memory.victim_policy"),
    ],
)
def test_settings_that_the_kernel_cannot_take_are_refused_before_anything_boots(policy, cause):
    with pytest.raises(BadInput, match=cause):
        load_policy(policy)
