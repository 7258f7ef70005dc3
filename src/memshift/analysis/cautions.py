"""What a phase table shows that should make a reader doubt its scores."""

from collections.abc import Iterator, Sequence

import numpy as np

from memshift.analysis.contest import CONTROLS, TRIAL, Contest
from memshift.analysis.objectives import NAMES, foreign_names

STARVED = 0.05
LOAD_TOLERANCE = 0.05


def some(names: Sequence[object], most: int = 4) -> str:
    """A list that is short enough for a sentence."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest


def weak_cells(contest: Contest) -> list[str]:
    """The cells that a `partition` trial starves, so that no policy can do much worse."""
    partition, ample = (contest.goodput[contest.policies[control]] for control in CONTROLS)
    starved = (partition < STARVED * ample.mean(axis=0)).any(axis=0)
    return [contest.cell_name(int(cell)) for cell in np.flatnonzero(starved)]


def about_contest(contest: Contest, against_partition: bool = True) -> Iterator[str]:
    if against_partition and (weak := weak_cells(contest)):
        yield (
            f"Weak control: partition leaves {some(weak)} under {STARVED:.0%} of ample's goodput. "
            "A starved tenant cannot be hurt much further, so isolation there proves little."
        )
    for cell in np.flatnonzero((contest.goodput[contest.policies["ample"]] == 0).all(axis=0))[:1]:
        yield (
            f"Even under ample, {contest.cell_name(int(cell))} did no work. "
            "Check that its load runs, and that its output is read."
        )
    if foreign := foreign_names(contest):
        yield f"The objective '{foreign[0]}' is none of {', '.join(NAMES)}, so throughput is scored."
    offered = contest.matrix("offered")
    unpaced = np.isnan(offered)
    mixed = unpaced.any(axis=0) & ~unpaced.all(axis=0)
    uneven = mixed | (offered.min(axis=0) < (1 - LOAD_TOLERANCE) * offered.max(axis=0))
    if cells := [contest.cell_name(int(cell)) for cell in np.flatnonzero(uneven)]:
        yield f"The offered load differs between trials for {some(cells)}, so the scores also compare loads."


def about_policy(contest: Contest, policy: str) -> Iterator[str]:
    table = contest.table
    own = table[table["policy"] == policy]
    if "seed" in table:
        seeds = own.drop_duplicates(TRIAL)["seed"].dropna()
        if seeds.duplicated().any():
            yield f"Trials of {policy} share a seed. If that makes them copies, the intervals are too narrow."
    if "node" in table:
        controls = table[table["policy"].isin(CONTROLS)].dropna(subset="node").groupby("policy")["node"]
        nodes = set(own["node"].dropna())
        if apart := [name for name, theirs in controls if nodes and nodes.isdisjoint(theirs)]:
            yield f"{policy} shares no node with {some(apart)}, so its scores also compare machines."
    latency = contest.matrix("p99_ms")
    gaps = np.flatnonzero(np.isnan(latency[contest.policies[policy]]).any(axis=0))
    if len(gaps) and not np.isnan(latency).all():
        cells = some([contest.cell_name(int(cell)) for cell in gaps])
        yield f"A trial of {policy} has no p99 latency for {cells}, so p99 ratios may miss the worst case."
