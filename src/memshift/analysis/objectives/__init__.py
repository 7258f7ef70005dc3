"""What a schedule scores. Each objective is one module, whose `OBJECTIVE` is its `Objective` class."""

import importlib
from difflib import get_close_matches

from memshift.analysis.contest import Contest
from memshift.analysis.objectives.base import Objective
from memshift.errors import BadInput
from memshift.spec.objectives import objective_names

DEFAULT = "throughput"
# Under `slo`, a second that misses its latency limit is already left out of `achieved`.
SAME_FORMULAS = {"slo": DEFAULT, "": DEFAULT}


def objective_named(name: str) -> type[Objective]:
    found: type[Objective] = importlib.import_module(f"{__name__}.{SAME_FORMULAS.get(name, name)}").OBJECTIVE
    return found


def objective_of(contest: Contest) -> Objective:
    """Return the objective in the phase table's column `objective`, which may be absent or empty."""
    for name in (foreign := foreign_names(contest)):
        if near := get_close_matches(name, objective_names(), n=1, cutoff=0.8):
            raise BadInput(f"{contest} has the objective '{name}'. Write '{near[0]}', or rename the column.")
    names = [DEFAULT] if foreign else sorted({SAME_FORMULAS.get(name, name) for name in contest.objectives})
    if len(names) > 1:
        raise BadInput(f"{contest} mixes the objectives {' and '.join(names)}: give every row the same one")
    return objective_named(names[0])(contest)


def foreign_names(contest: Contest) -> list[str]:
    """Return the unknown objectives. Another harness may give a column of that name a meaning of its own."""
    return sorted(contest.objectives - {"", *objective_names()})
