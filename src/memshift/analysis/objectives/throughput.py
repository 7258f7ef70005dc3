"""The default objective: goodput, between `partition` and `ample`."""

import numpy as np

from memshift.analysis.contest import Rows
from memshift.analysis.isolation import service
from memshift.analysis.objectives.base import MIN_CONTENTION, Objective, Words
from memshift.analysis.statistics import Floats


def consolidation(goodput: Floats, partition: Rows, ample: Rows) -> Floats:
    """Return each trial's consolidation, against these trials of the controls."""
    served = service(goodput, ample)
    gap = served[ample].mean() - served[partition].mean()
    return np.asarray((served - served[partition].mean()) / (gap if gap > 0 else np.nan))


class Throughput(Objective):
    name = "throughput"
    words = Words(
        isolation="how the worst-served tenant and phase fared against fixed limits: the lesser of "
        "its share of the goodput and its ratio of the mean latency",
        consolidation="the share of the gain from ample memory that the policy gets without that memory",
        measure="goodput",
        gain="got {:.0%} of the gain that ample memory brings",
        no_gain="gained nothing over fixed limits",
        loss="served less than fixed limits do",
        consolidation_axis="0: partition, 1: ample memory",
    )

    def consolidation(self, partition: Rows, ample: Rows) -> Floats:
        return consolidation(self.contest.goodput, partition, ample)

    def why_no_consolidation(self) -> str:
        served = service(self.contest.goodput, self.ample)
        gap = served[self.ample].mean() - served[self.partition].mean()
        if np.isnan(gap):
            return "ample achieved nothing in any cell"
        if round(gap, 12) < MIN_CONTENTION:
            return (
                f"the schedule has no contention: ample's service exceeds partition's by {gap:.4f}, "
                f"and the score needs {MIN_CONTENTION}"
            )
        return ""


OBJECTIVE = Throughput
