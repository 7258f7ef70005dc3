"""A comparison's numbers and sentences, which are the same in every form."""

import math
from collections.abc import Iterator
from itertools import groupby

from memshift.analysis.comparison import Change, Comparison, Key
from memshift.analysis.comparison.metrics import METRICS
from memshift.analysis.comparison.rows import FINDINGS, RULED_OUT_DROP
from memshift.analysis.scores import SCORES
from memshift.analysis.statistics import FEWEST_TRIALS, rate_bound
from memshift.report.text import UNKNOWN, number, outwards, plural, size

LABELS = {"p99_ms": "p99", "disk_bytes": "disk I/O", "footprint_bytes": "footprint", "oom_kills": "OOM kills"}
KEY = (
    "Brackets hold intervals that are corrected for the number of rows; 'unchanged' uses a row's plain "
    "95% interval. Scores and rates change by their difference, and all else by a share of the base, "
    f"which for bytes counts as {size(METRICS['disk_bytes'].floor)} at least."
)


def place(key: Key) -> str:
    return " on ".join(filter(None, (key.schedule, key.kernel)))


def measure(key: Key) -> str:
    label = LABELS.get(key.metric, key.metric)
    if key.phase:
        return f"{label} of {key.tenant} ({key.phase})"
    return f"{label} of {key.tenant}" if key.tenant else "total goodput" if label == "goodput" else label


def subject(key: Key) -> str:
    return " in ".join(filter(None, (f"{measure(key)} under {key.policy}", place(key))))


def levels(change: Change) -> tuple[str, str]:
    metric = change.key.metric

    def shown(value: float, trials: int) -> str:
        if METRICS[metric].scale == "rate":
            return f"{value * trials:.0f} of {trials}"
        if METRICS[metric].scale == "score":
            return number(value)
        if metric.endswith("bytes"):
            return size(value)
        return number(value, ".0f" if value >= 1000 else ".4g", " ms" if metric == "p99_ms" else "/s")

    return shown(change.base, change.base_trials), shown(change.new, change.new_trials)


def amount(key: Key, value: float, sign: str = "+", direction: int = 0) -> str:
    """Format a change, or with a `direction` a bound on one."""
    if math.isnan(value):
        return UNKNOWN
    if direction:
        value = outwards(value, direction, 3)
    return f"{value:{sign}z.1%}" if METRICS[key.metric].relative else f"{value:{sign}z.3f}"


def interval(change: Change) -> str:
    if math.isnan(change.low):
        return ""
    return f"[{amount(change.key, change.low, '+', -1)}, {amount(change.key, change.high, '+', 1)}]"


def detectable(change: Change) -> str:
    return amount(change.key, change.detectable, "", 1)


def finding(change: Change) -> str:
    base, new = levels(change)
    extent = " ".join(filter(None, (amount(change.key, change.change), interval(change))))
    if (floor := METRICS[change.key.metric].floor) and change.base < floor:
        extent += f" of {size(floor)}"
    if change.note:
        extent = f"{extent}; {change.note}" if change.verdict == "inconclusive" else change.note
    return f"{subject(change.key)}: {base} to {new}, {extent}"


def headline(comparison: Comparison) -> str:
    if comparison.verdict in FINDINGS:
        policies = sorted({change.key.policy for change in comparison.found(comparison.verdict)})
        return f"{comparison.verdict}, under {', '.join(policies)}"
    if comparison.verdict == "unchanged":
        return f"unchanged: a drop of {RULED_OUT_DROP:.0%} in any tenant's goodput is ruled out"
    return f"inconclusive: no regression was found, but a {RULED_OUT_DROP:.0%} drop is not ruled out"


def reach(comparison: Comparison) -> Iterator[str]:
    """Yield sentences about the size of change that the data could have shown."""
    yield from (f"No drop can be ruled out, since {gap}." for gap in comparison.gaps)
    known = [change for change in comparison.goodput if not math.isnan(change.detectable)]
    if len(known) < len(comparison.goodput) or not known:
        yield (
            f"Where a side has fewer than {FEWEST_TRIALS} finished trials, no change in goodput can be "
            "detected, whatever its size."
        )
    if not known:
        return
    trials = sorted({count for change in known for count in (change.base_trials, change.new_trials)})
    best, worst = (pick(known, key=lambda change: change.detectable) for pick in (min, max))
    count = f"{trials[0]} to {trials[-1]} trials" if len(trials) > 1 else plural(trials[0], "trial")
    steady, noisy = (detectable(row) if row.detectable < 1 else "out of reach" for row in (best, worst))
    if steady != noisy:
        steady += f" in the steadiest row, and {noisy} in the noisiest ({subject(worst.key)})"
    yield f"With {count} a side, the smallest drop in goodput found nine times in ten is {steady}."
    if not comparison.found("regressed"):
        loosest = max(known, key=lambda change: change.ruled_out)
        if loosest.ruled_out < 1:
            yield f"Every row rules out a drop of more than {amount(loosest.key, loosest.ruled_out, '', 1)}."
        unseen = rate_bound(0, min(change.new_trials for change in known))
        yield f"Collapses in up to {unseen:.0%} of trials could have been missed."


def sections(comparison: Comparison) -> dict[str, list[str]]:
    """Return everything but the table, in the order of reading."""
    withheld = [change for change in comparison.found("inconclusive") if change.low > 0 or change.high < 0]
    parts = {
        "Regressed": list(map(finding, comparison.found("regressed"))),
        "Improved": list(map(finding, comparison.found("improved"))),
        "Moved, but not counted": [finding(change) for change in withheld if change.note],
        "What the data could show": list(reach(comparison)),
        "What else differs": comparison.differences,
        "Warnings": comparison.warnings,
    }
    return {title: lines for title, lines in parts.items() if lines}


def by_place(changes: list[Change]) -> dict[str, list[Change]]:
    return {where: list(own) for where, own in groupby(changes, lambda change: place(change.key))}


def notable(comparison: Comparison) -> list[Change]:
    """Return the rows of a short table: goodput, the scores, and whatever else moved."""

    def is_notable(change: Change) -> bool:
        moved = METRICS[change.key.metric].scale == "rate" and change.change != 0
        return moved or change.verdict in FINDINGS or change.key.metric in ("goodput", *SCORES)

    return list(filter(is_notable, comparison.changes))
