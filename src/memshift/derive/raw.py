"""Reads the files that a node hands back."""

import json
import math
import signal
from dataclasses import dataclass, field, replace
from pathlib import Path

from memshift.derive.cross_check import ended_by, reconciled
from memshift.node.outcomes import Failed
from memshift.node.parsers import Interval, Report, parser_for
from memshift.node.spec import Tenant
from memshift.records import Row


@dataclass(frozen=True)
class Run:
    """One run of a load generator, with its intervals on the trial's clock."""

    start: int
    end: int
    lasted: bool  # it was still running when its load ended, and then stopped when asked
    intervals: list[Interval]
    latency_ms: dict[str, float] = field(default_factory=dict)  # over the whole run
    asked: float = 0.0  # when it was started or let go
    own_start_s: float = 0.0  # the part of its start in which it cannot have waited for the tenant


def rows(raw: Path, stream: str) -> list[Row]:
    """Return the whole lines of a log. A crash can leave the last one cut short, or a hole of zeros."""
    file = raw / f"{stream}.jsonl"
    text = file.read_text(errors="replace").partition("\0")[0] if file.exists() else ""
    return [json.loads(line) for line in text.split("\n")[:-1]]


def node_report(raw: Path) -> Row:
    """Return the agent's status and facts, or nothing if it never wrote them."""
    try:
        report: Row = json.loads((raw / "node.json").read_text())
    except (FileNotFoundError, ValueError):
        return {}
    return report


def no_report(folder: str) -> Row:
    return {"status": "failed", "reason": f"the agent left no report; see {folder}/console.log"}


def runs(raw: Path, tenant: Tenant) -> list[Run]:
    return [_run(raw, row, tenant) for row in rows(raw, "runs") if row["tenant"] == tenant.name]


def reports(raw: Path, run: Row, tool: str) -> list[Report]:
    """Parse the output of one row of runs.jsonl."""
    output = raw / run["file"]
    if not output.is_relative_to(raw) or ".." in output.relative_to(raw).parts:
        raise Failed(f"runs.jsonl names the file {run['file']!r}, which is not among the raw files")
    parser = parser_for(tool)
    parser.feed(output.read_text(errors="replace"))
    parser.close()
    return parser.reports()


def _run(raw: Path, row: Row, tenant: Tenant) -> Run:
    report = next(iter(reports(raw, row, tenant.program.parser)), Report())
    intervals = [
        replace(interval, start=interval.start + row["origin"], end=interval.end + row["origin"])
        for interval in report.intervals
    ]
    # A tool's first interval may begin before the tool did, but none of its work can.
    if intervals and intervals[0].start < row.get("earliest", -math.inf) < intervals[0].end:
        intervals[0] = replace(intervals[0], start=row["earliest"])
    killed = row["status"] in (-signal.SIGKILL, 128 + signal.SIGKILL)
    if not tenant.program.batch:
        intervals = ended_by(intervals, row.get("stopped", math.inf))
        cut_off = (killed or bool(row.get("cut_short_by"))) and not row.get("reported_all")
        intervals = reconciled(intervals, row, tenant.program.operation_bytes, cut_off)
    lasted = row["lasted"] and not killed
    starting = {key: row.get(key, 0) for key in ("asked", "own_start_s")}
    return Run(row["start"], row["end"], lasted, intervals, report.latency_ms, **starting)
