import json

import pytest

from memshift.node.parsers import parser_for


def direction(bins, seconds, in_flight=0):
    count = sum(bins.values())
    mean = sum(ns * n for ns, n in bins.items()) / count if count else 0
    clat = {"mean": mean, "N": count, "bins": bins}
    issued = count + in_flight
    return {"iops": issued / seconds, "runtime": seconds * 1000, "total_ios": issued, "clat_ns": clat}


def document(seconds, reads, writes=None, *, in_flight=0, began=1000, **job):
    sides = {"read": direction(reads, seconds, in_flight), "write": direction(writes or {}, seconds)}
    jobs = [{"jobname": "a", "error": 0, "eta": 9, "elapsed": seconds + 1, **sides, **job}]
    whole = {"fio version": "fio-3.33", "timestamp_ms": (began + seconds) * 1000, "jobs": jobs}
    return json.dumps(whole, indent=2) + "\n"


def test_each_status_document_gives_its_own_interval_at_once():
    parser = parser_for("fio")
    (first,) = parser.feed(document(1, {1_000_000: 100}))
    (second,) = parser.feed(document(2, {1_000_000: 100, 8_000_000: 9}, {2_000_000: 11}, in_flight=5))
    (stalled,) = parser.feed(document(3, {1_000_000: 100, 8_000_000: 9}, {2_000_000: 11}, in_flight=5))
    assert parser.origin == 1000
    assert (first.start, first.end, first.operations) == (0, 1, 100)
    assert (second.start, second.end, second.operations, second.histogram) == (1, 2, 20, {2.0: 11, 8.0: 9})
    assert second.latency_ms == pytest.approx({"mean": 4.7, "p50": 2, "p95": 8, "p99": 8})
    assert (stalled.operations, stalled.latency_ms, stalled.histogram) == (0, {}, None)


def test_status_documents_are_one_run_with_the_last_ones_figures(recorded, reports):
    (report,) = reports("fio", recorded("fio/status-sigint.txt"))
    assert (report.complete, report.throughput, report.latency_ms["p99"]) == (True, 20.044543, 5.996544)
    assert [interval.operations for interval in report.intervals] == [18, 9]


def test_a_stall_during_the_first_document_does_not_shift_the_clock(recorded, reports):
    (report,) = reports("fio", recorded("fio/stall.txt"))
    assert [interval.end for interval in report.intervals] == pytest.approx([2.5, 5, 5], abs=0.03)


def test_a_run_too_short_for_an_eta_is_complete(recorded, reports):
    (report,) = reports("fio", recorded("fio/one-second.txt"))
    assert (report.complete, report.intervals, report.throughput) == (True, [], 199.8002)


def test_a_held_run_goes_on_after_a_document_that_caught_its_first_read(recorded, reports):
    (report,) = reports("fio", recorded("fio/held.txt"))
    assert [interval.operations for interval in report.intervals] == [1, 800, 0]


def test_a_held_run_goes_on_when_a_stall_delays_its_second_document(reports):
    first = document(0.001, {1000: 1}, eta=0, elapsed=10)
    (report,) = reports("fio", first + document(1, {1000: 80}, eta=0, elapsed=11, began=1000.5))
    assert [interval.operations for interval in report.intervals] == [1, 79]


@pytest.mark.parametrize("began", [1005.001, 2000])
def test_two_runs_are_two_reports(reports, began):
    text = document(5, {1000: 50}, eta=0) + document(5, {1000: 100}, eta=0, began=began)
    assert [(report.throughput, report.intervals) for report in reports("fio", text)] == [(10, []), (20, [])]


def test_failed_ios_are_not_goodput(reports):
    (report,) = reports("fio", document(1, {1000: 75}, in_flight=25, total_err=25))
    assert (report.throughput, report.goodput, report.errors) == (100, 75, 25)
    assert (report.intervals[0].operations, report.intervals[0].errors) == (75, 25)


def test_notes_nan_and_decimal_commas_inside_a_document_are_read(reports):
    text = document(2, {1000: 5}, eta=0, usr_cpu=float("nan")).replace("NaN", "-nan").replace("2.5", "2,5")
    text = "note: {both} set\n" + text.replace('  "jobs"', 'fio: a warning\n  "jobs"')
    (report,) = reports("fio", text)
    assert (report.complete, report.throughput) == (True, 2.5)


def test_a_document_on_one_line_is_read(reports):
    assert reports("fio", json.dumps(json.loads(document(2, {1000: 5}))))[0].throughput == 2.5


def test_a_document_cut_before_its_writes_has_latency_but_no_throughput(reports):
    (report,) = reports("fio", document(1, {1_000_000: 5}, eta=0).partition('"write"')[0])
    assert (report.complete, report.throughput, report.latency_ms) == (False, None, {"mean": 1})


def test_the_text_report(recorded, reports):
    (report,) = reports("fio", recorded("fio/text.txt"))
    assert (report.complete, report.throughput) == (True, pytest.approx(200 / 1.001))
    assert (report.latency_of, report.latency_ms["p99"], report.counters["write_p99_ms"]) == (
        "read",
        0.092,
        0.111,
    )
