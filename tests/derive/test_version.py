"""Stored figures are renewed only when DERIVATION rises, so it must rise whenever they would change.

fingerprints/N.json holds a hash of what version N makes of each recorded tool output and trial. After raising
DERIVATION or adding a sample, run `pytest tests/derive --renew-golden`, which only ever adds hashes.
"""

import json
import os
import shutil
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pytest

from memshift.derive import raw
from memshift.derive.trials import derive_again
from memshift.node.parsers import tools
from memshift.spec.digest import digest
from memshift.versions import DERIVATION
from tests.targets.machines.test_records import derive  # noqa: F401 (a fixture)

TESTS = Path(__file__).parents[1]
PINNED = Path(__file__).parent / f"fingerprints/{DERIVATION}.json"
OUTPUTS = sorted(TESTS.glob("node/parsers/*/*/*.*"))
TRIALS = sorted(TESTS.glob("store/format-2/trials/*"))


def rounded(value):
    """The last digits of a float depend on the processor."""
    if isinstance(value, dict):
        return sorted((str(key), rounded(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return list(map(rounded, value))
    return f"{value:.9g}" if isinstance(value, int | float) else value


@pytest.fixture
def check(request):
    def against_pinned(name, derived):
        pinned = json.loads(PINNED.read_text()) if PINNED.exists() else {}
        found = digest(rounded(derived))[:16]
        if name not in pinned and request.config.getoption("--renew-golden"):
            pinned[name] = found
            PINNED.write_text(json.dumps(pinned, indent=1, sort_keys=True) + "\n")
        assert name in pinned, "run pytest tests/derive --renew-golden"
        assert found == pinned[name], "its figures have changed: raise DERIVATION in versions.py"

    return against_pinned


def outputs():
    return [file for file in OUTPUTS if file.parent.name in tools()]


def test_every_parser_has_an_output():
    assert {file.parent.name for file in outputs()} == set(tools())


@pytest.mark.parametrize("file", outputs(), ids=lambda file: f"{file.parent.name}/{file.name}")
def test_a_tools_output_gives_the_same_figures(check, file):
    reports = raw.reports(file.parent, {"file": file.name}, file.parent.name)
    check(
        str(file.relative_to(TESTS)),
        [(list(map(asdict, each.intervals)), each.latency_ms, each.counters) for each in reports],
    )


def derived(trial):
    record = json.loads((trial / "trial.json").read_text())
    assert record["status"] == "ok", record["reason"]
    del record["spec"]  # it is not derived
    return [record, pd.read_parquet(trial / "samples.parquet").to_dict("list")]


def with_slo(spec, _):
    spec["machines"][0]["tenants"][1]["slo"] = {"latency": 0.001, "statistic": "mean", "throughput": None}


def with_job(spec, folder):
    """Makes the second tenant a batch job, which ends with the trial."""
    tenant = spec["machines"][0]["tenants"][1]
    tenant["program"]["batch"] = True
    tenant["job"] = {"arrives": 2, "rate": None, "least": 1 << 20, "most": 32 << 20}
    states = {2.1: "starting", 3: "suspended", 3.5: "resuming", 5: "ended"}
    logs = {
        "runs": [row | {"lasted": row["tenant"] != "b"} for row in raw.rows(folder, "runs")],
        "events": [{"t": t, "kind": "job", "tenant": "b", "detail": state} for t, state in states.items()],
        "job-memory": [{"t": t / 2, "jobs": {"b": [t << 20, 16 << 20]}} for t in range(5, 11)],
        "timings": [{"t": 3, "operation": "suspend", "tenant": "b", "seconds": 0.1}],
    }
    for name, rows in logs.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    run = json.loads((folder.parent / "run.json").read_text())
    run["raw_files"] += ["raw/job-memory.jsonl", "raw/timings.jsonl"]
    (folder.parent / "run.json").write_text(json.dumps(run))


@pytest.mark.parametrize("objective", ["throughput", "footprint", "slo", "makespan"])
@pytest.mark.parametrize("trial", TRIALS, ids=lambda trial: trial.name)
def test_a_trial_gives_the_same_figures(check, trial, objective, tmp_path):
    copy = shutil.copytree(trial, tmp_path / "copy")
    spec = json.loads((trial / "trial.json").read_text())["spec"] | {"objective": objective}
    if change := {"slo": with_slo, "makespan": with_job}.get(objective):
        change(spec, copy / "raw")
    (copy / "trial.json").write_text(json.dumps({"spec": spec}))
    derive_again(copy, tmp_path / "again", os.symlink)
    check(f"trial {trial.name} under {objective}", derived(tmp_path / "again"))


def test_guests_with_a_host_cache_give_the_same_figures(check, derive, tmp_path):  # noqa: F811
    derive(missed=[(1, 2)], leak=3, wait=0.2)
    files = {file: file.read_bytes() for file in tmp_path.glob("raw/**/*.*")}
    derive_again(tmp_path, tmp_path / "again", os.link)
    assert rounded(derived(tmp_path / "again")) == rounded(derived(tmp_path))
    assert {file: file.read_bytes() for file in files} == files
    check("two guests and a host cache", derived(tmp_path))
