"""A long log is read a piece at a time, and its rows are held compressed."""

import io
import json
import random

import pytest

from memshift.errors import BadInput
from memshift.node.parsers import files
from memshift.node.parsers.packed import Packed


@pytest.mark.parametrize("length", [0, 1, 4, 5, 8, 23])
def test_a_packed_list_is_like_a_list(length):
    plain = random.Random(length).sample(range(100), length)
    packed = Packed(plain, batch=4)
    assert (list(packed), len(packed), bool(packed), packed[2:-1]) == (
        plain,
        length,
        bool(plain),
        plain[2:-1],
    )
    assert [packed[index] for index in range(-length, length)] == plain * 2
    with pytest.raises(IndexError):
        packed[length]
    copy = packed.copy()
    packed.append(1)
    packed.last = 2
    assert (copy, packed) == (plain, [*plain, 2])


def test_every_row_of_a_long_run_is_printed_in_order(parsed):
    out = parsed("lines", "-", stdin="".join(f"t={t} ops={t} histogram={t}:1\n" for t in range(1, 1001)))
    assert [row["throughput"] for row in out["intervals"]] == list(range(1, 1001))
    assert (out["throughput"], out["latency_ms"]["p99"]) == (500.5, 990)


def test_a_run_is_handed_over_before_the_rest_is_read(recorded, monkeypatch):
    monkeypatch.setattr(files, "CHUNK", 1000)
    for name in ("sysbench/stall", "fio/text", "fio/one-second", "memtier_benchmark/stall"):
        text = recorded(f"{name}.txt")
        stream = io.BytesIO("".join(text.replace("179818", f"18{run:04}") for run in range(100)).encode())
        reports = files.read_reports(name.partition("/")[0], stream, name)
        next(reports)
        assert stream.tell() < 20 * len(text)
        assert len(list(reports)) == 99


def test_a_message_lists_only_the_first_reports(command):
    with pytest.raises(BadInput, match=r"19, 20, and so on up to 50$"):
        command("lines", "-", "--report", "51", stdin="t=1 ops=1\nt=2 ops=1\n" * 50)


@pytest.mark.parametrize("text", ["x" * 9000, '{\n"jobs": [\n' + "1,\n" * 3000])
def test_what_must_be_held_whole_has_a_limit(logged, monkeypatch, text):
    monkeypatch.setattr(files, "MAX_BUFFERED", 5000)
    with pytest.raises(BadInput, match="beyond the limit"):
        logged("fio", text)


@pytest.mark.parametrize("sort_keys", [False, True])
def test_memtier_seconds_do_not_count_toward_that_limit(logged, monkeypatch, sort_keys):
    monkeypatch.setattr(files, "MAX_BUFFERED", 5000)
    monkeypatch.setattr(files, "CHUNK", 1000)
    series = {str(second): {"Count": second} for second in range(600)}
    stats = {"Totals": {"Count": sum(range(600)), "Ops/sec": 299.5, "Time-Serie": series}}
    (report,) = logged("memtier_benchmark", json.dumps({"ALL STATS": stats}, indent=1, sort_keys=sort_keys))
    assert (report.complete, [each.operations for each in report.intervals]) == (True, list(range(600)))
