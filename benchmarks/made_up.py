"""A campaign of the size and shape of Carver's evaluation. Its figures are made up, and mean nothing."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from memshift import __version__
from memshift.campaign.plan import PlannedTrial, make_plan
from memshift.derive.measure import LATENCIES, LEVELS, METRICS, SUMMARY
from memshift.node.spec import Kernel
from memshift.records import Index
from memshift.results.checksums import CHECKSUMS, RECORD
from memshift.results.folder import CampaignFolder
from memshift.spec.digest import digest, file_digest
from memshift.spec.trial import trial_spec
from memshift.versions import DERIVATION

CASES = ["carver2019/rotation:profile=paper:in_memory=0|1:low_rate=0|1"]
POLICIES = ["stock", "low", "oracle-order", "dc", "acdc", "sacdc", "rotate-ratio", "idle-ratio"]
KERNEL = Kernel("made-up", None, None, "", None, {})
SERVED = {"ample": 1.0, "partition": 0.5}
# Repeats take their samples from this many files in turn, as hard links, so that they fit any disk.
DRAWS = 3
SAMPLES = "samples.parquet"


def write_campaign(path: Path, repeats: int, cases: list[str] = CASES) -> Path:
    """Ten policies with the controls, in each case."""
    plan = make_plan(cases, POLICIES, ["memshift-6.12"], repeats, seed=1)
    folder, entries = CampaignFolder(path), []
    drawn: dict[int, tuple[Path, str]] = {}
    for planned in plan.trials:
        entry: dict[str, Any] = {"trial": digest(planned.labels)[:16], **planned.labels, "inputs": {}}
        trial = folder.trial(entry["trial"])
        (trial / "raw").mkdir(parents=True)
        if planned.repeat <= DRAWS:
            drawn[planned.repeat % DRAWS] = trial / SAMPLES, json.dumps(_draw(planned, trial), indent=1)
        samples, rest = drawn[planned.repeat % DRAWS]
        if planned.repeat > DRAWS:
            os.link(samples, trial / SAMPLES)
        (trial / RECORD).write_text(json.dumps(entry).removesuffix("}") + "," + rest.removeprefix("{"))
        # As `write_checksums` does, but without waiting for the disk.
        sums = (f"{file_digest(trial / name)}  {name}\n" for name in (SAMPLES, RECORD))
        (trial / CHECKSUMS).write_text("".join(sums))
        entries.append(entry)
    described = {
        "schedules": {each.name: each.describe() for each in plan.schedules},
        "kernels": {each.name: each.describe() for each in plan.kernels},
        "policies": {each.name: each.describe() for each in plan.policies},
    }
    settings = {"memshift": __version__, "target": "guest", "clock": "virtual", "seed": plan.seed}
    folder.write(Index.model_validate(settings | described | {"trials": entries}))
    return path


def _draw(planned: PlannedTrial, trial: Path) -> dict[str, Any]:
    """Write the samples, and give the rest of trial.json."""
    samples = _samples(planned)
    samples.to_parquet(trial / SAMPLES)
    scored = samples[samples["scored"]].drop(columns=["t", "scored"]).rename(columns={"goodput": "achieved"})
    phases = scored.groupby(["phase", "tenant"], as_index=False, sort=False).mean()
    facts = {"status": "ok", "reason": None, "node": "guest", "clock": "virtual", "cpus": 1, "actions": None}
    return (
        facts
        | {"derivation": DERIVATION}
        | dict.fromkeys(SUMMARY, 0)
        | {"phases": json.loads(phases.to_json(orient="records", double_precision=6)), "jobs": []}
        | {"spec": asdict(trial_spec(planned.schedule, planned.policy, KERNEL, planned.seed))}
    )


def _samples(planned: PlannedTrial) -> pd.DataFrame:
    rows = [
        (second + 1, phase.scored, phase.name, tenant, load.offered)
        for phase in planned.schedule.phases
        for second in range(phase.start, phase.end)
        for tenant, load in phase.load.items()
    ]
    table = pd.DataFrame(rows, columns=["t", "scored", "phase", "tenant", "offered"]).astype(
        {"offered": float}
    )
    scales = {"throughput": table["offered"].fillna(1000) * SERVED.get(planned.policy.name, 0.8)}
    typical = (
        dict.fromkeys(METRICS, 1e6) | dict.fromkeys(LEVELS, 5e8) | dict.fromkeys(LATENCIES, 2.0) | scales
    )
    random = np.random.default_rng(planned.seed)
    noisy = {name: (usual * random.uniform(0.8, 1, len(table))).round(6) for name, usual in typical.items()}
    return table.assign(goodput=noisy["throughput"], **noisy).assign(oom_kills=0.0, errors=0.0)
