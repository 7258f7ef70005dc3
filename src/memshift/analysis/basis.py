"""Says what a contest's isolation and latencies rest on."""

from collections.abc import Iterator

import numpy as np

from memshift.analysis.isolation import Mask
from memshift.analysis.objectives.base import Objective
from memshift.analysis.warnings import some


def basis(objective: Objective) -> Iterator[str]:
    def tenants(chosen: Mask) -> str:
        return some([f"tenant '{name}'" for name in contest.cells[chosen].unique("tenant")])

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
        yield f"For {tenants(limited)}, a latency limit takes the place of the latency ratio."
    if (late := (counted | limited) & contest.where("latency_from", "sent")).any():
        yield (
            f"For {tenants(late)}, latency runs from when a request was sent and not from when "
            "it was due, so it leaves out the wait in the queue."
        )
    if (averaged := contest.where("percentiles_from", "seconds")).any():
        yield (
            f"For {tenants(averaged)}, a phase's percentile is the mean of each second's, "
            "because the tool gives no histogram."
        )
