"""Output that invites a wrong figure: runs that look alike, totals of zero, late starts and partial sums."""

import json
import re
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"
TWO_RUNS = (CASES / "fio-same-pid-two-runs.txt").read_text()
CLIENTS = json.loads((CASES / "fio-clients.json").read_text())


def rates(out):
    return [(row["t"], row["seconds"], row["throughput"]) for row in out["intervals"]]


def spans(report):
    return [(each.start, each.end, each.operations) for each in report.intervals]


def fio_job(name="a", pid=7, count=1000, seconds=10, at="10:00:10", mean=500):
    return f"""{name}: (groupid=0, jobs=1): err= 0: pid={pid}: Mon Mar  2 {at} 2026
  read: IOPS={count // seconds}, BW=1KiB/s (1kB/s)(1KiB/{seconds}000msec)
    clat (usec): min=50, max=90000, avg={mean}.00, stdev=20.00
     issued rwts: total={count},0,0,0 short=0,0,0,0 dropped=0,0,0,0
"""


BANNER, BLOCK_END = "fio-3.33\n", "Run status group 0 (all jobs):\n"


def fio_entry(count, seconds=10, **job):
    read = {"iops": count / seconds, "runtime": seconds * 1000, "total_ios": count}
    return {"jobname": "a", "eta": 0, "elapsed": seconds + 1, "read": read, "write": {"iops": 0}} | job


def fio_document(*jobs, **keys):
    return json.dumps({"fio version": "fio-3.33", **keys, "jobs": jobs}, indent=2) + "\n"


def test_two_runs_with_one_process_id_are_two_reports(parsed):
    found = [parsed("fio", CASES / "fio-same-pid-two-runs.txt", "--report", number) for number in (1, 2)]
    assert [(out["reports"], out["throughput"]) for out in found] == [(2, 2000), (2, 50)]


@pytest.mark.parametrize(
    ("text", "throughputs"),
    [
        (fio_job() + BLOCK_END + fio_job(count=50, at="10:00:20"), [100, 5]),
        (fio_job() + fio_job(count=4000, seconds=20, at="10:05:00"), [100, 200]),
        (fio_job() + BLOCK_END + fio_job(count=4000, at="10:00:20"), [100, 400]),
        (BANNER + fio_job() + BLOCK_END + fio_job(count=4000, seconds=20, at="10:00:20"), [200]),
        (BANNER + fio_job() + fio_document(fio_entry(50)), [100, 5]),
        (fio_document(fio_entry(50)) + BANNER + fio_job(), [5, 100]),
        (BANNER + fio_document(fio_entry(1000)) + fio_job(), [100]),
        (BANNER + fio_job() + fio_document(fio_entry(1000)), [100]),
        (fio_document(fio_entry(50)) + fio_document(fio_entry(1000)), [5, 100]),
        (
            fio_document(fio_entry(50), timestamp=110) + fio_document(fio_entry(900, 30), timestamp=140),
            [5, 30],
        ),
        (
            fio_document(fio_entry(50, eta=90), timestamp_ms=110_000)
            + fio_document(fio_entry(900, 30), timestamp_ms=900_000),
            [5, 30],
        ),
    ],
)
def test_fio_tells_another_run_from_a_status_report(logged, text, throughputs):
    assert [report.throughput for report in logged("fio", text)] == throughputs


@pytest.mark.parametrize(
    ("tool", "name", "row"),
    [
        ("sysbench", "stall", "thds:"),
        ("cassandra-stress", "read", "total, "),
        ("ycsb", "java-failures", " sec: "),
        ("ycsb", "go-stall", "Takes(s)"),
        ("memtier_benchmark", "stall", " secs]"),
        ("filebench", "psrun", "IO Summary"),
    ],
)
def test_runs_that_were_filtered_down_to_their_rows_stay_apart(recorded, logged, tool, name, row):
    rows = "".join(f"{line}\n" for line in recorded(f"{tool}/{name}.txt").splitlines() if row in line)
    (once,) = logged(tool, rows)
    assert [spans(report) for report in logged(tool, rows * 2)] == [spans(once)] * 2


