"""MemOpLight's colours (Laniel et al.), worked out from the samples so that every policy has them."""

import math
from typing import Any

import pandas as pd

from memshift.analysis.measures.base import TrialData, measure
from memshift.node.parsers.base import Interval
from memshift.node.policies import memoplight
from memshift.node.spec import Slo

RANKS = {"red": 0, "yellow": 1, "green": 2}


@measure("Colour (0 red, 1 yellow, 2 green)", additive=False)
def colour(trial: TrialData) -> pd.Series:
    slos = {name: each["slo"] and Slo(**each["slo"]) for name, each in trial.schedule["tenants"].items()}

    def rank(second: dict[Any, float], slo: Slo | None) -> float:
        if second["offered"] == 0:
            return math.nan
        latency = {slo.statistic: second[f"{slo.statistic}_ms"]} if slo else {}
        report = Interval(0, 1, second["throughput"], latency_ms=latency)
        offered = None if math.isnan(second["offered"]) else second["offered"]
        return RANKS[memoplight.colour(report, slo, offered, memoplight.TOLERANCE)]

    rows = zip(trial.samples.to_dict("records"), trial.samples.index.get_level_values("tenant"), strict=True)
    return pd.Series([rank(second, slos[tenant]) for second, tenant in rows], trial.samples.index, float)


@measure("Time satisfied (%)", additive=False)
def satisfied(trial: TrialData) -> pd.Series:
    ranks: pd.Series = colour(trial)[trial.scored.index].dropna()
    return (ranks > RANKS["red"]).groupby("tenant", sort=False).mean() * 100


@measure("Yellow beside red (% of the time)", additive=False)
def yellow_beside_red(trial: TrialData) -> float:
    """Only then may MemOpLight take from a yellow tenant."""
    ranks = colour(trial)[trial.scored.index].groupby("t")
    return 100 * float(ranks.agg(lambda own: {RANKS["red"], RANKS["yellow"]} <= set(own)).mean())
