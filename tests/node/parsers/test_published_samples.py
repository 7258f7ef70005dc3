"""Other projects' result files, which are read where they lie and never copied here."""

import csv
from pathlib import Path

import pytest

from memshift.errors import BadInput
from memshift.node.parsers import tools

SAMPLES = Path(__file__).resolve().parents[4] / "shared" / "tool-output"
if not SAMPLES.is_dir():
    pytest.skip(
        "../shared/tool-output is absent, so the published samples are not read", allow_module_level=True
    )
INDEX = list(csv.DictReader((SAMPLES / "INDEX.tsv").read_text().splitlines(), delimiter="\t"))

FIGURES = {
    "throughput_ops_s": lambda out: out["throughput"],
    "latency": lambda out: out["latency_ms"]["mean"],
    "latency_mean_ms": lambda out: out["latency_ms"]["mean"],
    "latency_summary_ms": lambda out: out["latency_ms"]["mean"],
    "latency_p95_ms": lambda out: out["latency_ms"]["p95"],
    "latency_p99_ms": lambda out: out["latency_ms"]["p99"],
    "latency_p100_ms": lambda out: out["counters"]["p100_ms"],
    "read_clat_p99_ns": lambda out: out["latency_ms"]["p99"] * 1e6,
    "read_clat_p99_us": lambda out: out["latency_ms"]["p99"] * 1e3,
    "read_latency_p99_us": lambda out: out["latency_ms"]["p99"] * 1e3,
    "read_iops": lambda out: out["counters"]["read_iops"],
    "write_iops": lambda out: out["counters"]["write_iops"],
    "job_error": lambda out: out["counters"]["job_error"],
    "failed_ops": lambda out: out["errors"],
    "interval_rows": lambda out: len(out["intervals"]),
    "first_interval_count": lambda out: out["intervals"][0]["throughput"] * out["intervals"][0]["seconds"],
    "reports": lambda out: out["reports"],
    "jobs": lambda out: out["reports"],
}
PICKED = {"fio/old-microseconds.json": "random_read_test"}
INCOMPLETE = {"fio/errors-before-json.txt", "ycsb/mostly-errors.txt", "ycsb/timeout-no-summary.txt"}

each_sample = pytest.mark.parametrize("row", INDEX, ids=lambda row: row["file"])


@each_sample
def test_gives_the_figures_in_the_index(row, parsed):
    out = parsed(row["tool"], SAMPLES / row["file"], "--report", PICKED.get(row["file"], 1))
    for name, expected in (pair.split("=") for pair in row["expected"].split()):
        assert FIGURES[name](out) == (None if expected == "none" else pytest.approx(float(expected))), name
    assert out["complete"] == (row["file"] not in INCOMPLETE)


@each_sample
def test_every_other_parser_says_what_it_looks_like(row, command):
    for tool in set(tools()) - {row["tool"]}:
        with pytest.raises(BadInput, match=f"looks like {row['tool']}:"):
            command(tool, SAMPLES / row["file"])


@each_sample
def test_a_cut_file_keeps_its_throughput_or_says_that_it_is_incomplete(row, reports):
    text = (SAMPLES / row["file"]).read_bytes().decode()
    whole = reports(row["tool"], text)[0]
    for length in range(0, len(text), len(text) // 40):
        for cut in reports(row["tool"], text[:length])[:1]:
            assert not cut.complete or (cut.throughput, cut.latency_ms) == (
                whole.throughput,
                whole.latency_ms,
            )
