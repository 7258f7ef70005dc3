"""Compares two sets of trials, such as those of two kernels. docs/compare.md describes the method."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from memshift.analysis import warnings
from memshift.analysis.comparison import comparability
from memshift.analysis.comparison.metrics import LOSSES, Key
from memshift.analysis.comparison.rows import RULED_OUT_DROP, Change, judge
from memshift.analysis.comparison.side import Group, Side
from memshift.analysis.contest import GROUP
from memshift.analysis.warnings import some
from memshift.errors import BadInput, naming

__all__ = ["Change", "Comparison", "Key", "Side", "Unlike", "compare"]


class Unlike(BadInput):
    """The two sides differ in more than their kernels."""


@dataclass(frozen=True)
class Comparison:
    base: str
    new: str
    changes: list[Change]
    differences: list[str]
    """What else differs between the sides."""
    gaps: list[str]
    """Goodput that the new side does not show, so that no drop can be ruled out."""
    warnings: list[str]

    @property
    def verdict(self) -> str:
        if self.found("regressed"):
            return "regressed"
        suspect = any(row.verdict == "inconclusive" and row.change <= -row.threshold for row in self.goodput)
        if self.found("improved") and not self.gaps and not suspect:
            return "improved"
        return "unchanged" if self.drop_ruled_out else "inconclusive"

    @property
    def goodput(self) -> list[Change]:
        return [change for change in self.changes if change.key.metric == "goodput"]

    @property
    def drop_ruled_out(self) -> bool:
        rows = self.goodput
        return bool(rows) and not self.gaps and all(round(c.ruled_out, 12) < RULED_OUT_DROP for c in rows)

    def found(self, verdict: str) -> list[Change]:
        return [change for change in self.changes if change.verdict == verdict]

    def table(self) -> pd.DataFrame:
        rows: list[dict[str, Any]] = [change.key._asdict() | asdict(change) for change in self.changes]
        return pd.DataFrame(rows).drop(columns="key", errors="ignore")


def compare(
    base: Side | pd.DataFrame,
    new: Side | pd.DataFrame,
    thresholds: Mapping[str, float] | None = None,
    force: bool = False,
    share: float = 1,
) -> Comparison:
    """Compare two sides, each a `Side` or a phase table. `force` goes on where more than kernels differ.

    A caller with several interim analyses gives each a `share` of the error rate. The shares add up to 1.
    """
    base = base if isinstance(base, Side) else Side.of_table("base", base)
    new = new if isinstance(new, Side) else Side.of_table("new", new)
    for side in (base, new):
        with naming(side.name):
            if not side.groups:
                raise BadInput("it holds no trial")
    differences, unlike = comparability.other_differences(base, new), comparability.unlike_machines(base, new)
    base, new, schedules = comparability.pair_schedules(*comparability.pair_kernels(base, new))
    unlike = schedules + unlike
    if unlike and not force:
        lines = [f"{base.name} and {new.name} are unlike, so a change may not be due to the kernel:", *unlike]
        raise Unlike("\n  ".join(lines) + "\nAdd --force to compare them all the same.")
    if not base.groups.keys() & new.groups.keys():
        ours, theirs = (some(sorted({group[2] for group in side.groups})) for side in (base, new))
        raise BadInput(f"the two sides have no policy in common: {ours} against {theirs}")

    changes = judge(base, new, thresholds or {}, share)
    for side, other, which in ((base, new, "base"), (new, base, "new")):
        if alone := sorted(side.groups.keys() - other.groups.keys()):
            differences.append(f"only the {which} side has {some([_called(group) for group in alone])}")
    found = [*_about_side(base, "base"), *_about_side(new, "new"), *_about_both(base, new, bool(unlike))]
    return Comparison(base.name, new.name, changes, unlike + differences, _gaps(base, new, changes), found)


def _called(group: Group) -> str:
    schedule, kernel, policy = group
    return " on ".join(filter(None, (f"{policy} in {schedule}" if schedule else policy, kernel)))


def _gaps(base: Side, new: Side, changes: list[Change]) -> list[str]:
    gaps = {
        change.key.group: f"{_called(change.key.group)} has more {LOSSES[change.key.metric]} trials"
        for change in changes
        if change.key.metric in LOSSES and change.change > 0
    }
    for group, finished in base.groups.items():
        if finished and not new.groups.get(group):
            gaps[group] = f"{_called(group)} has no finished trial on the new side"
    for group in _short_of_repeats(new):
        gaps.setdefault(group, f"{_called(group)} has repeats missing on the new side")
    return list(gaps.values())


def _short_of_repeats(side: Side) -> list[Group]:
    """Return the policies that have fewer trials than ample, in a table without statuses."""
    counts = {} if len(side.trials) else side.groups
    return [group for group, count in counts.items() if count < counts.get((*group[:2], "ample"), 0)]


def _about_side(side: Side, which: str) -> Iterator[str]:
    found = [*warnings.about_campaign(side.index, side.trials), *warnings.about_phases(side.phases)]
    found += [f"{_called(each)} lacks repeats, which may have crashed." for each in _short_of_repeats(side)]
    for place, trials in side.trials.groupby(GROUP) if len(side.trials) else ():
        where = ", ".join(filter(None, (f"{which.capitalize()} side", *map(str, place))))
        yield from (f"{where}: {warning}" for warning in warnings.about_trials(trials))
    yield from (f"{which.capitalize()} side: {warning}" for warning in found)


def _about_both(base: Side, new: Side, unlike: bool) -> Iterator[str]:
    """Yield what limits this comparison, though neither side has a fault of its own."""
    if unlike:
        yield "The sides are unlike, so a change may not be due to the kernel."
    shared = base.contests.keys() & new.contests.keys()
    scored = {group[:2] for group in base.scores.keys() & new.scores.keys()}
    if shared - scored:
        yield "Scores and collapses are compared only where both sides have partition and ample."
    for side, other, which in ((base, new, "base"), (new, base, "new")):
        if alone := {key.metric for key in side.samples} - {key.metric for key in other.samples}:
            yield f"Only the {which} side has values for {', '.join(sorted(alone))}."
    if comparability.mixes_derivations(base, new):
        yield "The values were derived by different versions of memshift's rules, which alone can move them."
    if any(each.field == "software" for each in comparability.changed_inputs(base, new)):
        yield "The image, data or agent differs. That alone can move reclaim by more than an interval."
