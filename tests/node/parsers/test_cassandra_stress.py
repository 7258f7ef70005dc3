import re

import pytest

TOOL = "cassandra-stress"


def row(total, rate, time, errors=0):
    cells = ["total", total, *[rate] * 3, 2.0, 1.0, 3.0, 4.0, 5.0, 6.0, time, 0.1, errors, *[0] * 5]
    return ", ".join(map(str, cells)) + "\n"


def test_rows_and_results(recorded, reports):
    (report,) = reports(TOOL, recorded(f"{TOOL}/read.txt"))
    assert (report.complete, report.throughput, report.errors) == (True, 159, 0)
    assert report.latency_ms == {"mean": 799.6, "p50": 859.3, "p95": 1169.2, "p99": 1180.7}
    assert [interval.operations for interval in report.intervals] == [95, 137, 128, 270, 17]


def test_a_mixed_run_counts_each_operation_once(recorded, reports):
    (report,) = reports(TOOL, recorded(f"{TOOL}/mixed-sigint.txt"))
    assert (report.complete, sum(interval.operations for interval in report.intervals)) == (False, 1512)


def test_decimal_commas_between_the_separating_commas(recorded, reports):
    text = recorded(f"{TOOL}/read.txt")
    assert reports(TOOL, re.sub(r"(?<=\d)\.(?=\d+[, ])", ",", text)) == reports(TOOL, text)


@pytest.mark.parametrize("rate", ["12,345", "12.345", "12\u00a0345", "12345"])
def test_thousands_separators(reports, rate):
    assert (
        reports(TOOL, f"Results:\nOp rate     :   {rate} op/s  [READ: {rate} op/s]\n")[0].throughput == 12345
    )


def test_seconds_without_a_row_are_empty(reports):
    (report,) = reports(TOOL, row(100, 100, 1.0) + row(150, 50, 5.0))
    assert [(each.start, each.end, each.operations) for each in report.intervals] == [
        (0, 1, 100),
        (1, 4, 0),
        (4, 5, 50),
    ]


def test_errors_are_not_goodput(reports):
    results = "Op rate : 100 op/s\nTotal errors : 40 [READ: 40]\nTotal operation time : 00:00:01\n"
    (report,) = reports(TOOL, row(100, 100, 1.0, errors=40) + results)
    assert (report.throughput, report.goodput, report.intervals[0].operations) == (100, 60, 60)


def test_each_thread_count_is_a_report(recorded, reports):
    assert [report.throughput for report in reports(TOOL, recorded(f"{TOOL}/read.txt") * 2)] == [159, 159]
