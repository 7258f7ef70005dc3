import json

import pytest

from memshift.node.parsers import parser_for


@pytest.mark.parametrize(("name", "failed"), [("failures", 83), ("german", 79), ("json", 78)])
def test_failures_are_not_goodput(recorded, reports, name, failed):
    (report,) = reports("ycsb", recorded(f"ycsb/java-{name}.txt"))
    assert (report.complete, report.errors, report.latency_of) == (True, failed, "read")
    assert report.goodput == pytest.approx(report.throughput * (400 - failed) / 400)
    assert sum(interval.errors for interval in report.intervals) == failed
    assert sum(interval.operations for interval in report.intervals) == 400 - failed


def test_an_empty_status_group_has_no_latency(recorded, reports):
    stalled = reports("ycsb", recorded("ycsb/java-failures.txt"))[0].intervals[1]
    assert (stalled.start, stalled.operations, stalled.latency_ms) == (1, 0, {})


def test_a_summary_cut_before_its_failures_has_no_goodput(recorded, reports):
    (report,) = reports("ycsb", recorded("ycsb/java-failures.txt").partition("[READ], Return=ERROR")[0])
    assert (report.complete, report.goodput, report.errors) == (False, None, None)


@pytest.mark.parametrize(("last", "goodput"), [("120", 120), ("12", None)])
def test_a_last_count_without_a_newline_is_read_if_another_row_confirms_it(reports, last, goodput):
    text = "[OVERALL], RunTime(ms), 1000\n[OVERALL], Throughput(ops/sec), 120.0\n[READ], Operations, 120\n"
    assert reports("ycsb", f"{text}[READ], Return=OK, {last}")[0].goodput == goodput


def test_go_blocks_are_subtracted_as_soon_as_they_come(recorded):
    first_two_blocks = recorded("ycsb/go-stall.txt").partition("READ   - Takes(s): 3.0")[0]
    live = parser_for("ycsb").feed(first_two_blocks)
    assert [(round(each.seconds, 2), each.operations) for each in live] == [(1, 498), (1, 239)]


def test_go_percentiles_belong_to_the_whole_run_only(recorded, reports):
    (report,) = reports("ycsb", recorded("ycsb/go-stall.txt"))
    assert (report.complete, report.throughput, report.latency_ms["p99"]) == (True, 499.6, 4.579)
    assert report.intervals[2].latency_ms == {}
    assert report.intervals[3].latency_ms == {"mean": pytest.approx((2.993 * 1795 - 0.469 * 737) / 1058)}


def test_go_errors(recorded, reports):
    (report,) = reports("ycsb", recorded("ycsb/go-server-killed.txt"))
    assert report.errors == 81
    assert [(each.operations, each.errors) for each in report.intervals[2:]] == [
        (242, 10),
        (0, 25),
        (0, 20),
        (0, 26),
    ]


@pytest.mark.parametrize(("signal", "failed", "errors"), [(True, 2, 0), (True, 3, 3), (False, 2, 2)])
def test_go_requests_that_a_signal_cancelled_are_no_errors(reports, signal, failed, errors):
    def block(seconds):
        return [f"{kind} - Takes(s): {seconds}.0, Count: {seconds}0, OPS: 10.0" for kind in ("READ", "TOTAL")]

    lines = [
        "*** properties ***",
        '"threadcount"="2"',
        *block(1),
        *["Got signal [interrupt] to exit."] * signal,
    ]
    lines += ["Run finished, takes 2s", *block(2), f"UPDATE_ERROR - Takes(s): 0.0, Count: {failed}, OPS: 9.0"]
    (report,) = reports("ycsb", "\n".join(lines) + "\n")
    assert report.errors == sum(each.errors for each in report.intervals) == errors


def test_go_with_nothing_but_errors(reports):
    rows = "".join(f"READ_ERROR - Takes(s): {n}.0, Count: {n}0, OPS: 10.0, Avg(us): 5\n" for n in (1, 2))
    (report,) = reports("ycsb", rows)
    assert (report.goodput, report.errors, report.latency_ms) == (0, 20, {})
    assert [(each.operations, each.errors) for each in report.intervals] == [(0, 10), (0, 10)]


@pytest.mark.parametrize("style", ["json", "table"])
def test_go_output_styles(reports, style):
    names = ["Operation", "Takes(s)", "Count", "OPS", "Avg(us)"]
    rows = [[kind, "5.0", "500", "100.0", "250"] for kind in ("READ", "TOTAL")]
    if style == "json":
        text = json.dumps([dict(zip(names, row, strict=True)) for row in rows])
    else:
        text = "\n".join(f"| {' | '.join(row)} |".upper() for row in [names, *rows])
    (report,) = reports("ycsb", f"***** properties *****\nRun finished, takes 5s\n{text}\n")
    assert (report.complete, report.throughput, report.latency_ms) == (True, 100, {"mean": 0.25})
