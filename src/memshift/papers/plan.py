"""The trials of some experiments, each once however many need it, and the record of what they stand for."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from memshift.campaign.plan import MAX_TRIALS, ChosenTrials, PlannedTrial
from memshift.errors import BadInput
from memshift.files import read_json, write_json
from memshift.papers import definition, design
from memshift.papers.definition import Paper
from memshift.papers.parts import parts
from memshift.spec.kernel import load_kernel
from memshift.spec.policy import load_policy
from memshift.spec.schedule import Schedule, load_schedule
from memshift.spec.trial import check_commands

RECORD = "experiments.json"
NAMES = ("schedule", "kernel", "policy")

Setup = dict[str, Any]


def _checked(reference: str) -> Schedule:
    check_commands(schedule := load_schedule(reference))
    return schedule


class Planner:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.schedule, self.policy, self.kernel = cache(_checked), cache(load_policy), cache(load_kernel)
        self._trials: dict[tuple[str, str, str, int], PlannedTrial] = {}

    def add(self, schedule: str, policy: str, kernel: str, repeats: int) -> dict[str, str]:
        """Returns the names that its trials will be stored under."""
        on, under, by = self.schedule(schedule), self.kernel(kernel), self.policy(policy)
        by.check_fits(on)
        if len(self._trials) + repeats > MAX_TRIALS:
            raise BadInput(f"a campaign holds at most {MAX_TRIALS:,} trials")
        for repeat in range(1, repeats + 1):
            self._trials[on.name, under.name, by.name, repeat] = PlannedTrial.of(
                on, under, by, repeat, self.seed
            )
        return {"schedule": on.name, "kernel": under.name, "policy": by.name}

    def plan(self) -> ChosenTrials:
        return ChosenTrials.of(list(self._trials.values()), self.seed)


def plan_experiments(
    paper: Paper, names: Iterable[str], profile: str, seed: int = 1, repeats: int | None = None
) -> tuple[ChosenTrials, dict[str, Setup]]:
    """The set-ups also cover the other experiments that these trials serve in full."""
    for claim in paper.claims:  # A mistake in one must show now, and not after hours of trials.
        parts(paper, claim)
    planner, setups = Planner(seed), {}
    for name in names:
        setups[name] = _setup(paper, name, profile, planner, repeats)
    covered = {_key(arm) for setup in setups.values() for arm in setup["arms"]}
    schedules = {planned.schedule.file for planned in planner.plan().chosen}
    for name in (name for name in paper.full.experiments if name not in setups):
        if all(design.file_of(arm) in schedules for arm in design.arms(paper, name, profile)):
            other = _setup(paper, name, profile, Planner(seed), repeats)
            setups |= {name: other} if covered >= set(map(_key, other["arms"])) else {}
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
        "notes": experiment.notes + experiment.quick_notes * quick,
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
    """Verdicts go by this, and not by the catalogue, which may have changed since."""
    file = paper.profiles[profile]
    reference = paper.name if paper.name in definition.names() else str(paper.folder)
    notes = file.notes + file.quick_notes * (profile == "quick")
    return {"paper": reference, "profile": profile, "notes": notes, "experiments": setups}


def write_record(folder: Path, paper: Paper, new: dict[str, Any]) -> None:
    known = read_record(folder).get("experiments", {}) | new["experiments"]
    ordered = {name: known[name] for name in paper.full.experiments if name in known}
    write_json(folder / RECORD, new | {"experiments": ordered})
