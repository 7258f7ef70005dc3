"""Describes a result in sentences: where it came from, and what it says."""

from collections.abc import Iterator

import pandas as pd

from memshift.analysis.measures.cache import PRICES
from memshift.analysis.objectives.base import Objective
from memshift.analysis.ranking import beats
from memshift.analysis.scores import SCORES
from memshift.analysis.statistics import FEWEST_TRIALS, Estimate
from memshift.analysis.warnings import some
from memshift.records import PolicyEntry
from memshift.report.study import Group
from memshift.report.text import Row, number, outwards, plural, size
from memshift.spec.controls import CONTROLS, is_control

SCALED = {"speedup": "time constants", "shrink": "byte constants"}
CLOCKS = {"virtual": "virtual (time follows instructions, not a real machine)", "wall": "wall (real time)"}
UML_CLOCKS = {
    "virtual": "virtual (on User-Mode Linux, where a program's computation takes no time)",
    "cpu": "cpu (on User-Mode Linux, where time follows the host's CPU time)",
}


def setting(group: Group) -> dict[str, str]:
    """Return the kernel, memory, disk and clock that the result came from."""
    if not group.spec:
        unknown = "not recorded in a phase table"
        return {"Kernel": group.kernel or unknown, "Memory": unknown, "Clock": unknown}

    def seen(column: str) -> list[str]:
        return sorted(map(str, group.trials[column].dropna().unique())) if column in group.trials else []

    pool = group.spec["pool"]
    build = ", ".join([*seen("kernel_release"), *(f"LRU: {kind}" for kind in seen("lru"))])
    memory = [
        f"{size(pool['memory'])} for {plural(len(group.spec['tenants']), 'tenant')}",
        "set by a parent limit" if pool["pressure"] == "limit" else "the whole machine",
        f"{size(pool['swap'])} of swap" if pool["swap"] else "no swap",
    ]
    clocks = seen("clock") or [group.index.clock]
    caps = [f"{size(pool['disk'])}/s"] if pool["disk"] else []
    caps += [f"reads at {size(pool['disk_reads'])}/s"] if pool.get("disk_reads") else []
    caps += [f"checkpoints at {size(pool['disk_checkpoints'])}/s"] if pool.get("disk_checkpoints") else []
    caps += [f"{pool['iops']} IOPS"] if pool.get("iops") else []
    lines = {
        "Kernel": f"{group.kernel} ({build})" if build else group.kernel,
        "Memory": ", ".join(memory),
        "Disk": "; ".join([*seen("disk"), f"{' and '.join(caps)} for each tenant" if caps else "not capped"]),
        "Huge pages": " and ".join(seen("huge_pages")) or "not recorded",
        "Clock": " and ".join(
            (UML_CLOCKS if "uml" in seen("node") else CLOCKS).get(clock, clock) for clock in clocks
        ),
    }
    if machines := group.spec.get("machines"):
        sizes = (f"{name} with {size(machine['memory'])}" for name, machine in machines.items())
        lines["Machines"] = ", ".join(sizes)
    known = {name: group.trials[key].median() for name, key in PRICES.items() if key in group.trials}
    if prices := [f"{name} {price:.0f} µs" for name, price in known.items() if price > 0]:
        lines["Read of a page"] = ", ".join(prices)
    if seen("cpu_model"):
        lines["Nodes"] = f"{some(seen('node'))} ({', '.join(seen('cpu_model'))})"
    if group.spec.get("objective") == "slo":
        lines["Goal"] = "latency: a second in which a tenant misses its limit counts as no work"
    elif group.objective.name != "throughput":
        lines["Goal"] = f"{group.objective.name}: consolidation is {group.objective.words.consolidation}"
    return lines


def verdict(group: Group) -> str:
    """Return three sentences: who did best, who hurt a tenant, and how sure that is.

    One more comes first where isolation could not be judged in some cell.
    """
    rows: list[Row] = [row for row in group.scores.to_dict("records") if row["ranked"]]
    if not rows:
        return "No policy could be ranked."
    rivals = [row for row in rows if not is_control(row["policy"])]
    safe = [row for row in rivals if not row["collapses"] and pd.notna(row["isolation"])]
    sentences = [_unjudged(group), _best(rows[0], rivals, safe, group.objective)]
    if rivals:
        sentences += [_hurt(rivals, group.objective), _certainty(rivals, safe)]
    return " ".join(filter(None, sentences))


