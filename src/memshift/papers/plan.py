"""Plans the trials of a paper's experiments, and records which trials each experiment uses."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from memshift.campaign.plan import Plan, Planner
from memshift.errors import BadInput
from memshift.files import read_json, write_json
from memshift.papers import definition, design
from memshift.papers.definition import Paper
from memshift.papers.parts import parts

RECORD = "experiments.json"
NAMES = ("schedule", "kernel", "policy")

Setup = dict[str, Any]


def plan_experiments(
    paper: Paper, names: Iterable[str], profile: str, seed: int = 1, repeats: int | None = None
) -> tuple[Plan, dict[str, Setup]]:
    """Return the plan, and the set-up of each named experiment and of any other that its trials cover."""
    for claim in paper.claims:  # A mistake in one must show now, and not after hours of trials.
        parts(paper, claim)
    planner = Planner(seed)
    setups = {name: _setup(paper, name, profile, planner, repeats) for name in names}
    covered = {_key(arm) for setup in setups.values() for arm in setup["arms"]}
    schedules = {planned.schedule.file for planned in planner.plan().trials}
    for name in (name for name in paper.full.experiments if name not in setups):
        if all(design.file_of(arm) in schedules for arm in design.arms(paper, name, profile)):
            other = _setup(paper, name, profile, Planner(seed), repeats)
            if covered >= set(map(_key, other["arms"])):
                setups[name] = other
    return planner.plan(), setups


def _key(arm: dict[str, Any]) -> tuple[str, ...]:
    return tuple(arm[name] for name in NAMES)


def _setup(paper: Paper, name: str, profile: str, planner: Planner, repeats: int | None) -> Setup:
    arms, quick = design.arms(paper, name, profile), profile == "quick"
    experiment = paper.profiles[profile].experiments[name]
    repeats = repeats or experiment.repeats
    return {
        "about": experiment.about,
        "repeats": repeats,
        "arms": [
            {"labels": arm.labels} | planner.add(arm.schedule, arm.policy, arm.kernel, repeats)
            for arm in arms
        ],
        "arms_in_paper": len(design.combinations(experiment, "paper")),
        "scaling": design.scaling(paper, name) if quick else [],
        "notes": experiment.notes + (experiment.quick_notes if quick else []),
    }


def read_record(folder: Path) -> dict[str, Any]:
    if not (folder / RECORD).exists():
        return {}
    if not (found := read_json(folder / RECORD)).keys() >= {"paper", "profile", "experiments"}:
        raise BadInput(f"{folder / RECORD} was not written by memshift")
    return found


def refuse_other_profile(out: Path, profile: str) -> None:
    for record in sorted(out.glob(f"*/{RECORD}")):
        if (found := read_record(record.parent)["profile"]) != profile:
            raise BadInput(f"{out} holds the profile {found!r}, not {profile!r}: choose another --out")


def record(paper: Paper, profile: str, setups: dict[str, Setup]) -> dict[str, Any]:
    """Describe what was planned. Verdicts use this record, since the catalogue may change later."""
    file = paper.profiles[profile]
    reference = paper.name if paper.name in definition.names() else str(paper.folder)
    notes = file.notes + (file.quick_notes if profile == "quick" else [])
    return {"paper": reference, "profile": profile, "notes": notes, "experiments": setups}


def write_record(folder: Path, paper: Paper, new: dict[str, Any]) -> None:
    known = read_record(folder).get("experiments", {}) | new["experiments"]
    ordered = {name: known[name] for name in paper.full.experiments if name in known}
    write_json(folder / RECORD, new | {"experiments": ordered})
