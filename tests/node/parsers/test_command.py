import gzip
from pathlib import Path

import pytest

from memshift.errors import BadInput
from memshift.node.parsers import tools

RECORDED = Path(__file__).parent / "recorded"
SYSBENCH = RECORDED / "sysbench/stall.txt"
HADOOP = RECORDED / "hadoop/grep-local.txt"


def test_json_has_the_public_shape_with_null_for_the_unknown(parsed):
    out = parsed("sysbench", SYSBENCH)
    assert (out["tool"], out["throughput"], out["errors"]) == ("sysbench", 46.02, 0)
    assert out["latency_ms"] == {"mean": 651.21, "p50": None, "p95": None, "p99": 2159.29}
    assert [(row["t"], row["throughput"]) for row in out["intervals"][:3]] == [(1, 39.95), (2, 20.01), (3, 0)]
    assert out["counters"]["transactions"] == 277


def test_text_names_each_figure(command):
    lines = [" ".join(line.split()) for line in command("sysbench", SYSBENCH).stdout.splitlines()]
    assert {"throughput 46.02 operations/s", "latency p50 unknown", "complete yes"} <= set(lines)


def test_goodput_leaves_out_the_failures_that_throughput_counts(parsed):
    out = parsed("ycsb", RECORDED / "ycsb/java-failures.txt")
    assert out["goodput"] == pytest.approx(out["throughput"] * 317 / 400)
    assert (out["intervals"][1]["throughput"], out["intervals"][1]["goodput"]) == (70, 56)


def test_a_cut_file_gives_what_it_holds_and_says_so(command):
    result = command("sysbench", RECORDED / "sysbench/server-killed.txt")
    assert result.exit_code == 0
    assert "43.485" in result.stdout
    assert "is incomplete" in result.stderr


def test_a_run_without_a_figure_exits_1(command):
    result = command("ycsb", "-", stdin="YCSB Client 0.17.0\nStarting test.\n")
    assert result.exit_code == 1
    assert "before it gave any figure" in result.stderr


def test_the_first_report_is_given_and_another_can_be_picked(command, parsed):
    assert "report 1 of 2" in command("hadoop", HADOOP).stderr
    second = parsed("hadoop", HADOOP, "--report", "2")
    assert (second["report"], second["reports"]) == (2, 2)
    assert parsed("hadoop", HADOOP, "--report", second["name"]) == second
    with pytest.raises(BadInput, match=r"no report '3'; choose from 1 \(job_"):
        command("hadoop", HADOOP, "--report", "3")


@pytest.mark.parametrize(
    "encode", [lambda text: text.encode("utf-16"), lambda text: gzip.compress(text.encode("utf-8-sig"))]
)
def test_other_encodings_are_read(parsed, encode):
    assert parsed("sysbench", "-", stdin=encode(SYSBENCH.read_text())) == parsed("sysbench", SYSBENCH)


@pytest.mark.parametrize(
    ("tool", "content", "message"),
    [
        ("fio", b"", "is empty"),
        ("fio", b"dear diary\n", "does not look like"),
        ("fio", b"3;fio-3.33;a;0;0;", "terse"),
        ("fio", b"\x1f\x8bnot gzip", "damaged gzip"),
        ("fio", SYSBENCH.read_bytes(), "it looks like sysbench"),
        ("../fio", b"", "no parser for"),
        ("cassandra_stress", b"", "no parser for"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(command, tool, content, message):
    with pytest.raises(BadInput, match=message):
        command(tool, "-", stdin=content)


def test_a_missing_file_is_named(command, tmp_path):
    with pytest.raises(BadInput, match=r"cannot read .*absent: No such file"):
        command("fio", tmp_path / "absent")


def test_every_parser_has_a_recording():
    assert tools() == sorted(folder.name for folder in RECORDED.iterdir() if folder.is_dir())
