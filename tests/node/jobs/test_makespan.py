"""The makespan objective and the five metrics, on figures that can be checked by hand."""

import json

import numpy as np
import pandas as pd
import pytest

from memshift.analysis.phase_table import read_phase_table
from memshift.analysis.scores import score
from memshift.derive import jobs
from memshift.errors import BadInput

# The second job arrives at 50 s, so the makespans are 1250, 470 and 860 s.
TURNAROUNDS = {"partition": (1180, 1200), "ample": (420, 420), "serial": (420, 810)}


def table(repeats=1, **more):
    rows = []
    for policy, turnarounds in (TURNAROUNDS | more).items():
        for repeat in range(1, repeats + 1):
            for job, arrives, turnaround in zip("ab", (0, 50), turnarounds, strict=True):
                took = turnaround and turnaround + 10 * (repeat - (repeats + 1) / 2)
                rows.append(
                    {"policy": policy, "repeat": repeat, "phase": "1", "tenant": job, "offered": None}
                    | {"achieved": 3600 / took if took else 0, "objective": "makespan", "arrives_s": arrives}
                    | {
                        "deadline_s": 2000,
                        "turnaround_s": took,
                        "mem_util": 0.9,
                        "tmtp_page_s": 8e8,
                        "ahmu": 0.5,
                    }
                )
    return pd.DataFrame(rows)


def scores(phases):
    return score(phases).set_index("policy")


def test_the_scores():
    found = scores(table(starving=(420, 1500)))
    assert found["isolation"].to_dict() == {"partition": 1, "ample": 1, "serial": 1, "starving": 0.8}
    assert list(found.loc[["partition", "ample", "serial"], "consolidation"]) == [0, 1, 0.5]
    assert found.loc["starving", "consolidation"] == pytest.approx(-300 / 780)
    assert found.loc["starving", "worst_cell"] == "job 'b'"


def test_an_unfinished_job_has_isolation_0_the_deadline_as_its_makespan_and_no_metrics():
    found = scores(table(killer=(420, None))).loc["killer"]
    assert (found["isolation"], found["consolidation"]) == (0, pytest.approx(-750 / 780))
    assert all(np.isnan(metric["mean"]) for metric in found["metrics"].values())
    assert "did not finish in 1 of killer's trials" in " ".join(found["cautions"])


def test_controls_that_the_deadline_cut_short_are_flagged():
    assert "deadline cut partition short" in " ".join(
        scores(table(partition=(None, 900))).loc["serial", "cautions"]
    )
    assert "even under ample" in scores(table(ample=(420, None))).loc["serial", "null_reason"]


def test_without_contention_there_is_no_consolidation():
    found = scores(table(partition=(425, 425))).loc["serial"]
    assert np.isnan(found["consolidation"])
    assert "no contention" in found["null_reason"]


def test_the_metrics_have_intervals_in_the_json(cli, tmp_path):
    table(repeats=3).to_csv(tmp_path / "phases.csv", index=False)
    document = cli("score", tmp_path / "phases.csv", "--json").stdout
    metrics = scores(table(repeats=3)).loc["serial", "metrics"]
    # Trials 10 s apart: 4.303 x 10 / sqrt(3) to either side.
    assert metrics["tset_s"] == pytest.approx({"mean": 860, "low": 835.16, "high": 884.84}, abs=0.01)
    assert [metrics[key]["mean"] for key in ("ajtt_s", "mem_util", "ahmu")] == pytest.approx([615, 0.9, 0.5])
    assert json.dumps(metrics["tset_s"]["high"]) in document


@pytest.mark.parametrize("form", [{}, {"sep": ";", "decimal": ","}])
def test_a_csv_file_with_an_unfinished_job_scores_as_its_table_does(tmp_path, form):
    phases = table(killer=(420.5, None))
    phases.to_csv(tmp_path / "phases.csv", index=False, **form)
    columns = ["isolation", "consolidation"]
    pd.testing.assert_frame_equal(
        scores(read_phase_table(tmp_path / "phases.csv"))[columns], scores(phases)[columns]
    )


def test_a_service_beside_the_jobs_counts_toward_isolation():
    phases = table()
    service = phases[phases["tenant"] == "a"].filter(["policy", "repeat", "phase", "objective"])
    service = service.assign(
        tenant="db", offered=100, achieved=np.where(service["policy"] == "serial", 60, 100)
    )
    found = scores(pd.concat([phases, service], ignore_index=True)).loc["serial"]
    assert (found["isolation"], found["consolidation"]) == (0.6, 0.5)


@pytest.mark.parametrize(
    "change",
    [
        {"turnaround_s": 0},
        {"turnaround_s": 3000},
        {"deadline_s": None},
        {"arrives_s": None},
        {"arrives_s": "soon"},
    ],
)
def test_times_that_make_no_sense_are_refused(change):
    with pytest.raises(BadInput, match="objective makespan"):
        score(table().assign(**change))


def test_memory_is_integrated_only_while_a_job_holds_it(tmp_path):
    """It grows from 0 to 100 pages in 10 s under a limit of 100, is away for 10 s, and runs 10 s more."""
    states = [(0, "queued"), (2, "starting"), (3, "running"), (11, "suspending"), (12, "suspended")]
    states += [(22, "resuming"), (23, "running"), (32, "ended")]
    readings = [(2, 0, 100), (12, 100, 100), (22, 100, None), (30, 100, None)]
    logs = {
        "events": [{"t": t, "kind": "job", "tenant": "a", "detail": state} for t, state in states],
        "job-memory": [
            {"t": t, "jobs": {"a": [used * 4096, cap and cap * 4096]}} for t, used, cap in readings
        ],
        "timings": [{"tenant": "a", "operation": "suspend"}, {"tenant": None, "operation": "sweep"}],
    }
    for name, rows in logs.items():
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    job = jobs.of_job(jobs.lives(tmp_path)["a"], most=400 * 4096)
    assert job == {
        **{"admitted_s": 2, "pauses": 0, "suspensions": 1},
        **{"usage_page_s": 1500, "reserved_page_s": 5000, "utilisation": 0.375},
    }
    job |= {"outcome": "finished", "start_s": 0, "elapsed_s": 32}
    later = job | {"start_s": 20, "elapsed_s": 40, "utilisation": 0.625}
    metrics = jobs.of_trial([job, later], memory=200 * 4096)
    assert metrics == {"tset_s": 60, "ajtt_s": 36, "mem_util": 0.5, "tmtp_page_s": 10000, "ahmu": 0.25}
    assert set(jobs.of_trial([job, later | {"outcome": "oom"}], 1).values()) == {None}
