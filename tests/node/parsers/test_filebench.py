import pytest


def summary(time, operations, rate, mean):
    rates = f"{rate:.3f} ops/s {rate}/0 rd/wr 1.0mb/s"
    return f"{time:.3f}: IO Summary: {operations} ops {rates} {mean:.3f}ms/op\n"


def test_with_resets_the_last_block_is_an_interval_and_not_the_total(recorded, reports):
    (report,) = reports("filebench", recorded("filebench/psrun.txt"))
    assert [interval.operations for interval in report.intervals] == [400, 200, 200, 200]
    assert (report.complete, report.throughput) == (True, pytest.approx(1000 / 4.001))
    assert report.latency_ms == {"mean": 0.0512}


def test_without_resets_blocks_are_subtracted(reports):
    text = "5.000: Running...\n" + summary(6, 100, 100, 1) + summary(7, 100, 50, 1)
    (report,) = reports("filebench", text + "8.000: Run took 3 seconds...\n" + summary(8, 300, 100, 3))
    rows = [(interval.end, interval.operations, interval.latency_ms) for interval in report.intervals]
    assert rows == [(1, 100, {"mean": 1}), (2, 0, {}), (3, 200, {"mean": 4})]
    assert (report.throughput, report.latency_ms) == (100, {"mean": 3})


def test_version_1_4_9(reports):
    text = """ 4242: 2.100: Running...
 4242: 62.100: Run took 60 seconds...
 4242: 62.105: IO Summary: 60000 ops, 999.917 ops/s, (400/100 r/w),  12.5mb/s, 210us cpu/op, 3.4ms latency
"""
    (report,) = reports("filebench", text)
    assert (report.throughput, report.latency_ms, report.intervals) == (999.917, {"mean": 3.4}, [])
    assert report.latency_of == "read or write"


def test_a_failed_run(reports):
    (report,) = reports("filebench", "1.000: Running...\n2.000: NO VALID RESULTS! Filebench run terminated\n")
    assert (report.complete, report.throughput) == (False, None)
