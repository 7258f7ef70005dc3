import pytest

from memshift.node.parsers import Interval


def test_intervals_and_counters(reports):
    text = """starting
t=1 ops=10 mean_ms=1 p99_ms=5 pages=3
t=3 ops=30 errors=2 mean_ms=3 pages=4
t=4 ops=0 mean_ms=9
"""
    (report,) = reports("lines", text)
    assert report.intervals == [
        Interval(0, 1, 10, 0, {"mean": 1, "p99": 5}, counters={"pages": 3}),
        Interval(1, 3, 30, 2, {"mean": 3}, counters={"pages": 4}),
        Interval(3, 4, 0),
    ]
    assert (report.complete, report.throughput, report.errors) == (True, 10, 2)
    assert (report.latency_ms, report.counters) == ({"mean": 2.5}, {"pages": 4})


@pytest.mark.parametrize("bad", ["t=2 ops=many", "t=2", "t=2 ops=1,234", "t=2 ops=5 errors=-1"])
def test_a_bad_line_leaves_a_gap_and_a_note(reports, bad):
    (report,) = reports("lines", f"t=1 ops=10\n{bad}\nt=3 ops=10\n")
    assert [(each.start, each.end) for each in report.intervals] == [(0, 1), (2, 3)]
    assert (report.complete, report.throughput) == (False, 10)
    assert bad in report.notes[0]


def test_a_last_line_without_a_newline_is_not_trusted(reports):
    (report,) = reports("lines", "t=1 ops=1000\nt=2 ops=10")
    assert (report.complete, report.throughput) == (False, 1000)


def test_a_repeated_time_loses_no_operations(reports):
    assert reports("lines", "t=1 ops=10\nt=1 ops=2\n")[0].intervals == [Interval(0, 1, 12)]


def test_a_latency_that_cannot_be_read_is_noted(reports):
    (report,) = reports("lines", "t=1 ops=10 p99_ms=2.4ms\n")
    assert not report.latency_ms and "p99_ms" in report.notes[0]
