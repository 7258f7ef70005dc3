"""Known answers for each variant of a format: our own samples, and any published ones beside the clone."""

import csv
from pathlib import Path

import pytest

from memshift.errors import BadInput
from memshift.node.parsers import tools

OWN = Path(__file__).parent / "samples"
# These belong to other projects, so they are read where they lie and never copied here.
PUBLISHED = Path(__file__).resolve().parents[4] / "shared" / "tool-output"
INDEX = [
    row | {"path": folder / row["file"]}
    for folder in ([OWN, PUBLISHED] if PUBLISHED.is_dir() else [OWN])
    for row in csv.DictReader((folder / "INDEX.tsv").read_text().splitlines(), delimiter="\t")
]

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
PICKED = {"fio/old-microseconds.json": "random_read_test", "fio/2.1-microseconds.json": "second"}
INCOMPLETE = {"fio/errors-before-json.txt", "ycsb/mostly-errors.txt", "ycsb/timeout-no-summary.txt"}
INCOMPLETE |= {"fio/failed-job-after-errors.txt", "ycsb/counts-that-disagree.txt", "ycsb/no-summary.txt"}

each_sample = pytest.mark.parametrize("row", INDEX, ids=lambda row: "/".join(row["path"].parts[-3:]))


@each_sample
def test_gives_the_figures_in_the_index(row, parsed):
    out = parsed(row["tool"], row["path"], "--report", PICKED.get(row["file"], 1))
    for name, expected in (pair.split("=") for pair in row["expected"].split()):
        assert FIGURES[name](out) == (None if expected == "none" else pytest.approx(float(expected))), name
    assert out["complete"] == (row["file"] not in INCOMPLETE)


@each_sample
def test_every_other_parser_says_what_it_looks_like(row, command):
    for tool in set(tools()) - {row["tool"]}:
        with pytest.raises(BadInput, match=f"looks like {row['tool']}:"):
            command(tool, row["path"])


@each_sample
def test_a_cut_file_keeps_its_throughput_or_says_that_it_is_incomplete(row, reports):
    text = row["path"].read_bytes().decode()
    whole = reports(row["tool"], text)[0]
    for length in range(0, len(text), len(text) // 40):
        for cut in reports(row["tool"], text[:length])[:1]:
            assert not cut.complete or (cut.throughput, cut.latency_ms) == (
                whole.throughput,
                whole.latency_ms,
            )