def _unjudged(group: Group) -> str:
    rows = [row for row in group.scores.to_dict("records") if row["weak_shares"]]
    if not rows:
        return ""
    shown = [row for row in rows if row["policy"] not in CONTROLS] or rows
    cells = [
        f"{cell} got " + ", ".join(f"{row['weak_shares'][cell]:.0%} under {row['policy']}" for row in shown)
        for cell in rows[0]["weak_cells"]
    ]
    return (
        "Isolation cannot be judged where partition kills or starves a tenant: "
        f"of its goodput under ample, {some(cells, separator='; ')}."
    )


def _best(any_row: Row, rivals: list[Row], safe: list[Row], objective: type[Objective]) -> str:
    if pd.isna(any_row["consolidation"]):
        return f"There is no consolidation score, because {any_row['null_reason']}."
    if not rivals:
        return "Only controls can be ranked here."
    whom = "every tenant that can be judged" if any_row["weak_cells"] else "every tenant"
    kept = f"kept {whom} about as fast as {_usual(objective)}"
    if not safe:
        return f"No ranked contestant {kept} in every trial."
    best, gain = safe[0]["policy"], _gain(safe[0], objective)
    if len(safe) > 1:
        safer = _safer(safe[0], safe[1:])
        price = f", but {some(safer)} isolated clearly better" if safer else ""
        return f"Of the contestants that {kept}, {best} consolidated best: it {gain}{price}."
    only = "Of the ranked contestants, only " if len(rivals) > 1 else ""
    return f"{only}{best} {kept}, and it {gain}."


def _leads(one: Row, other: Row) -> list[Estimate]:
    return [Estimate.of(one, score) - Estimate.of(other, score) for score in SCORES]


def _safer(best: Row, others: list[Row]) -> list[str]:
    return [row["policy"] for row in others if _leads(best, row)[0].sign() < 0]


def _hurt(rivals: list[Row], objective: type[Objective]) -> str:
    harmful = [row for row in rivals if row["collapses"]]
    worst = min(harmful or rivals, key=lambda row: row["isolation_worst"])
    if others := [row["policy"] for row in harmful if row is not worst]:
        return f"{some(others)} hurt a tenant, and worst of all {worst['policy']} {_harm(worst, objective)}."
    if harmful:
        return f"{worst['policy']} {_harm(worst, objective)}."
    if not worst["worst_cell"]:
        return "No tenant was measurably slower under any ranked contestant."
    return f"At worst, under {worst['policy']}, {victim(worst, objective)}."


def _certainty(rivals: list[Row], safe: list[Row]) -> str:
    if any(pd.isna(row["isolation_low"]) and pd.isna(row["consolidation_low"]) for row in safe or rivals):
        return f"An interval needs {FEWEST_TRIALS} trials of each policy, so these results may be chance."
    if not safe and any(pd.isna(row["isolation_high"]) for row in rivals):
        return "Isolation cannot be judged for any tenant, so the trials can show only collapses."
    if not safe:
        highest = outwards(max(row["isolation_high"] for row in rivals), 1)
        return f"No ranked contestant's interval of isolation reaches above {highest:.2f}."
    best, *others = safe
    unseen = (
        f"{plural(best['trials'], 'trial')} still cannot rule out that {best['policy']} hurts a tenant "
        f"in up to {outwards(best['collapse_bound'], 1):.0%} of runs."
    )
    if not others or pd.isna(best["consolidation"]):
        return f"No trial collapsed, but {unseen}"
    if any(pd.isna(row["consolidation_low"]) for row in safe):
        return f"Without intervals that order may be chance, and {unseen}"
    if safer := _safer(best, others):
        return f"{best['policy']} does not beat {some(safer)}, since it is behind in isolation, and {unseen}"
    if close := [row["policy"] for row in others if not beats(_leads(best, row))]:
        order = f"The lead of {best['policy']} over {some(close)} is within noise"
        return f"{order}, so their order is not settled, and {unseen}"
    return f"The lead of {best['policy']} over the others is beyond noise, but {unseen}"


