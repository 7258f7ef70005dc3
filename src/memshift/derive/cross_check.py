"""Checks a load generator's count of its work against the kernel's counts."""

from dataclasses import replace
from typing import Any

from memshift.node.outcomes import Failed
from memshift.node.parsers import Interval
from memshift.node.tool_run import REPORT_PERIOD

TOLERANCE = 0.02
# What a tool and its container's runtime read and write as they start.
START_BYTES = 512 << 10
# Requests that end just after the last report.
IN_FLIGHT = 8
# A silent tool that moved this many operations' bytes was at work.
MIN_SILENT_OPERATIONS = 10
# No request is served in less CPU time.
MIN_CPU_SECONDS = 1e-9


def reconciled(
    intervals: list[Interval], run: dict[str, Any], operation_bytes: int, killed: bool
) -> list[Interval]:
    """Return the intervals, with the work of a tool that was killed before it could report it, or raise.

    `run` is the agent's row for this run, with the bytes that the kernel counted for the tool's process.
    """
    reported = sum(interval.operations for interval in intervals)
    silent_since = intervals[-1].end if intervals else run["start"]
    stopped = run.get("stopped", run["ended"])
    if not operation_bytes or run.get("moved_bytes") is None:
        if stopped - silent_since > 2 * REPORT_PERIOD and reported:
            _refuse_silent_work(run, reported, stopped - silent_since)
        return intervals
    counted = run["moved_bytes"] / operation_bytes
    if abs(counted - reported) <= TOLERANCE * counted + START_BYTES / operation_bytes + IN_FLIGHT:
        return intervals
    if killed and counted > reported and silent_since < stopped:
        return [*intervals, Interval(silent_since, stopped, round(counted - reported))]
    raise Failed(
        f"the tool of tenant {run['tenant']!r} reports {reported:.0f} operations in {run['file']}, "
        f"but the kernel counted the bytes of {counted:.0f}"
    )


def _refuse_silent_work(run: dict[str, Any], reported: float, seconds: float) -> None:
    before, after = run.get("moved_by_report"), run.get("moved_by_stop")
    if not before or not after:
        return
    if after - before > max(START_BYTES, TOLERANCE * before, MIN_SILENT_OPERATIONS * before / reported):
        raise Failed(
            f"the tool of tenant {run['tenant']!r} reported nothing for its last {seconds:.0f} s, "
            f"but the kernel saw it move {after - before} bytes; give its workload `operation_bytes`"
        )


def ended_by(intervals: list[Interval], stopped: float) -> list[Interval]:
    """End a late report when its tool was told to stop, since the tool begins no work after that."""
    late = [interval for interval in intervals if interval.end > stopped + REPORT_PERIOD]
    if not late or late[0].start >= stopped:
        return intervals
    return [*intervals[: -len(late)], replace(late[0], end=stopped), *late[1:]]


def check_cpu(row: dict[str, Any], seconds: int) -> None:
    """Fail a phase that has work but no CPU time, as when a client's requests never reach its tenant."""
    operations, cpu = (row["throughput"] or 0) * seconds, row["cpu_s"]
    if cpu is not None and operations > MIN_SILENT_OPERATIONS and cpu < operations * MIN_CPU_SECONDS:
        raise Failed(
            f"the tool of tenant {row['tenant']!r} reports {operations:.0f} operations in the phase "
            f"{row['phase']!r}, but the kernel counted no CPU time for them"
        )
