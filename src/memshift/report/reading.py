"""A result in plain words: where it came from, what it says, and why to doubt it."""

from collections.abc import Iterator

import pandas as pd

from memshift.analysis.cautions import some
from memshift.analysis.contest import CONTROLS
from memshift.analysis.intervals import FEWEST_TRIALS
from memshift.analysis.measures.cache import PRICES
from memshift.analysis.objectives.base import Objective
from memshift.analysis.scores import COLLAPSE, UNSCORED
from memshift.report.study import Group
from memshift.report.text import Row, number, plural, size

BUSY_CPUS = 0.9
# These mark out the field, and nobody would deploy them, so none is named the best.
YARDSTICKS = (*CONTROLS, "oracle", "oracle-order", "unfair", "flat")
SCALED = {"speedup": "time constants", "shrink": "byte constants"}
CLOCKS = {"virtual": "virtual (time follows instructions, not a real machine)", "wall": "wall (real time)"}


def setting(group: Group) -> dict[str, str]:
    """The kernel, memory and clock that the result came from."""
    if not group.spec:
        unknown = "not recorded in a phase table"
        return {"Kernel": group.kernel or unknown, "Memory": unknown, "Clock": unknown}

    def seen(column: str) -> list[str]:
        return sorted(map(str, group.trials[column].dropna().unique()))

    pool = group.spec["pool"]
    build = ", ".join([*seen("kernel_release"), *(f"LRU: {kind}" for kind in seen("lru"))])
    memory = [
        f"{size(pool['memory'])} for {plural(len(group.spec['tenants']), 'tenant')}",
        "set by a parent limit" if pool["pressure"] == "limit" else "the whole machine",
        f"{size(pool['swap'])} of swap" if pool["swap"] else "no swap",
    ]
    clocks = seen("clock") or [group.campaign["clock"]]
    caps = [f"{size(pool['disk'])}/s"] if pool["disk"] else []
    caps += [f"reads at {size(pool['disk_reads'])}/s"] if pool.get("disk_reads") else []
    caps += [f"{pool['iops']} IOPS"] if pool.get("iops") else []
    lines = {
        "Kernel": f"{group.kernel} ({build})" if build else group.kernel,
        "Memory": ", ".join(memory),
        "Disk": f"{' and '.join(caps)} for each tenant" if caps else "not capped",
        "Clock": " and ".join(CLOCKS.get(clock, clock) for clock in clocks),
    }
    if machines := group.spec.get("machines"):
        lines["Machines"] = ", ".join(
            f"{name} with {size(part['memory'])}" for name, part in machines.items()
        )
    known = {name: group.trials[key].median() for name, key in PRICES.items() if key in group.trials}
    if prices := [f"{name} {price:.0f} µs" for name, price in known.items() if price > 0]:
        lines["Read of a page"] = ", ".join(prices)
    if "cpu_model" in group.trials and seen("cpu_model"):
        lines["Nodes"] = f"{some(seen('node'))} ({', '.join(seen('cpu_model'))})"
    if group.spec.get("objective") == "slo":
        lines["Goal"] = "latency: a second in which a tenant misses its limit counts as no work"
    elif group.objective.name != "throughput":
        lines["Goal"] = f"{group.objective.name}: consolidation is {group.objective.words.consolidation}"
    return lines


def verdict(group: Group) -> str:
    """Which policy did best, and how sure that is."""
    rows = [row for row in group.scores.to_dict("records") if row["ranked"]]
    if not rows:
        return "No policy could be ranked."
    if reason := rows[0]["null_reason"]:
        return f"There is no consolidation score, because {reason}."
    rivals = [row for row in rows if not is_yardstick(row["policy"])]
    if not rivals:
        return "Only controls can be ranked here."
    safe = [row for row in rivals if not row["collapses"]]
    objective = group.objective
    kept = f"kept every tenant within {1 - COLLAPSE:.0%} of {_usual(objective)} in every trial"
    if not safe:
        return f"No ranked contestant {kept}."
    best, *others = safe
    if not others:
        only = "Of the ranked contestants, only " if len(rivals) > 1 else ""
        return f"{only}{best['policy']} {kept}. It {_gain(best, objective)}."
    lead = f"Of the contestants that {kept}, {best['policy']} consolidated best: it {_gain(best, objective)}."
    if any(pd.isna(row["consolidation_low"]) for row in safe):
        return f"{lead} Without intervals, that order may be chance."
    if close := [row["policy"] for row in others if row["consolidation_high"] >= best["consolidation_low"]]:
        return f"{lead} Its interval overlaps that of {some(close)}, so the order is not settled."
    return f"{lead} Its interval lies above the others'."


def findings(group: Group) -> Iterator[str]:
    """A sentence for each policy."""
    for row in group.scores.to_dict("records"):
        if row["policy"] in CONTROLS:
            continue
        if pd.isna(row["isolation"]):
            yield f"{row['policy']} has no scores: {row['null_reason']}."
        else:
            gain = "" if pd.isna(row["consolidation"]) else f" It {_gain(row, group.objective)}."
            role = ", a control," if is_yardstick(row["policy"]) else ""
            yield f"{row['policy']}{role} {_harm(row, group.objective)}.{gain}"


