"""A trial's two scores, and the distribution of its latencies."""

import numpy as np
import pandas as pd

from memshift.analysis.measures.base import TrialData, define, measure
from memshift.analysis.scores import SCORES
from memshift.analysis.tidy import INTERVAL

# Ten steps to a decade, from a microsecond to a quarter of an hour.
LATENCIES_MS = np.array([float(f"{each:.3g}") for each in np.logspace(-3, 6, 91)])


def _score(trial: TrialData, name: str) -> pd.DataFrame:
    """Each trial also has its policy's interval, which also covers the noise of the controls."""
    own = trial.table("trial_scores")[[name, f"{name}_low", f"{name}_high"]]
    return own.set_axis(["value", *INTERVAL], axis="columns").set_index(INTERVAL)


for _name in SCORES:
    define(_name, _name.capitalize(), _score, _name, additive=False)


@measure("Requests that took longer (%)", additive=False)
def latency_distribution(trial: TrialData) -> pd.DataFrame:
    """`operations` weighs the phases and tenants, so that together they give the pooled distribution."""
    rows = []
    for cell, own in trial.table("latencies").groupby(["phase", "scored", "tenant"], sort=False):
        total = own["requests"].sum()
        slower = own["requests"].to_numpy() @ np.greater.outer(own["latency_ms"].to_numpy(), LATENCIES_MS)
        rows += [
            (*cell, at, 100 * count / total, total) for at, count in zip(LATENCIES_MS, slower, strict=True)
        ]
    dimensions = ["phase", "scored", "tenant", "latency"]
    return pd.DataFrame(rows, columns=[*dimensions, "value", "operations"]).set_index(dimensions)
