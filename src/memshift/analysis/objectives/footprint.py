"""The objective of proactive reclaim: how much of `ample`'s memory is given back, and who pays for it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from memshift.analysis.contest import CELL, TRIAL, Contest, Rows
from memshift.analysis.isolation import service
from memshift.analysis.objectives.base import Metric, Objective, Words
from memshift.analysis.statistics import Floats


class Footprint(Objective):
    name = "footprint"
    reference = "ample"
    columns = ("seconds",)
    words = Words(
        isolation="how the worst-served tenant and phase fared against ample memory: the lesser of its "
        "share of the goodput and its ratio of the mean latency",
        consolidation="the share of ample's mean footprint that the policy gives back",
        measure="goodput",
        gain="gave back {:.0%} of ample's footprint",
        no_gain="gave nothing back",
        loss="held more memory than ample does",
        consolidation_axis="the share of ample's footprint that is given back",
        metrics="The price of the memory that was given back. Goodput is a mean over tenants and phases, and "
        "p99 latency is that of the worst-hit one. Both are relative to ample's.",
    )
    metrics = (
        Metric("footprint_bytes", "footprint MiB", ".1f", scale=2**20),
        Metric("service", "goodput"),
        Metric("p99_ratio_to_ample", "p99 latency", ".2f", "×"),
    )

    def __init__(self, contest: Contest) -> None:
        super().__init__(contest)
        table = contest.table
        timed = "seconds" in table and table["seconds"].notna().any()
        seconds = self._numbers("seconds") if timed else pd.Series(1.0, table.index)
        length = seconds.groupby(table["phase"]).first().sum()
        # A row for each trial and a column for each tenant. Idle tenants count: they hold the cold pages.
        self.held = self._by_tenant(self._numbers("footprint_bytes") * seconds / length)
        # A row that is left out would read as memory given back.
        rows, whole = table.groupby(TRIAL).size(), len(table.drop_duplicates(CELL))
        if len(short := rows[rows < whole]):
            policy, repeat = short.index[0]
            trial = f"policy '{policy}', repeat {repeat}, has {short.iloc[0]} of {whole} rows"
            raise self.refusal(f"{trial}. Footprints need idle tenants' rows too")
        silent = (table["offered"] != 0) & (table["achieved"] == 0)
        self.dead = self._by_tenant(contest.deaths | silent) > 0

    def consolidation(self, partition: Rows, ample: Rows) -> Floats:
        usual = self.held[ample].mean(axis=0)
        # A dead tenant counts with at least its usual footprint, so that killing it gains nothing.
        held = np.where(self.dead, np.maximum(self.held, usual), self.held).sum(axis=1)
        return np.asarray(1 - held / (usual.sum() or np.nan))

    def why_no_consolidation(self) -> str:
        return "" if self.held[self.ample].any() else "ample has no footprint to give back"

    def measure(self, partition: Rows, ample: Rows) -> Floats:
        served = service(self.contest.goodput, ample)
        return np.column_stack([self.held.sum(axis=1), served, self.p99_ratios(ample)])

    def warnings(self, policy: str) -> Iterator[str]:
        if count := self.dead[self.contest.policies[policy]].any(axis=1).sum():
            yield (
                f"A tenant was killed or served nothing in {count} of {policy}'s trials. "
                "There it counts as having given nothing back."
            )

    def _numbers(self, column: str) -> pd.Series:
        table = self.contest.table
        values = pd.to_numeric(table.reindex(columns=[column])[column], errors="coerce").astype(float)
        if len(holes := table[~(values >= 0)]):
            policy, repeat, phase, tenant = holes.iloc[0][[*TRIAL, *CELL]]
            cell = f"tenant '{tenant}' in phase '{phase}'"
            raise self.refusal(f"policy '{policy}', repeat {repeat}, has no {column} for {cell}")
        return values

    def _by_tenant(self, values: pd.Series) -> Floats:
        table = self.contest.table
        sums = values.groupby([table[key] for key in (*TRIAL, "tenant")]).sum().unstack("tenant")
        return sums.reindex(self.contest.trials).to_numpy(float)


OBJECTIVE = Footprint