def is_yardstick(policy: str) -> bool:
    first, *others = (part.partition(":")[0] for part in policy.split("+"))
    # A partition is something that one would deploy, with a controller beside it.
    return bool({first, *others} & ({*YARDSTICKS} - {"partition"} if others else {*YARDSTICKS}))


def scalings(group: Group) -> Iterator[str]:
    """A sentence for each policy that did not run at its source's constants."""
    for policy in group.scores["policy"]:
        for mechanism, factors in group.scaling(policy).items():
            whose = f"{mechanism}'s" if "+" in policy else "its"
            changes = (f"{whose} {SCALED.get(name, name)} divided by {by:g}" for name, by in factors.items())
            yield f"{policy} ran with {' and '.join(changes)}."


def _usual(objective: type[Objective]) -> str:
    measure = objective.words.measure
    return (
        f"its partition's {measure}" if objective.reference == "partition" else f"its {measure} under ample"
    )


def _harm(row: Row, objective: type[Objective]) -> str:
    if row["isolation_worst"] == 1:
        where = "behind a partition" if objective.reference == "partition" else "with ample memory"
        return f"left no tenant worse off than {where}"
    usual = f"its {objective.words.measure} under {objective.reference}"
    worst = f"at worst, {row['worst_cell']} got {row['isolation_worst']:.1%} of {usual}"
    if row["collapses"]:
        return f"hurt a tenant in {row['collapses']:.0f} of {plural(row['trials'], 'trial')}: {worst}"
    if row["isolation"] >= row["noise_floor"]:
        return f"isolated its tenants as well as noise lets one tell: {worst}"
    return f"had no collapse: {worst}"


def _gain(row: Row, objective: type[Objective]) -> str:
    gain, words = row["consolidation"], objective.words
    if round(gain, 2) == 0:
        return words.no_gain
    doubt = ", which may be noise" if row["consolidation_low"] <= 0 <= row["consolidation_high"] else ""
    if gain < 0:
        return f"{words.loss} (consolidation {gain:.2f}){doubt}"
    return words.gain.format(gain) + doubt


def noise(group: Group) -> str:
    floor, control = group.scores["noise_floor"].max(), group.objective.reference
    if pd.isna(floor):
        return f"The noise floor is unknown: it needs two scored trials of {control}."
    return f"The noise floor is {number(floor)}: {control}'s isolation against its own other trials."


def warnings(group: Group) -> list[str]:
    rows = group.scores.to_dict("records")
    cautions = [caution for row in rows for caution in row["cautions"]]
    lost = [sentence for row in rows if (sentence := _lost_trials(row))]
    return list(dict.fromkeys([*lost, *_about_trials(group.trials), *cautions, *_missing_intervals(group)]))


def _lost_trials(row: Row) -> str:
    counts = [f"{plural(row[status], 'trial')} {status}" for status in UNSCORED if row[status] > 0]
    if not counts:
        return ""
    unranked = ", so it is not ranked" if row["crashed"] else ""
    reasons = some([" ".join(reason.split()) for reason in row["reasons"]], 3)
    return f"{row['policy']}: {', '.join(counts)}{unranked} ({reasons})."


def _about_trials(trials: pd.DataFrame) -> Iterator[str]:
    if trials.empty:
        return
    scored = trials[trials["status"] == "ok"]
    for policy, own in scored.groupby("policy"):
        if idle := (own["actions"] == 0).sum():
            yield (
                f"{policy} never acted in {idle} of {plural(len(own), 'trial')}, "
                "which therefore show the kernel without it."
            )
    if "policy_cautions" in scored:
        for policy, own in scored.dropna(subset="policy_cautions").groupby("policy"):
            remarks = " And ".join(own["policy_cautions"].iloc[0].splitlines())
            yield f"In {plural(len(own), 'trial')} of {policy}, {remarks}"
    if "cautions" in scored:
        for node, own in scored.dropna(subset="cautions").groupby("node"):
            remarks = " ".join(own["cautions"].iloc[0].splitlines())
            yield f"{plural(len(own), 'trial')} on the node {node} had cautions, such as: {remarks}"
    if len(busy := scored[scored["cpu_busy"] > BUSY_CPUS]):
        yield (
            f"The CPUs were up to {busy['cpu_busy'].max():.0%} busy in {plural(len(busy), 'trial')} of "
            f"{some(sorted(set(busy['policy'])))}. A shortage of CPU may pass for a memory effect."
        )
    if len(gappy := scored[scored["missed_samples"] > 0]):
        yield (
            f"The sampler missed {plural(gappy['missed_samples'].sum(), 'sample')} in "
            f"{plural(len(gappy), 'trial')} of {some(sorted(set(gappy['policy'])))}."
        )


def _missing_intervals(group: Group) -> Iterator[str]:
    scores = group.scores.dropna(subset="isolation")
    few = scores["isolation_low"].isna()
    if few.any():
        which = "any policy" if few.all() else some(scores.loc[few, "policy"].tolist())
        yield f"No interval for {which}: one needs {FEWEST_TRIALS} trials of the policy and of each control."
    if (~few & scores["consolidation"].notna() & scores["consolidation_low"].isna()).any():
        yield "Consolidation has no interval: the gap between the controls rests on a single trial."
