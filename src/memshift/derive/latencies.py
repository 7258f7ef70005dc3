"""Reads the latency histograms of a stored trial's tools."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from memshift.derive import raw as raw_files
from memshift.derive.trials import RECORD
from memshift.derive.work import has_histograms, work_by_second
from memshift.files import read_json
from memshift.node.spec import TrialSpec
from memshift.records import Row

COLUMNS = ("phase", "scored", "tenant", "latency_ms", "requests")


def histograms(trial: Path) -> Iterator[Row]:
    """Yield each bucket of each phase and tenant. These are the buckets of the phase table's percentiles."""
    spec = TrialSpec.from_json(read_json(trial / RECORD)["spec"])
    for tenant in spec.tenants:
        seconds = work_by_second(raw_files.runs(trial / "raw", tenant), [None] * spec.phases[-1].end)
        for phase in spec.phases:
            intervals = [each for second in seconds[phase.start : phase.end] for each in second.intervals]
            counts: Counter[float] = Counter()
            for interval in intervals if has_histograms(intervals) else ():
                counts.update(interval.histogram or {})
            for bucket in sorted(counts.items()):
                yield dict(zip(COLUMNS, (phase.name, phase.scored, tenant.name, *bucket), strict=True))
