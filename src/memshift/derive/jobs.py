"""Derives how each batch job ended, how long it took, and what its tool counted."""

from collections import Counter
from pathlib import Path

from memshift.derive import job_metrics
from memshift.derive import raw as raw_files
from memshift.node.spec import TrialSpec
from memshift.records import Row

COLUMNS = ("tenant", "phase", "start_s", "deadline_s", "outcome", "elapsed_s")
HOUR = 3600


def jobs(spec: TrialSpec, raw: Path) -> list[Row]:
    """Return a row for each job of the schedule, even one that never started."""
    lives = job_metrics.lives(raw)
    runs = {(row["tenant"], row["start"]): row for row in raw_files.rows(raw, "runs")}
    rows = []
    for tenant in spec.tenants:
        for load_run in tenant.program.load_runs if tenant.program.batch else ():
            run = runs.get((tenant.name, load_run.start))
            outcome = _outcome(run)
            start = tenant.job.arrives if tenant.job else load_run.start
            elapsed = round(run["ended"] - start, 3) if run and outcome == "finished" else None
            phase = next(phase.name for phase in spec.phases if start < phase.end)
            figures = (tenant.name, phase, start, load_run.end, outcome, elapsed)
            counters = _counters(raw, run, tenant.program.parser) if run and elapsed else {}
            life = job_metrics.of_job(lives.get(tenant.name), tenant.job.most) if tenant.job else {}
            rows.append(dict(zip(COLUMNS, figures, strict=True)) | life | {"counters": counters})
    return rows


def speed(rows: list[Row], tenant: str, second: int, until: int | None = None) -> float | None:
    """Return the speed, in jobs an hour, of the job in these seconds. An unfinished job has 0."""
    for row in rows:
        if row["tenant"] == tenant and row["start_s"] < (until or second + 1) and second < row["deadline_s"]:
            return round(HOUR / row["elapsed_s"], 6) if row["elapsed_s"] else 0.0
    return None


def _outcome(run: Row | None) -> str:
    if run is None:
        return "not started"
    return "unfinished" if run["lasted"] else str(run["cut_short_by"] or "finished")


def _counters(raw: Path, run: Row, parser: str) -> dict[str, float]:
    """Sum the tool's counters, since one program can run several MapReduce jobs."""
    totals: Counter[str] = Counter()
    for report in raw_files.reports(raw, run, parser):
        totals.update(report.counters)
    return {name: total for name, total in totals.items() if name not in (*COLUMNS, *job_metrics.JOB_COLUMNS)}