def test_filebench_summaries_of_separate_runs_are_not_added_up(logged):
    row = "{}: IO Summary: {} ops {}.000 ops/s 1/0 rd/wr 1.0mb/s 1.000ms/op\n"
    text = row.format("61.010", 6000, 100) + row.format("61.020", 12000, 200) + row.format("75.500", 600, 10)
    assert [report.throughput for report in logged("filebench", text)] == [100, 200, 10]
    text = (
        row.format("61.010", 6000, 100)
        + "61.015: Run took 60 seconds...\n"
        + row.format("61.020", 12000, 200)
    )
    assert [(report.throughput, report.intervals) for report in logged("filebench", text)][1:] == [(200, [])]


def test_all_clients_come_first(parsed):
    out = parsed("fio", CASES / "fio-clients.json")
    assert (out["name"], out["throughput"], out["reports"]) == ("All clients", 4000, 3)


def test_clients_are_summed_where_fio_has_not(logged):
    found = logged("fio", json.dumps(CLIENTS | {"client_stats": CLIENTS["client_stats"][:2]}))
    assert [report.throughput for report in found] == [4000, 1000, 3000]


@pytest.mark.parametrize("total", ["", fio_job("All clients", pid=0, count=4000)])
def test_all_clients_come_first_in_the_text_report(logged, total):
    hosts = "hostname=one, be=0, 64-bit\nhostname=two, be=0, 64-bit\n"
    text = hosts + fio_job() + BLOCK_END + fio_job(count=3000) + BLOCK_END + total
    assert logged("fio", text)[0].throughput == 400


def test_the_copies_of_a_job_are_one_job(reports):
    def copy(count, ns):
        entry = fio_entry(count)
        entry["read"]["clat_ns"] = {"mean": ns, "N": count, "bins": {ns: count}, "percentile": {"99.00": ns}}
        return entry

    text = fio_document(copy(3000, 1_000_000), copy(1000, 5_000_000), fio_entry(70, jobname="b"))
    both, other = reports("fio", text)
    assert (both.throughput, both.latency_ms) == (400, {"mean": 2, "p50": 1, "p95": 5, "p99": 5})
    assert (other.name, other.throughput) == ("b", 7)
    # One copy's percentile is not that of both.
    assert reports("fio", text.replace('"bins"', '"other"'))[0].latency_ms == {"mean": 2}


def test_the_copies_of_a_job_are_one_job_in_the_text_report(logged):
    (both,) = logged("fio", BANNER + fio_job(count=3000, mean=1000) + fio_job(pid=8, mean=5000))
    assert (both.complete, both.throughput, both.latency_ms) == (True, 400, {"mean": 2})


def test_zero_totals_give_way_to_busy_seconds(parsed):
    out = parsed("memtier_benchmark", CASES / "memtier-zero-totals.json")
    assert (out["throughput"], out["latency_ms"]["mean"], out["goodput"]) == (2000, 0.5, None)
    assert any("rate is zero" in note for note in out["notes"])
    assert "hits_per_second" not in out["counters"]


@pytest.mark.parametrize(
    ("tool", "name", "total"),
    [
        ("sysbench", "stall", r"(transactions: +|number of events: +)\d+( +\(46.02)?"),
        ("cassandra-stress", "read", r"(Op rate +: +)\d+"),
        ("ycsb", "java-failures", r"(Throughput\(ops/sec\), )\S+"),
        ("ycsb", "go-stall", r"(Count: 2992, OPS: )[\d.]+"),
        ("memtier_benchmark", "stall", r'("Ops/sec": |Totals +)[\d.]+'),
        ("fio", "one-second", r'("iops" : )[\d.]+'),
        ("fio", "text", r"(IOPS=)\d+"),
    ],
)
def test_no_parser_believes_a_rate_of_zero_beside_work(recorded, logged, tool, name, total):
    text = recorded(f"{tool}/{name}.txt")
    zeroed = re.sub(total, lambda found: found[1] + ("0 (0.00" if found[0].endswith("46.02") else "0"), text)
    assert zeroed != text
    assert logged(tool, zeroed)[0].throughput == pytest.approx(logged(tool, text)[0].throughput, rel=0.01)


