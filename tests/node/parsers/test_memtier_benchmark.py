from itertools import pairwise

import pytest

from memshift.node.parsers import parser_for

TOOL = "memtier_benchmark"


def test_progress_is_live_and_the_json_has_the_last_word(recorded):
    parser = parser_for(TOOL)
    progress, marker, rest = recorded(f"{TOOL}/one-pipe.txt").partition("[RUN #1 75%")
    live = parser.feed(progress)
    assert [(each.operations, each.latency_ms) for each in live] == [
        (500, {"mean": 0.21}),
        (500, {"mean": 0.19}),
    ]
    live += parser.feed(marker + rest) + parser.close()
    (report,) = parser.reports()
    assert all(one.end == following.start for one, following in pairwise(live))
    assert sum(each.operations for each in live) == sum(each.operations for each in report.intervals) == 2002
    assert report.intervals[0].latency_ms == {"mean": 0.21, "p50": 0.087, "p99": 3.151}
    assert (report.complete, report.throughput, parser.origin) == (True, 500.01, 1798189014.28)


def test_a_second_without_a_row_is_an_empty_interval(recorded, reports):
    (report,) = reports(TOOL, recorded(f"{TOOL}/stall.txt"))
    stalled = report.intervals[2]
    assert (stalled.start, stalled.end, stalled.operations, stalled.latency_ms) == (2, 3, 0, {})


def test_a_mean_cut_to_whole_milliseconds_is_worked_out_again(recorded, reports):
    text = recorded(f"{TOOL}/stall.txt")
    assert '"Average Latency": 2.000' in text
    assert reports(TOOL, text)[0].latency_ms["mean"] == pytest.approx(2.52, abs=0.01)


def test_error_replies_are_not_goodput(recorded, reports):
    (report,) = reports(TOOL, recorded(f"{TOOL}/error-replies.txt"))
    assert (report.errors, report.goodput) == (8, pytest.approx(20.48 * 33 / 41))
    assert sum(interval.operations for interval in report.intervals) == pytest.approx(33)


def test_the_json_alone_does_not_tell_the_goodput(recorded, reports):
    (report,) = reports(TOOL, "{" + recorded(f"{TOOL}/stall.txt").partition("{")[2])
    assert (report.throughput, report.goodput, report.errors) == (317.44, None, None)


def test_cut_off_json_leaves_the_progress_intervals(recorded, reports):
    (report,) = reports(TOOL, recorded(f"{TOOL}/stall.txt").partition('"Gets"')[0])
    assert (report.complete, sum(interval.operations for interval in report.intervals)) == (False, 1906)


def test_repeated_runs_give_their_average_first(recorded, reports):
    found = reports(TOOL, recorded(f"{TOOL}/two-runs.txt"))
    assert [report.name.split()[0] for report in found] == ["AGGREGATED", "BEST", "WORST"]


def test_the_average_of_runs_does_not_take_percentiles_from_an_empty_histogram(recorded, reports):
    without_table = recorded(f"{TOOL}/two-runs.txt").partition("Json file closed.")[0]
    assert reports(TOOL, without_table)[0].latency_ms == {"mean": 0.331, "p50": 0.151, "p99": 7.903}


def test_two_calls_are_two_reports(recorded, reports):
    found = reports(TOOL, recorded(f"{TOOL}/one-pipe.txt") + recorded(f"{TOOL}/error-replies.txt"))
    assert [(report.throughput, report.errors) for report in found] == [(500.01, 0), (20.48, 8)]
