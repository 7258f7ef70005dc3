import re


def test_a_stalled_second_has_no_latency(recorded, reports):
    (report,) = reports("sysbench", recorded("sysbench/stall.txt"))
    rows = [(interval.operations, interval.latency_ms) for interval in report.intervals[1:4]]
    assert rows == [(20.01, {"p99": 18.95}), (0, {}), (46.99, {"p99": 2238.47})]


def test_a_fatal_error_keeps_the_intervals_before_it(recorded, reports):
    (report,) = reports("sysbench", recorded("sysbench/server-killed.txt"))
    assert (report.complete, len(report.intervals), report.latency_ms) == (False, 2, {})
    assert "Lost connection" in report.notes[0]


def test_decimal_commas(recorded, reports):
    text = recorded("sysbench/stall.txt")
    german = re.sub(r"(?<![\d.])(\d+)\.(\d\d+)(?![\d.])", r"\1,\2", text)
    assert reports("sysbench", german) == reports("sysbench", text)


def test_prepare_is_not_a_run_and_a_second_run_is(recorded, reports):
    run = recorded("sysbench/stall.txt")
    found = reports("sysbench", "sysbench 1.0.20\nCreating table 'sbtest1'...\n" + run + run)
    assert [(report.throughput, len(report.intervals)) for report in found] == [(46.02, 6)] * 2


def test_other_tests_count_events_and_a_rounded_zero_is_no_latency(reports):
    text = """[ 2s ] thds: 1 eps: 400.00 lat (ms,95%): 0.00
General statistics:
    total time:                          2.0000s
    total number of events:              1000
Latency (ms):
         avg:                                    0.00
         95th percentile:                        0.00
         sum:                                    2.00
"""
    (report,) = reports("sysbench", text)
    assert (report.throughput, report.latency_ms, report.errors) == (500, {"mean": 0.002}, None)
    assert (report.intervals[0].operations, report.intervals[0].latency_ms) == (800, {})
