"""Made-up trials in the shape of real ones. Their numbers mean nothing."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from memshift.derive import cache
from memshift.papers import plan
from memshift.papers.definition import load_paper
from memshift.papers.evidence import Measured, Reproduction
from memshift.records import Index
from memshift.results.tables import SAMPLE_COLUMNS

READINGS = (
    *("rotate_ratio", "idle_ratio", "scan_s", "pass_s", "pgactivate", "uncharged_pages"),
    *("active_anon", "inactive_anon", "active_file", "inactive_file"),
)
MACHINE_READINGS = ("soft_pages", "global_pages", "soft_calls", "soft_call_pages")
OPERATIONS = ("pause", "unpause", "suspend", "resume", "sweep", "cycle")
TOTALS = ("tset_s", "ajtt_s", "mem_util", "tmtp_page_s", "ahmu", *cache.SUMMARY)
LONGEST = 8  # seconds of a phase


def _samples(trial, rng):
    schedule, rows = trial.schedule, []
    size, data = schedule.pool.memory, sum(tenant.data for tenant in schedule.tenants)
    # The measures of a pool that shrinks need every second.
    longest = schedule.duration if any(phase.pool for phase in schedule.phases) else LONGEST
    for phase in schedule.phases:
        size = phase.pool or size
        for tenant in schedule.tenants:
            load, squeeze = phase.load[tenant.name], min(1, size / data) ** (1 + 2 / tenant.weight)
            rate = (load.state == "active") * (load.rate or 1000) * rng.uniform(0.6, 1)
            held = tenant.data * (squeeze if phase.pool else 1)
            for t in range(phase.start + 1, min(phase.end, phase.start + longest) + 1):
                labels = {"t": t, "phase": phase.name, "scored": phase.scored, "tenant": tenant.name}
                figures = {"offered": load.offered, "throughput": rate, "goodput": rate}
                rows.append(labels | figures | {"footprint_bytes": held, "anon_bytes": held})
    columns = [*SAMPLE_COLUMNS, *cache.COLUMNS * schedule.has_cache]
    table = pd.DataFrame(rows).reindex(columns=columns).astype({"offered": float})
    for column in columns[columns.index("goodput") :]:
        table[column] = table[column].fillna(10) * rng.uniform(0.97, 1.03, len(table))
    return table


class MadeUp(Measured):
    def events(self, trial):
        rng, samples = np.random.default_rng(int(trial)), self._own_rows(trial, "samples")
        readings = [(t, name, READINGS) for t, name in samples[["t", "tenant"]].to_numpy()]
        readings += [(t, None, MACHINE_READINGS) for t in samples["t"].unique()]
        return [
            {
                "t": t - 0.5,
                "kind": "note",
                "tenant": name,
                "inputs": dict(zip(keys, rng.uniform(1, 2, 10), strict=False)),
            }
            for t, name, keys in readings
        ]


def made_up_results(chosen):
    tables = {name: [] for name in ("trials", "samples", "jobs", "timings", "job_memory", "events")}
    for number, trial in enumerate(chosen.trials):
        rng, labels = np.random.default_rng(number), trial.labels | {"trial": str(number)}
        facts = {"status": "ok", "reason": "", "actions": 1, "oom_kills": 0, "cpu_busy": 0.5, "cpus": 1}
        samples = _samples(trial, rng)
        memory = samples[["t", "tenant"]].assign(usage_bytes=samples["anon_bytes"], limit_bytes=2**27)
        for name, table in {
            "trials": pd.DataFrame([facts | {key: rng.uniform(0.5, 1) for key in TOTALS}]),
            "samples": samples,
            "jobs": pd.DataFrame({"pauses": [0], "suspensions": [number % 2], "outcome": "finished"}),
            "timings": pd.DataFrame({"operation": OPERATIONS, "t": 3.0, "seconds": rng.uniform(1, 2, 6)}),
            "job_memory": memory,
            "events": pd.DataFrame({"kind": ["decision"], "t": 0.0}),
        }.items():
            tables[name].append(table.assign(**labels))
    campaign = {
        key: {each.name: each.describe() for each in getattr(chosen, key)}
        for key in ("schedules", "policies")
    }
    joined = {name: pd.concat(parts, ignore_index=True) for name, parts in tables.items()}
    joined["phases"] = pd.DataFrame(columns=["trial", "phase", "tenant"])
    return SimpleNamespace(index=Index(**campaign, trials=[]), **joined)


def reproduction(name, experiments=None, repeats=1, change=lambda results: None):
    paper = load_paper(name)
    selection = plan.Selection(paper, "quick", repeats=repeats, elsewhere=plan.Place("guest"))
    (chosen,) = selection.add(experiments or paper.full.experiments).plans.values()
    change(results := made_up_results(chosen))
    return paper, Reproduction(selection.record, MadeUp(results))


@pytest.fixture(scope="session")
def made_up():
    """Gives a paper, and a made-up reproduction of its quick profile."""
    return reproduction
