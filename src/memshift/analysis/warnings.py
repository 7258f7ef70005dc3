"""What a phase table shows that should make a reader doubt its scores."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from memshift.analysis.contest import TRIAL, Contest
from memshift.analysis.isolation import KEEPS_UP, STARVED, Mask
from memshift.analysis.objectives import foreign_names
from memshift.analysis.objectives.base import Objective
from memshift.spec.controls import CONTROLS
from memshift.spec.objectives import objective_names

LOAD_TOLERANCE = 0.05


def some(names: Sequence[object], most: int = 4, separator: str = ", ") -> str:
    """A list that is short enough for a sentence."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return separator.join(map(str, names[:most])) + rest


def about_contest(objective: Objective) -> Iterator[str]:
    contest, ample = objective.contest, objective.ample
    if victims := _victims(contest, "ample"):
        yield (
            f"The set-up is at fault: {victims} died even under ample, which has memory for everyone. "
            "Do not quote these scores. Mend the workload or the schedule, and run it again."
        )
    if weak := contest.cell_names(objective.cells.unjudged):
        yield (
            f"Weak control: partition kills {some(weak)}, or leaves it under {STARVED:.0%} of ample's "
            "goodput, so isolation cannot be judged there. Give the tenant a share that it can live in."
        )
    offered, best = contest.matrix("offered"), objective.cells.best
    for name in contest.cell_names(best == 0)[:1]:
        yield f"Even under ample, {name} did no work. Check that its load runs, and that its output is read."
    served = best / offered[ample].mean(axis=0)
    if len(short := np.flatnonzero((served > 0) & (served.round(9) < KEEPS_UP))):
        shares = some([f"{served[cell]:.0%} for {contest.cell_name(int(cell))}" for cell in short])
        yield (
            f"Even ample misses the offered load: it serves {shares}. "
            "Something besides memory, such as the disk, the CPU or a cold start, sets the scores there."
        )
    if foreign := foreign_names(contest):
        known = ", ".join(objective_names())
        yield f"The objective '{foreign[0]}' is none of {known}, so throughput is scored."
    unpaced = np.isnan(offered)
    mixed = unpaced.any(axis=0) & ~unpaced.all(axis=0)
    uneven = mixed | (offered.min(axis=0) < (1 - LOAD_TOLERANCE) * offered.max(axis=0))
    if cells := contest.cell_names(uneven):
        yield f"The offered load differs between trials for {some(cells)}, so the scores also compare loads."


def has_other_loads(contest: Contest, policy: str) -> bool:
    """Whether it was offered something else than partition was, beyond the noise in a recorded load."""
    offered = np.nan_to_num(contest.matrix("offered"))
    own, usual = (offered[contest.policies[name]] for name in (policy, "partition"))
    noise = 2 * (own.std(axis=0) + usual.std(axis=0))
    apart = abs(own.mean(axis=0) - usual.mean(axis=0))
    return bool((apart > np.maximum(noise, LOAD_TOLERANCE * usual.mean(axis=0))).any())


def has_copies(contest: Contest, policy: str) -> bool:
    """Whether two of its trials have the same seed and the same results, and so are one piece of evidence."""
    if "seed" not in contest.table:
        return False
    rows = contest.policies[policy]
    seeds = contest.table.groupby(TRIAL)["seed"].first().reindex(contest.trials[rows])
    trials = pd.DataFrame(contest.goodput[rows]).assign(seed=seeds.to_numpy())
    return bool(trials.dropna(subset="seed").duplicated().any())


def _victims(contest: Contest, policy: str) -> str:
    dead = contest.table[contest.deaths & (contest.table["policy"] == policy)]
    return some([f"tenant '{name}'" for name in sorted(dead["tenant"].unique())])