def test_memtier_adds_up_its_kinds_where_the_table_has_no_total(logged):
    table = "Type Ops/sec Latency KB/sec\nSets 10.00 1.0 1\nGets 90.00 1.0 1\nTotals 0.00 0.0 0\n"
    assert logged("memtier_benchmark", table)[0].throughput == 100


def test_a_summary_without_errors_gives_way_to_rows_with_them(recorded, logged):
    text = recorded("cassandra-stress/read.txt").replace("0.39810,      0,", "0.39810,     47,")
    (report,) = logged("cassandra-stress", text)
    assert (report.errors, report.goodput) == (47, pytest.approx(159 * 600 / 647))


def test_a_run_that_did_nothing_keeps_its_zero(logged):
    (report,) = logged("lines", "t=1 ops=0\nt=2 ops=0\n")
    assert (report.throughput, report.notes) == (0, [])


def test_a_log_that_starts_late_has_no_stall_before_it(parsed):
    out = parsed("cassandra-stress", CASES / "cassandra-tail-only.txt")
    assert (out["throughput"], rates(out)) == (1000, [(30, 1, 1000), (31, 1, 1000), (32, 1, 1000)])
    assert any("starts 29 s into the run" in note for note in out["notes"])


def test_a_stall_in_the_first_seconds_shows_in_a_trial_and_after_a_header(reports, logged):
    row = "total, 50, 50, 50, 50, 4.0, 3.0, 6.0, 9.0, 12.0, 14.0, 8.0, 0.02, 0, 0, 0, 0, 0, 0\n"
    header = "type total ops, op/s\n"
    for (report,) in (reports("cassandra-stress", row), logged("cassandra-stress", header + row)):
        assert spans(report) == [(0, 7, 0), (7, 8, 50)]


def test_a_slow_first_line_is_a_stall_in_a_trial_and_where_it_gives_its_start(reports, logged):
    text = "t=8 ops=5\nt=9 ops=100\nt=10 ops=100\n"
    for (report,) in (reports("lines", text), logged("lines", text.replace("t=8", "t=8 from=0"))):
        assert (report.complete, spans(report)[0]) == (True, (0, 8, 5))
    (late,) = logged("lines", text)
    assert (late.complete, late.throughput, spans(late)[0]) == (False, 100, (8, 9, 100))


def test_a_long_period_is_no_late_start(logged):
    rows = "".join(f"[ {t}s ] thds: 1 eps: 4.00 lat (ms,95%): 1.00\n" for t in (10, 20))
    for tool, text in (("sysbench", rows), ("lines", "t=10 ops=40\nt=20 ops=40\n")):
        assert spans(logged(tool, text)[0]) == [(0, 10, 40), (10, 20, 40)]


@pytest.mark.parametrize(
    ("tool", "row"),
    [
        ("ycsb", "{0} sec: {1} operations; 100 current ops/sec;\n"),
        ("filebench", "{0}.000: IO Summary: 100 ops 100.000 ops/s 1/0 rd/wr 1.0mb/s 1.000ms/op\n"),
    ],
)
def test_a_cut_through_a_time_makes_no_stall(logged, tool, row):
    text = "".join(row.format(t, 100 * t) for t in range(25, 30))[1:]
    assert {each.operations / each.seconds for run in logged(tool, text) for each in run.intervals} == {100}


def test_indented_rows_are_read(parsed):
    out = parsed("cassandra-stress", CASES / "cassandra-indented.txt")
    assert (out["complete"], rates(out)) == (True, [(1, 1, 400), (2, 1, 100), (3, 1, 400)])


def test_failures_that_no_row_accounts_for_leave_the_rows_goodput_unknown(parsed):
    text = """Starting test.
1 sec: 100 operations; 100 current ops/sec;
[OVERALL], RunTime(ms), 1000
[OVERALL], Throughput(ops/sec), 100.0
[READ], Return=0, 60
[READ], Return=-1, 40
"""
    out = parsed("ycsb", "-", stdin=text)
    (row,) = out["intervals"]
    assert (out["goodput"], row["throughput"], row["goodput"], row["errors"]) == (60, 100, None, None)
