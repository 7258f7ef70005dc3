import pytest

from memshift.derive.dips import dips
from memshift.derive.raw import Run
from memshift.derive.work import backlogs, latency, work_by_second
from memshift.node.outcomes import Failed
from memshift.node.parsers import Interval, parser_for
from memshift.node.spec import Load, Phase, Slo


def goodput(intervals, offered=100, seconds=4, lasted=True, slo=None):
    run = Run(start=0, end=seconds, lasted=lasted, intervals=intervals)
    return [pytest.approx(second.capped) for second in work_by_second([run], [offered] * seconds, slo)]


def each_second(*counts, first=0.0):
    return [Interval(first + index, first + index + 1, count) for index, count in enumerate(counts)]


def test_catching_up_does_not_undo_a_stall():
    assert goodput(each_second(100, 0, 200, 100)) == [100, 0, 100, 100]


def test_an_unpaced_load_is_not_capped():
    assert goodput(each_second(100, 0, 200, 100), offered=None) == [100, 0, 200, 100]


def test_intervals_are_spread_over_the_seconds_that_they_cover():
    assert goodput(each_second(100, 40, 100, 100, first=0.25)) == [75, 55, 85, 100]


def test_a_tool_that_died_achieves_nothing_afterwards():
    assert goodput(each_second(100, 100, 100), lasted=False) == [100, 100, 100, 0]


def test_only_a_moment_after_the_last_report_is_taken_to_be_like_it():
    assert goodput(each_second(80, 80, 80, first=0.5)) == [40, 80, 80, 80]
    assert goodput(each_second(80, 80)) == [80, 80, 0, 0]


def test_a_closing_burst_is_not_stretched_over_the_tail():
    assert goodput([Interval(0, 1, 1000), Interval(1, 1.002, 40)], offered=None, seconds=2) == [1000, 1038]


def test_a_second_that_misses_its_latency_limit_counts_as_nothing():
    intervals = [Interval(t, t + 1, 100, latency_ms={"p99": p99}) for t, p99 in enumerate([5, 11, 10, 50])]
    assert goodput(intervals, slo=Slo(0.010, "p99", None)) == [100, 0, 100, 0]
    with pytest.raises(Failed, match="p95 latency, but its tool reports p99"):
        goodput(intervals, slo=Slo(0.010, "p95", None))


def test_a_mean_that_rounding_hides_still_meets_a_limit_above_it():
    row = "READ   - Takes(s): {0}.0, Count: {0}00, OPS: 100.0, Avg(us): {1}, Min(us): 1, Max(us): 900000\n"
    # Each second takes 0.2 ms an operation, but for the last, which takes 50.2 ms.
    text = "".join(row.format(second, 200 if second < 50 else 1200) for second in range(1, 51))
    parser = parser_for("ycsb")
    intervals = parser.feed(text) + parser.close()
    assert not intervals[40].latency_ms and intervals[40].mean_at_most_ms == pytest.approx(0.241)
    assert goodput(intervals, seconds=50, slo=Slo(0.001, "mean", None)) == [100] * 49 + [0]
    with pytest.raises(Failed, match="only that its mean was at most"):
        goodput(intervals, seconds=50, slo=Slo(0.00021, "mean", None))


def test_percentiles_come_from_the_summed_histograms():
    quick = Interval(0, 1, 985, latency_ms={"mean": 1, "p99": 1}, histogram={1.0: 985})
    slow = Interval(1, 2, 15, latency_ms={"mean": 101, "p99": 101}, histogram={101.0: 15})
    assert latency([quick, slow]) == {"mean_ms": 2.5, "p50_ms": 1, "p95_ms": 1, "p99_ms": 101}


def test_no_completions_mean_no_latency():
    assert set(latency([Interval(0, 1, 0)]).values()) == {None}


def test_a_dip_is_a_bystander_s_alone():
    busy = Load("active", 100)
    phases = [
        Phase("1", 0, 2, False, {"a": busy, "b": Load("idle")}),
        Phase("2", 2, 4, True, {"a": busy, "b": busy}),
    ]
    seen = {"a": [(10, 1), (100, 50), (90, 40), (25, 20), (60, 30), (100, 50)], "b": [(0, 0)] * 6}
    samples = [
        {"tenant": name, "t": t, "goodput": rate, "footprint_bytes": size}
        for name, rows in seen.items()
        for t, (rate, size) in enumerate(rows, 1)
    ]
    assert dips(phases, samples) == {"deepest_dip": 0.75, "dip_recovery_s": 2, "active_memory_lost_bytes": 30}
    phases[1:] = [Phase("2", 2, 2, False, phases[1].load), Phase("3", 4, 2, True, phases[1].load)]
    assert dips(phases, samples)["deepest_dip"] == 0.4
    assert set(dips(phases[:1], samples).values()) == {None}


def test_a_client_s_start_is_excused_as_far_as_it_computed():
    def goodput(cpu):
        run = Run(0, 3, True, [Interval(0.5, 1.5, 100), Interval(1.5, 3, 150)], own_start_s=cpu)
        return [(second.capped, second.operations) for second in work_by_second([run], [100.0] * 3)]

    assert goodput(cpu=0.6) == [(100, 50), (100, 100), (100, 100)]
    assert goodput(cpu=0.1)[0] == pytest.approx((60, 50))


def test_a_fractional_rate_that_is_served_in_full_loses_no_goodput():
    run = Run(0, 4, False, [Interval(t, t + 1, done) for t, done in enumerate((3, 2, 3, 2))])
    assert sum(second.capped for second in work_by_second([run], [2.5] * 4)) == 10


def test_a_queue_is_what_was_due_and_is_neither_served_nor_given_up():
    served = [Interval(0, 1, 49), Interval(1, 2, 100), Interval(2, 3, 100, errors=51), Interval(3, 4, 100)]
    seconds = work_by_second([Run(0, 4, False, served)], offered := [100.0] * 4)
    assert backlogs(seconds, offered) == [0, 0.5, 0.5, 0]
