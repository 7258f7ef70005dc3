"""An experiment's arms: one schedule, policy and kernel for each combination of its factors."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from memshift.errors import BadInput
from memshift.papers.definition import Experiment, Paper
from memshift.spec import catalogue
from memshift.spec.document import unknown
from memshift.spec.formulas import Quantity, fill, quantity
from memshift.spec.resolving import load_schedule
from memshift.spec.schedule import Schedule
from memshift.spec.template import PROFILES, Template, open_schedule

DEFAULTS = {"policy": "stock", "kernel": "debian-6.12", "with": ""}
RESERVED = ("schedule", "clock", *DEFAULTS)

Settings = dict[str, str]


@dataclass(frozen=True)
class Arm:
    labels: dict[str, str]
    schedule: str
    policy: str
    kernel: str
    clock: str = ""  # if it is not its experiment's


@cache
def _opened(reference: str) -> Template:
    return open_schedule(reference)


def combinations(experiment: Experiment, profile: str) -> list[dict[str, str]]:
    every = [dict(zip(experiment.vary, levels, strict=True)) for levels in product(*experiment.vary.values())]
    for choices in filter(None, (experiment.only, experiment.thin if profile == "quick" else [])):
        every = [labels for labels in every if any(_is_kept(labels, kept) for kept in choices)]
    return every


def _is_kept(labels: Settings, kept: dict[str, list[str]]) -> bool:
    return all(labels[factor] in levels for factor, levels in kept.items())


def arms(paper: Paper, name: str, profile: str) -> list[Arm]:
    if profile not in PROFILES:
        raise BadInput(unknown("profile", profile, PROFILES))
    file = paper.profiles[profile]
    experiment = file.experiments[name]
    found = []
    for labels in combinations(experiment, profile):
        settings = dict(experiment.settings)
        for factor, level in labels.items():
            settings |= experiment.vary[factor][level]
        try:
            found.append(_arm(labels, DEFAULTS | file.settings, settings, profile, paper.folder))
        except (ValueError, BadInput) as error:
            raise paper.document.error(("experiments", name), f"{name}: {error}") from None
    return found


def _arm(labels: Settings, defaults: Settings, own: Settings, profile: str, folder: Path) -> Arm:
    """Build one arm. Each setting must be a schedule's parameter, or serve another setting's formula."""
    settings = defaults | own
    if "schedule" not in settings:
        raise ValueError("it sets no schedule")
    base = settings["schedule"]
    base = str(folder / base) if base.endswith(catalogue.SUFFIXES) else base
    declared = _opened(base).parameters
    in_formulas = re.findall(r"\w+", " ".join(value.partition("$")[2] for value in settings.values()))
    if unused := own.keys() - {*RESERVED, *declared, *in_formulas}:
        raise ValueError(f"nothing uses this setting: {unknown('parameter', min(unused), declared)}")
    passed = {key: fill(value, settings) for key, value in settings.items() if key in declared}
    passed |= {"profile": profile} if _opened(base).has_profiles else {}
    schedule = ":".join([base, *(f"{key}={value}" for key, value in passed.items())])
    policy = "+".join(filter(None, (settings["with"], settings["policy"])))
    policy = fill(policy, settings | _opened(schedule).parameters)
    clock = "" if "clock" in declared else settings.get("clock", "")
    return Arm(labels, schedule, policy, settings["kernel"], clock)


def scaling(paper: Paper, name: str) -> list[dict[str, str]]:
    """Return every setting in which the profile `quick` differs from `paper`."""
    full = {str(arm.labels): arm for arm in arms(paper, name, "paper")}
    rows: dict[tuple[str, str, str], None] = {}
    for small in arms(paper, name, "quick"):
        large = full[str(small.labels)]
        before, after = (
            _opened(arm.schedule).parameters | {"policy": arm.policy, "kernel": arm.kernel}
            for arm in (large, small)
        )
        rows |= {
            (key, _text(before[key]), _text(after[key])): None for key in after if before[key] != after[key]
        }
    repeats = (str(paper.profiles[profile].experiments[name].repeats) for profile in ("paper", "quick"))
    rows[("repeats", next(repeats), next(repeats))] = None
    return [
        {"setting": key, "paper": large, "quick": small, "factor": _factor(large, small)}
        for key, large, small in rows
        if large != small
    ]


def scale(paper: Paper, name: str) -> dict[str, Any]:
    """Return the least shares of the published memory and time in `quick`, and the workloads it replaces."""
    full = {str(arm.labels): arm.schedule for arm in arms(paper, name, "paper")}
    pairs = {(full[str(arm.labels)], arm.schedule) for arm in arms(paper, name, "quick")}
    memory, time, replaced = 1.0, 1.0, set()
    for large, small in (map(_loaded, pair) for pair in pairs):
        memory = min(memory, small.pool.memory / large.pool.memory)
        time = min(time, _scored_seconds(small) / _scored_seconds(large))
        replaced |= _workloads(large) - _workloads(small)
    return {"memory": round(memory, 4), "time": round(time, 4), "replaced": sorted(replaced)}


def scale_in_words(setup: dict[str, Any]) -> str:
    """Say how far an experiment, as a record describes it, was from its published form."""
    if not (found := setup.get("scale")):
        return "Scaled down." if setup["scaling"] else "Not scaled."
    shares = [f"{as_fraction(found[key])} of the {key}" for key in ("memory", "time") if found[key] < 1]
    words = f"Scaled to {' and '.join(shares)}" if shares else "At full size"
    if found["time"] == 1:
        words += ", for the full time"
    match found["replaced"]:
        case [only]:
            words += f", with a stand-in for {only}"
        case [*others, last]:
            words += f", with stand-ins for {', '.join(others)} and {last}"
    return words + "."


_loaded = cache(load_schedule)


def _scored_seconds(schedule: Schedule) -> int:
    return sum(phase.duration for phase in schedule.phases if phase.scored)


def _workloads(schedule: Schedule) -> set[str]:
    return {tenant["workload"] for tenant in schedule.describe()["tenants"].values()}


def as_fraction(ratio: float) -> str:
    return f"1/{1 / ratio:.4g}" if ratio < 1 else f"{ratio:.4g}"


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}={item}" for key, item in value.items()) or "defaults"
    return "none" if value is None else str(value)


def _factor(paper: str, quick: str) -> str:
    large, small = quantity(paper), quantity(quick)
    if not (isinstance(large, Quantity) and isinstance(small, Quantity) and large and small):
        return ""
    return as_fraction(small.value / large.value)


def file_of(arm: Arm) -> Path:
    return _opened(arm.schedule).document.path
