"""Compares two sets of trials, such as those of two kernels. docs/compare.md describes the method."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from memshift.analysis import marks
from memshift.analysis.comparison import comparability
from memshift.analysis.comparison.metrics import LOSSES, Key
from memshift.analysis.comparison.rows import RULED_OUT_DROP, Change, judge
from memshift.analysis.comparison.side import Group, Side
from memshift.analysis.warnings import some
from memshift.errors import BadInput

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
    """Each side is a `Side` or a bare phase table. `force` goes on where they are unlike.

    A caller that looks at growing data several times gives each look a `share` of the errors, 1 in all.
    """
    base = base if isinstance(base, Side) else Side.of_table("base", base)
    new = new if isinstance(new, Side) else Side.of_table("new", new)
    for side in (base, new):
        try:
            if not side.groups:
                raise BadInput("it holds no trial")
        except BadInput as error:
            raise BadInput(f"{side.name}: {error}") from None
    differences, unlike = comparability.other_differences(base, new), comparability.unlike_machines(base, new)
    base, new, schedules = comparability.pair_schedules(*comparability.pair_kernels(base, new))
    unlike = schedules + unlike
    if unlike and not force:
        lines = [f"{base.name} and {new.name} are unlike, so a change need not be the kernel's:", *unlike]
        raise Unlike("\n  ".join(lines) + "\nAdd --force to compare them all the same.")
    if not base.groups.keys() & new.groups.keys():
        ours, theirs = (some(sorted({group[2] for group in side.groups})) for side in (base, new))
        raise BadInput(f"the two sides have no policy in common: {ours} against {theirs}")

    changes = judge(base, new, thresholds or {}, share)
    for side, other, which in ((base, new, "base"), (new, base, "new")):
        if alone := sorted(side.groups.keys() - other.groups.keys()):
            differences.append(f"only the {which} side has {some([_called(group) for group in alone])}")
    warnings = ["The sides are unlike, so a change need not be the kernel's."] * bool(unlike)
    warnings += [*_doubts(base, "base"), *_doubts(new, "new"), *_shared_doubts(base, new)]
    return Comparison(base.name, new.name, changes, unlike + differences, _gaps(base, new, changes), warnings)


def _called(group: Group) -> str:
    schedule, kernel, policy = group
    return policy + f" in {schedule}" * bool(schedule) + f" on {kernel}" * bool(kernel)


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
    """In a table without statuses, the policies that have fewer trials than ample."""
    counts = {} if len(side.trials) else side.groups
    return [group for group, count in counts.items() if count < counts.get((*group[:2], "ample"), 0)]


def _doubts(side: Side, which: str) -> Iterator[str]:
    for group, own in side.statuses.items():
        for status, lost in own[own["status"] != "ok"].groupby("status"):
            reasons = lost["reason"].dropna() if "reason" in lost else ()
            yield (
                f"{which.capitalize()} side, {_called(group)}: {len(lost)} of {len(own)} trials {status}"
                + "".join(f" ({reason})" for reason in list(reasons)[:1])
                + "."
            )
    if waiting := len(side.index.trials) - len(side.records):
        yield f"The {which} campaign is incomplete: {waiting} of its trials have not run."
    for group in _short_of_repeats(side):
        yield f"{which.capitalize()} side, {_called(group)}: repeats are missing, and may have crashed."
    for contest in side.contests.values():
        if "seed" in contest.table:
            seeds = contest.table.drop_duplicates(["policy", "repeat"])[["policy", "seed"]].dropna()
            if seeds.duplicated().any():
                yield f"Some {which} trials share a seed. If they are copies, the intervals are too narrow."
                break
    if (marks.words(side.phases, "percentiles_from") == "seconds").any():
        yield f"On the {which} side, a tool gives no histogram, so its p99 is the mean of each second's p99."
    for column in side.phases.columns.intersection(["read_bytes", "write_bytes"]):
        written = side.phases[column].dropna()
        if pd.to_numeric(written[written != ""], errors="coerce").isna().any():
            yield f"Not all of {column} on the {which} side is a plain number; such trials have no disk I/O."


def _shared_doubts(base: Side, new: Side) -> Iterator[str]:
    shared = base.contests.keys() & new.contests.keys()
    scored = {group[:2] for group in base.scores.keys() & new.scores.keys()}
    if shared - scored:
        yield "Scores and collapses are compared only where both sides have partition and ample."
    for side, other, which in ((base, new, "base"), (new, base, "new")):
        if alone := {key.metric for key in side.samples} - {key.metric for key in other.samples}:
            yield f"Only the {which} side has figures for {', '.join(sorted(alone))}."
    if comparability.mixes_derivations(base, new):
        yield "The figures were derived by different versions of memshift's rules, which alone can move them."
    if any(each.field == "software" for each in comparability.changed_inputs(base, new)):
        yield "The image, data or agent differs. That alone can move reclaim by more than an interval."
