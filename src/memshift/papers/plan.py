"""Plans the trials of a paper's experiments, and records which trials each experiment uses."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from memshift.campaign.identity import policy_digest, schedule_digest
from memshift.campaign.plan import Plan, Planner
from memshift.errors import BadInput
from memshift.files import read_json, write_json
from memshift.papers import definition, design
from memshift.papers.definition import Paper
from memshift.papers.parts import experiments_of
from memshift.results.collection import EXPERIMENTS
from memshift.results.folder import INDEX
from memshift.spec.digest import digest
from memshift.spec.document import unknown

NAMES = ("schedule", "kernel", "policy")

Setup = dict[str, Any]


class Place(NamedTuple):
    """A target and its clock. Without a target, trials run where the command says."""

    target: str = ""
    clock: str = ""

    @property
    def folder(self) -> str:
        """A campaign holds one target's trials, so each place has its own below the paper's folder."""
        return "-".join(filter(None, self))


@dataclass
class Selection:
    """Some of a paper's experiments, as a command asks for them. What is None follows the paper's design."""

    paper: Paper
    profile: str
    seed: int | None = None
    repeats: int | None = None
    only: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the levels to run now, by factor
    elsewhere: Place | None = None  # where all are to run, in place of their own targets
    setups: dict[str, Setup] = field(default_factory=dict, init=False)
    _planners: dict[Place, Planner] = field(default_factory=dict, init=False)

    @property
    def plans(self) -> dict[Place, Plan]:
        return {place: plan for place, each in self._planners.items() if (plan := each.plan()).trials}

    def add(self, names: Iterable[str]) -> "Selection":
        """Plan these experiments, and record any other that their trials cover."""
        # A mistake in a claim must show now, and not after hours of trials.
        rests_on = {name: experiments_of(self.paper, name) for name in self.paper.statements}
        self.paper.featured()
        self.setups = {name: self._setup(name, rests_on, run=True) for name in names}
        self._refuse_unknown_levels()
        self._refuse_two_targets()
        if not self.plans:
            raise BadInput(f"--only leaves no arm of {self.paper.name}")
        covered = {key for setup in self.setups.values() for key in arm_keys(setup)}
        files = {schedule.file for plan in self.plans.values() for schedule in plan.schedules}
        for name in (name for name in self.paper.full.experiments if name not in self.setups):
            if all(design.file_of(arm) in files for arm in design.arms(self.paper, name, self.profile)):
                other = self._setup(name, rests_on, run=False)
                self.setups |= {name: other} if covered >= arm_keys(other) else {}
        return self

    def _refuse_unknown_levels(self) -> None:
        labels = [arm["labels"] for setup in self.setups.values() for arm in setup["arms"]]
        for factor, levels in self.only.items():
            if not (known := dict.fromkeys(each[factor] for each in labels if factor in each)):
                raise BadInput(
                    f"--only: {unknown('factor', factor, {key for each in labels for key in each})}"
                )
            if strays := [level for level in levels if level not in known]:
                raise BadInput(f"--only: {unknown(factor, strays[0], known)}")

    def _refuse_two_targets(self) -> None:
        contests = Counter(
            key for plan in self.plans.values() for key in {each.names[:2] for each in plan.trials}
        )
        if twice := [schedule for (schedule, _), count in contests.items() if count > 1]:
            raise BadInput(
                f"{self.paper.name}: the experiments on {twice[0]!r} need the same target and clock"
            )

    def _own_place(self, name: str) -> Place:
        file = self.paper.profiles[self.profile]
        if not file.settings.get("clock") and not any(
            each.has_own_place for each in file.experiments.values()
        ):
            return Place(file.target)
        return Place(file.experiments[name].target or file.target or "guest", file.experiments[name].clock)

    def _setup(self, name: str, rests_on: dict[str, set[str]], run: bool) -> Setup:
        arms, quick = design.arms(self.paper, name, self.profile), self.profile == "quick"
        file, own = self.paper.profiles[self.profile], self._own_place(name)
        place, real = (Place(), self.elsewhere) if self.elsewhere else (own, own)
        experiment = file.experiments[name]
        designed_seed = experiment.seed or file.seed
        seed = designed_seed if self.seed is None else self.seed
        repeats = self.repeats or experiment.repeats
        named, inputs = zip(*(self._plan_arm(arm, place, repeats * run, seed) for arm in arms), strict=True)
        claims = {key: claim for key, claim in self.paper.statements.items() if name in rests_on[key]}
        lost_clock = self.elsewhere and any(arm.clock not in ("", real.clock) for arm in arms)
        return {
            "about": experiment.about,
            "repeats": repeats,
            "campaign": place.folder,
            "designed_repeats": experiment.repeats,
            "as_designed": seed == designed_seed and (real == own or not own.target) and not lost_clock,
            "inputs": digest(list(inputs), seed, (real.target or "guest", real.clock))[:16],
            "tests": {key: tests_digest(self.paper, key) for key in claims},
            "arms": list(named),
            "arms_in_paper": len(design.combinations(experiment, "paper")),
            "scale": design.scale(self.paper, name) if quick else None,
            "scaling": design.scaling(self.paper, name) if quick else [],
            "notes": experiment.notes + (experiment.quick_notes if quick else []),
        }

    def _plan_arm(
        self, arm: design.Arm, place: Place, repeats: int, seed: int
    ) -> tuple[dict[str, Any], list[object]]:
        """Return the arm as the record names it, and the inputs that its trials depend on."""
        apart = place._replace(clock=arm.clock) if arm.clock and not self.elsewhere else None
        campaign_seed = self.paper.profiles[self.profile].seed if self.seed is None else self.seed
        planner = self._planners.setdefault(apart or place, Planner(campaign_seed))
        now = all(level in self.only.get(key, [level]) for key, level in arm.labels.items())
        names = planner.add(arm.schedule, arm.policy, arm.kernel, repeats * now, seed)
        digests = schedule_digest(planner.schedule(arm.schedule)), policy_digest(planner.policy(arm.policy))
        return (
            {"labels": arm.labels, **names} | ({"campaign": apart.folder} if apart else {}),
            [arm.labels, arm.kernel, *digests, *(apart or ())],
        )

    @property
    def record(self) -> dict[str, Any]:
        """What was planned. Verdicts use this record, since the catalogue may change later."""
        file, paper = self.paper.profiles[self.profile], self.paper
        reference = paper.name if paper.name in definition.names() else str(paper.folder)
        notes = file.notes + (file.quick_notes if self.profile == "quick" else [])
        setups = {name: _with_design(setup) for name, setup in self.setups.items()}
        return {"paper": reference, "profile": self.profile, "notes": notes, "experiments": setups}


def campaign_of(setup: Setup, arm: dict[str, Any]) -> str:
    return str(arm.get("campaign", setup.get("campaign", "")))


def arm_keys(setup: Setup) -> set[tuple[str, ...]]:
    return {(campaign_of(setup, arm), *(arm[name] for name in NAMES)) for arm in setup["arms"]}


def tests_digest(paper: Paper, name: str) -> str:
    least = paper.claims_file.least_scale
    return digest(paper.statements[name].design, least and least.model_dump())[:16]


def _with_design(setup: Setup) -> Setup:
    return setup | {"design": digest(setup["inputs"], setup["repeats"], setup["tests"])[:16]}


def read_record(folder: Path) -> dict[str, Any]:
    if not (folder / EXPERIMENTS).exists():
        return {}
    if not (found := read_json(folder / EXPERIMENTS)).keys() >= {"paper", "profile", "experiments"}:
        raise BadInput(f"{folder / EXPERIMENTS} was not written by memshift")
    return found


def refuse_other_profile(out: Path, profile: str) -> None:
    for record in sorted(out.glob(f"*/{EXPERIMENTS}")):
        if (found := read_record(record.parent)["profile"]) != profile:
            raise BadInput(f"{out} holds the profile {found!r}, not {profile!r}: choose another --out")


def refuse_other_layout(folder: Path, places: Iterable[Place]) -> None:
    """Refuse to put a campaign inside another, whose trials would have the same names."""
    if (folder / INDEX).exists() and any(place.target for place in places):
        raise BadInput(
            f"{folder} holds the trials of one target: name it with --target, or choose another --out"
        )


def write_record(folder: Path, paper: Paper, new: dict[str, Any]) -> None:
    """Add to the record. An experiment keeps the tests and the repeats of the design that it first had."""
    known = read_record(folder).get("experiments", {})
    for name, setup in new["experiments"].items():
        first = known[name] if known.get(name, {}).get("inputs") == setup["inputs"] else {}
        known[name] = _with_design(
            setup | {key: first[key] for key in first.keys() & {"tests", "designed_repeats"}}
        )
    ordered = {name: known[name] for name in paper.full.experiments if name in known}
    write_json(folder / EXPERIMENTS, new | {"experiments": ordered})
