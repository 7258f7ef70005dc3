"""One stored trial: trial.json, samples.parquet and raw/."""

import base64
import hashlib
import zlib
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from memshift.derive import cache, machines
from memshift.derive import raw as raw_files
from memshift.derive.measure import METRICS, Measurement
from memshift.files import write_json
from memshift.node.outcomes import Failed
from memshift.node.policies import mechanism
from memshift.node.spec import Mechanism, TrialSpec

MAX_LAG = 0.1


def complete_trial(folder: Path, spec: TrialSpec, facts: dict[str, Any]) -> dict[str, Any]:
    """Derive all else from `folder`/raw and write it there. `facts` outrank the node's own report."""
    raw = folder / "raw"
    machines.join(raw, spec)
    silent = {"status": "failed", "reason": "the agent left no report; see raw/console.log"}
    report = raw_files.node_report(raw) or silent
    record: dict[str, Any] = facts | report | facts
    if "cautions" in facts and "cautions" in report:
        record["cautions"] = [*facts["cautions"], *report["cautions"]]
    events = raw_files.rows(raw, "events")
    record["knobs"] = _last_knobs(events)
    record["servers"] = {event["tenant"]: event["settings"] for event in events if event["kind"] == "server"}
    if record["status"] == "ok":
        try:
            record |= _measured(folder, spec, record["cpus"], events)
            record["policy_cautions"] += cache.cautions(record)
        except Failed as error:
            record |= {"status": "failed", "reason": str(error)}
    record["spec"] = _without_programs(asdict(spec))
    write_json(folder / "trial.json", record)
    return record


def _measured(folder: Path, spec: TrialSpec, cpus: int, events: list[dict[str, Any]]) -> dict[str, Any]:
    measurement = Measurement(spec, folder / "raw", cpus)
    samples = measurement.samples()
    numbers = dict.fromkeys(("offered", "goodput", *METRICS, *cache.COLUMNS * measurement.cache.used), float)
    pd.DataFrame(samples).astype(numbers).to_parquet(folder / "samples.parquet")
    decides = any(mechanism(part.name)(**part.params).decides for part in spec.machines[0].policy)
    actions = sum(event["count"] for event in events if event["kind"] == "decision") if decides else None
    return measurement.summary(samples) | {
        "actions": actions,
        "policy_cautions": list(_policy_cautions(spec.machines[0].policy, events)),
        "phases": measurement.phases(),
        "jobs": measurement.jobs,
    }


def _policy_cautions(parts: list[Mechanism], events: list[dict[str, Any]]) -> Iterator[str]:
    acted = {event.get("part") for event in events if event["kind"] == "decision"}
    lags = {event["part"]: event["share"] for event in events if event["kind"] == "lag"}
    for index, part in enumerate(parts):
        policy = mechanism(part.name)(**part.params)
        if acted and index not in acted and policy.decides:
            yield f"its part {part.name} never acted."
        if (speedup := policy.scaling().get("speedup")) and lags.get(index, 0) > MAX_LAG:
            reached = speedup * (1 - lags[index])
            yield f"{part.name} could not keep up, and its speedup came to {reached:.3g}, not {speedup:g}."


def _without_programs(spec: dict[str, Any]) -> dict[str, Any]:
    """A wrapped program can be large, so only campaign.json keeps it. Here its hash stands for it."""
    for part in (part for machine in spec["machines"] for part in machine["policy"]):
        for file in part["params"]["files"].values() if part["name"] == "command" else ():
            file["sha256"] = hashlib.sha256(
                zlib.decompress(base64.b64decode(file.pop("content")))
            ).hexdigest()
    return spec


def _last_knobs(events: list[dict[str, Any]]) -> list[dict[str, Any]]:
    last = {(event["tenant"], event["knob"]): event["value"] for event in events if event["kind"] == "knob"}
    return [{"tenant": tenant, "knob": knob, "value": value} for (tenant, knob), value in last.items()]
