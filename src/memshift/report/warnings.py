"""The warnings about a result, for the terminal, the page, the leaderboard and the papers' claims."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pandas as pd

from memshift.analysis.marks import LOST
from memshift.analysis.statistics import FEWEST_TRIALS
from memshift.analysis.warnings import some
from memshift.derive.machines import MAX_WAIT
from memshift.report.study import Group
from memshift.report.text import Row, plural

BUSY_CPUS = 0.9


@dataclass(frozen=True)
class Check:
    """A column of the table of trials that can make a result doubtful."""

    column: str
    limit: float | None
    """A trial is flagged above this. Without a limit, any value flags it."""
    summary: str
    explain: Callable[[pd.DataFrame], Iterator[str]] | None = None
    """Whole sentences about the flagged trials, where there is more to say than the summary."""

    def flagged(self, trials: pd.DataFrame) -> pd.DataFrame:
        values = trials.reindex(columns=[self.column])[self.column]
        return trials[values.notna() if self.limit is None else values > self.limit]


def _which(trials: pd.DataFrame) -> str:
    return f"{plural(len(trials), 'trial')} of {some(sorted(set(trials['policy'])))}"


def _busy(trials: pd.DataFrame) -> Iterator[str]:
    yield (
        f"The CPUs were up to {trials['cpu_busy'].max():.0%} busy in {_which(trials)}. "
        "A shortage of CPU may pass for a memory effect."
    )


def _missed(trials: pd.DataFrame) -> Iterator[str]:
    yield f"The sampler missed {plural(trials['missed_samples'].sum(), 'sample')} in {_which(trials)}."


def _of_nodes(trials: pd.DataFrame) -> Iterator[str]:
    for node, own in trials.groupby("node"):
        first = " ".join(own["cautions"].iloc[0].splitlines())
        yield f"{plural(len(own), 'trial')} on the node {node} had cautions, such as: {first}"


def _of_policies(trials: pd.DataFrame) -> Iterator[str]:
    for _, own in trials.groupby("policy"):
        yield f"In {_which(own)}, {' And '.join(own['policy_cautions'].iloc[0].splitlines())}"


CHECKS = (
    Check("cpu_busy", BUSY_CPUS, f"kept the CPU over {BUSY_CPUS:.0%} busy", _busy),
    Check("host_wait", MAX_WAIT, f"waited over {MAX_WAIT:.0%} of the time for the host's CPUs"),
    Check("cache_faults", None, "had a fault in the host cache"),
    Check("missed_samples", 0, "missed a sample", _missed),
    Check("cautions", None, "had a caution about their node, which trials.csv gives", _of_nodes),
    Check("policy_cautions", None, "had a caution about their policy, which trials.csv gives", _of_policies),
)


def summaries(trials: pd.DataFrame) -> Iterator[str]:
    """A short phrase for each check that flags a trial."""
    for check in CHECKS:
        if count := len(check.flagged(trials)):
            yield f"{count} of {len(trials)} trials {check.summary}"


def warnings(group: Group) -> list[str]:
    rows = group.scores.to_dict("records")
    cautions = [caution for row in rows for caution in row["cautions"]]
    lost = [sentence for row in rows if (sentence := _lost_trials(row))]
    doubts = [*cautions, *group.spec.get("size_warnings", ()), *_about_trials(group.trials)]
    return list(dict.fromkeys([*lost, *doubts, *_missing_intervals(group)]))


def _lost_trials(row: Row) -> str:
    counts = [f"{plural(row[status], 'trial')} {status}" for status in LOST if row[status] > 0]
    if not counts:
        return ""
    unranked = "" if row["ranked"] else ", so it is not ranked"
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
    for check in CHECKS:
        if len(flagged := check.flagged(scored)):
            yield from check.explain(flagged) if check.explain else [f"{_which(flagged)} {check.summary}."]


def _missing_intervals(group: Group) -> Iterator[str]:
    scores = group.scores.dropna(subset="isolation")
    few = scores["isolation_low"].isna()
    if few.any():
        which = "any policy" if few.all() else some(scores.loc[few, "policy"].tolist())
        yield f"No interval for {which}: one needs {FEWEST_TRIALS} trials of the policy and of each control."
    if (~few & scores["consolidation"].notna() & scores["consolidation_low"].isna()).any():
        yield "Consolidation has no interval: the gap between the controls rests on a single trial."
