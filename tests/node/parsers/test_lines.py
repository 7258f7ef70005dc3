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


def test_an_idle_gap_is_no_interval(reports):
    (report,) = reports("lines", "t=12 from=11 ops=10\nt=13 ops=20\nt=31 from=30 ops=30\n")
    assert report.intervals == [Interval(11, 12, 10), Interval(12, 13, 20), Interval(30, 31, 30)]
    assert (report.complete, report.throughput, report.counters) == (True, 20, {})


@pytest.mark.parametrize("start", ["0.5", "3", "soon"])
def test_a_start_outside_the_time_since_the_last_line_is_refused(reports, start):
    (report,) = reports("lines", f"t=1 ops=10\nt=2 from={start} ops=99\n")
    assert (report.complete, report.intervals) == (False, [Interval(0, 1, 10)])


def test_histograms_give_percentiles(reports):
    text = """t=1 ops=1000 mean_ms=0.0421 histogram=0.0031:900,0.39:100 accessed_bytes=4096
t=2 ops=0 histogram=
t=3 ops=1000 mean_ms=0.1 p99_ms=7 histogram=3.1e-3:990,8:10
"""
    (report,) = reports("lines", text)
    first, idle, last = report.intervals
    assert (first.histogram, first.counters) == ({0.0031: 900, 0.39: 100}, {"accessed_bytes": 4096})
    assert first.latency_ms == {"mean": 0.0421, "p50": 0.0031, "p95": 0.39, "p99": 0.39}
    assert (idle.histogram, last.latency_ms["p99"]) == (None, 7)
    assert report.latency_ms == pytest.approx({"mean": 0.07105, "p50": 0.0031, "p95": 0.39, "p99": 0.39})
    assert report.complete and not report.notes


@pytest.mark.parametrize("second", ["", "histogram=1:2.5", "histogram=0,5:10", "histogram=1e999:10"])
def test_the_run_has_no_percentiles_unless_every_busy_line_has_a_histogram(reports, second):
    (report,) = reports("lines", f"t=1 ops=10 histogram=1:10\nt=2 ops=10 {second}\n")
    assert not report.latency_ms and bool(report.notes) == bool(second)
