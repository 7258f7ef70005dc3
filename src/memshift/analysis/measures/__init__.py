"""Measures: what one trial gives to a claim or a figure. Each is a function that is found by its name."""

from memshift.analysis.measures import (  # noqa: F401
    batch,
    cache,
    colours,
    counters,
    general,
    inactivity,
    pressure,
    scores,
)
from memshift.analysis.measures.base import MEASURES, Measure, TrialData
from memshift.analysis.tidy import BOOKKEEPING
from memshift.spec.document import unknown

DIMENSIONS = (*BOOKKEEPING, "t", "phase", "tenant", "latency", "measure", "source", "experiment")

__all__ = ["DIMENSIONS", "MEASURES", "Measure", "TrialData", "find"]


def find(name: str) -> Measure:
    if counter := counters.find(name):
        return counter
    if name not in MEASURES:
        raise ValueError(unknown("measure", name, MEASURES))
    return MEASURES[name]