def findings(group: Group) -> Iterator[str]:
    """Yield a sentence for each policy."""
    for row in group.scores.to_dict("records"):
        if row["policy"] in CONTROLS:
            continue
        gain = "" if pd.isna(row["consolidation"]) else f" It {_gain(row, group.objective)}."
        if pd.isna(row["isolation"]) and not row["collapses"] > 0:
            yield f"{row['policy']} has no {'isolation' if gain else 'scores'}: {row['null_reason']}.{gain}"
        else:
            role = " (a control)" if is_control(row["policy"]) else ""
            role = role if row["ranked"] else " (not ranked)"
            yield f"{row['policy']}{role}: {_isolation(row, group.objective)}.{gain}"


def basis(group: Group) -> list[str]:
    """Return the sentences that say what isolation and the latencies rest on."""
    return list(dict.fromkeys(sentence for sentences in group.scores["basis"] for sentence in sentences))


def scalings(group: Group) -> Iterator[str]:
    """Yield a sentence for each policy that did not run with its source's constants."""
    for policy in group.scores["policy"]:
        yield from (f"{policy} {how}" for how in scaling(policy, group.policy(policy)))


def scaling(policy: str, entry: PolicyEntry) -> Iterator[str]:
    for mechanism, factors in entry.scaling.items():
        whose = f"{mechanism}'s" if "+" in policy else "its"
        changes = (f"{whose} {SCALED.get(name, name)} divided by {by:g}" for name, by in factors.items())
        yield f"ran with {' and '.join(changes)}."


def _usual(objective: type[Objective]) -> str:
    return "under fixed limits" if objective.reference == "partition" else "with ample memory"


def _harm(row: Row, objective: type[Objective]) -> str:
    trials = f"{row['collapses']:.0f} of {plural(row['trials'], 'trial')}"
    return f"hurt a tenant in {trials}: at worst, {victim(row, objective)}"


def _isolation(row: Row, objective: type[Objective]) -> str:
    if row["collapses"]:
        return _harm(row, objective)
    whom = "no tenant that can be judged" if row["weak_cells"] else "no tenant"
    if row["isolation_worst"] == 1:
        return f"{whom} was slower than {_usual(objective)}"
    if row["isolation"] >= row["noise_floor"]:
        return f"{whom} was measurably slower than {_usual(objective)}"
    return f"no trial collapsed, and at worst {victim(row, objective)}"


def victim(row: Row, objective: type[Objective]) -> str:
    """Say which cell set the isolation of a policy's worst trial, and how it fared."""
    cell, control, share = row["worst_cell"], objective.reference, row["isolation_worst"]
    if row["worst_measure"] == "starvation":
        return f"{cell} got {share:.1%} of its goodput under ample"
    if row["worst_measure"] != "latency":
        return f"{cell} got {share:.1%} of its {objective.words.measure} under {control}"
    if pd.isna(row["worst_slowdown"]):
        return f"{cell} had to wait, as it never does under {control}"
    return f"{cell} had {row['worst_slowdown']:,.2f} times its mean latency under {control}"


def _gain(row: Row, objective: type[Objective]) -> str:
    gain, words = row["consolidation"], objective.words
    if round(gain, 2) == 0:
        return words.no_gain
    caveat = ", which may be noise" if row["consolidation_low"] <= 0 <= row["consolidation_high"] else ""
    if gain < 0:
        return f"{words.loss} (consolidation {gain:.2f}){caveat}"
    return words.gain.format(gain) + caveat


def noise(group: Group) -> str:
    floor, control = group.scores["noise_floor"].max(), group.objective.reference
    if pd.isna(floor):
        return f"The noise floor is unknown: it needs two scored trials of {control}."
    return f"The noise floor is {number(floor)}: the isolation of one {control} trial against the others."