def about_policy(objective: Objective, policy: str) -> Iterator[str]:
    contest, table = objective.contest, objective.contest.table
    own = table[table["policy"] == policy]
    if policy not in CONTROLS and (victims := _victims(contest, policy)):
        fatal = own.loc[contest.deaths[table["policy"] == policy].to_numpy(), "repeat"].nunique()
        yield f"In {fatal} of {policy}'s trials, {victims} died. The work that it lost counts as lost."
    if "seed" in table:
        seeds = own.drop_duplicates(TRIAL)["seed"].dropna()
        if has_copies(contest, policy):
            yield f"Trials of {policy} share a seed and are copies of each other, so it has no intervals."
        elif seeds.duplicated().any():
            yield f"Trials of {policy} share a seed, so its intervals do not cover other seeds."
    if has_other_loads(contest, policy):
        yield f"{policy} was offered other loads than partition, so it is not ranked."
    if "node" in table:
        controls = table[table["policy"].isin(CONTROLS)].dropna(subset="node").groupby("policy")["node"]
        nodes = set(own["node"].dropna())
        if apart := [name for name, theirs in controls if nodes and nodes.isdisjoint(theirs)]:
            yield f"{policy} shares no node with {some(apart)}, so its scores also compare machines."
    latency = contest.matrix("p99_ms")
    gaps = np.flatnonzero(np.isnan(latency[contest.policies[policy]]).any(axis=0))
    if len(gaps) and not np.isnan(latency).all():
        lacking = some([contest.cell_name(int(cell)) for cell in gaps])
        yield f"A trial of {policy} has no p99 latency for {lacking}, so p99 ratios may miss the worst case."
    if names := untimed_cells(objective, policy):
        yield (
            f"A trial of {policy} has no mean latency for {some(names)}, "
            "so it is not ranked: its isolation may miss a slower tenant there."
        )


def untimed_cells(objective: Objective, policy: str) -> list[str]:
    """The cells in which other policies are held to the control's latency, and a trial of this one is not."""
    contest, cells = objective.contest, objective.cells
    # A tenant that served nothing has no latency, and its goodput already tells.
    unknown = np.isnan(cells.latency) & (cells.goodput > 0)
    compared = cells.timed & ~np.isnan(cells.latency[objective.control]).all(axis=0)
    return contest.cell_names(compared & unknown[contest.policies[policy]].any(axis=0))


def basis(objective: Objective) -> Iterator[str]:
    """What isolation and the latencies rest on, in whole sentences."""
    contest, cells = objective.contest, objective.cells
    known = ~np.isnan(cells.latency[objective.control]).all(axis=0)
    counted, limited = cells.timed & known, objective.limited()
    if counted.any():
        slacks = " or ".join(f"{slack:g}" for slack in np.unique(cells.slack[:, counted]))
        yield f"Isolation counts goodput and mean latency, with a slack of {slacks} ms."
        if names := contest.cell_names(cells.timed & ~known):
            yield f"It rests on goodput alone for {some(names)}, which has no mean latency."
    elif not limited.any():
        why = f"{objective.reference} keeps up with no paced load" if known.any() else "there is no mean_ms"
        yield f"Isolation rests on {objective.words.measure} alone, because {why}."
    if names := contest.cell_names(objective.behind()):
        yield f"Latency does not count for {some(names)}, where the control began with a queue."
    if limited.any():
        yield f"For {_tenants(contest, limited)}, a latency limit takes the place of the latency ratio."
    if (late := (counted | limited) & contest.where("latency_from", "sent")).any():
        yield (
            f"For {_tenants(contest, late)}, latency runs from when a request was sent and not from when "
            "it was due, so it leaves out the wait in the queue."
        )
    if (averaged := contest.where("percentiles_from", "seconds")).any():
        yield (
            f"For {_tenants(contest, averaged)}, a phase's percentile is the mean of each second's, "
            "because the tool gives no histogram."
        )


def _tenants(contest: Contest, cells: Mask) -> str:
    return some([f"tenant '{name}'" for name in contest.cells[cells].get_level_values("tenant").unique()])
