"""The variants of a baseline, and the trials of each."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from memshift.campaign.plan import Plan, load_suite
from memshift.errors import BadInput
from memshift.sensitivity.dimensions import DIMENSIONS, CannotApply, Setup
from memshift.spec.controls import CONTROLS
from memshift.spec.document import unknown
from memshift.spec.sweep import expand

BASELINE = "baseline"


@dataclass(frozen=True)
class Variant:
    dimension: str
    level: str
    target: str
    plan: Plan  # of one schedule on one kernel

    @property
    def name(self) -> str:
        return f"{self.dimension}={self.level}" if self.level else self.dimension

    @property
    def labels(self) -> dict[str, str]:
        """Return the names that its trials are stored under."""
        return {"schedule": self.plan.schedules[0].name, "kernel": self.plan.kernels[0].name}

    def same_as(self, other: "Variant") -> bool:
        return self._content() == other._content()

    def _content(self) -> tuple[object, ...]:
        # Compare as text, since equal dictionaries may list the tenants in different orders.
        return json.dumps(self.plan.schedules[0].describe()), self.labels["kernel"], self.target


@dataclass(frozen=True)
class Design:
    variants: list[Variant]  # the baseline is the first
    left_out: dict[str, str] = field(default_factory=dict)  # the reason for each variant that cannot apply

    @property
    def baseline(self) -> Variant:
        return self.variants[0]

    @property
    def contestants(self) -> list[str]:
        return [policy.name for policy in self.baseline.plan.policies if policy.name not in CONTROLS]

    def plans(self) -> dict[str, Plan]:
        """Return a plan for each target, since a campaign has only one."""
        targets = dict.fromkeys(variant.target for variant in self.variants)
        return {
            target: Plan(
                [trial for each in self.variants if each.target == target for trial in each.plan.trials],
                self.baseline.plan.seed,
            )
            for target in targets
        }

    def folder(self, out: Path, target: str) -> Path:
        return out if target == self.baseline.target else out / f"on-{target}"


def make_design(baseline: Setup, vary: list[str], policies: list[str], repeats: int, seed: int) -> Design:
    """Plan the baseline and its variants. Each of `vary` is `DIMENSION` or `DIMENSION=LEVEL|LEVEL`."""

    def planned(dimension: str, level: str, setup: Setup) -> Variant:
        plan = load_suite([setup.schedule], policies, repeats).plan([setup.kernel], repeats, seed)
        return Variant(dimension, level, setup.target, plan)

    if len(expand(baseline.schedule)) > 1:
        raise BadInput(f"{baseline.schedule!r} is a sweep, and the baseline is one schedule")
    design = Design([planned(BASELINE, "", baseline)])
    if not design.contestants:
        raise BadInput(f"{' and '.join(CONTROLS)} define the scores, so give --policy a contestant")
    for dimension, given in _chosen(vary).items():
        repeated = {}
        for level in given or DIMENSIONS[dimension].levels:
            name = f"{dimension}={level}"
            try:
                variant = planned(dimension, level, DIMENSIONS[dimension].vary(baseline, level))
            except (BadInput, CannotApply) as error:
                if given and isinstance(error, BadInput):
                    raise BadInput(f"--vary {name}: {error}") from None
                design.left_out[name] = str(error)
                continue
            if same := next(filter(variant.same_as, design.variants), None):
                repeated[name] = (
                    f"it is the same as {'the baseline' if same is design.baseline else same.name}"
                )
            else:
                design.variants.append(variant)
        # The usual levels include the baseline's own, which is no loss while another level runs.
        if given or design.variants[-1].dimension != dimension:
            design.left_out.update(repeated)
    if len(design.variants) == 1:
        reasons = (f"{name}: {reason}" for name, reason in design.left_out.items())
        raise BadInput("\n".join(["none of the variants can apply", *reasons]))
    return design


def _chosen(vary: list[str]) -> dict[str, list[str]]:
    chosen: dict[str, list[str]] = {}
    for written in vary:
        dimension, equals, levels = written.partition("=")
        if dimension not in DIMENSIONS:
            hint = ". A | goes between levels, as in 'size=2|4'" if any(chosen.values()) else ""
            raise BadInput(f"--vary: {unknown('dimension', dimension, DIMENSIONS)}{hint}")
        if dimension in chosen:
            raise BadInput(f"--vary names {dimension} twice: write its levels together, as in 'size=2|4'")
        chosen[dimension] = list(dict.fromkeys(map(str.strip, levels.split("|")))) if equals else []
        if not all(chosen[dimension]):
            raise BadInput(f"--vary {written}: one of the levels is empty")
    return chosen
