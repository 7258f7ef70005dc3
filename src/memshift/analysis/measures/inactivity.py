"""Carver's measures: the worst tenant of a rotation, and what the two daemons read."""

import math
from typing import Any

import pandas as pd

from memshift.analysis.measures.base import TrialData, define
from memshift.spec.units import MIB

LISTS = ("active_anon", "inactive_anon", "active_file", "inactive_file")


def _weight(load: dict[str, Any]) -> tuple[bool, float, float]:
    return load["state"] == "active", load["working_set"], load["rate"] or math.inf


def _while_active(trial: TrialData, column: str) -> pd.Series:
    """Each tenant's sum over the phases in which no other had a heavier load."""
    heaviest = {phase: max(map(_weight, loads.values())) for phase, loads in trial.loads.items()}
    active = [
        _weight(trial.loads[phase][name]) == heaviest[phase] for _, phase, _, name in trial.scored.index
    ]
    seconds = trial.scored[column][active].groupby("tenant", sort=False)
    # Pages move in bursts, so a missed second cannot be made up from the others.
    return seconds.sum().where(seconds.count() == seconds.size())


def _of_worst(trial: TrialData, column: str) -> float:
    return float(_while_active(trial, column)[str(_while_active(trial, "goodput").idxmin())])


define("worst_work", "Worst tenant (op)", _of_worst, "goodput")
define("worst_lost", "Pages lost", _of_worst, "pglost")
define("worst_stolen", "Pages stolen", _of_worst, "pgstolen")


def _last_in_phase(trial: TrialData, name: str) -> pd.Series:
    return trial.readings(name).groupby(["phase", "tenant"], sort=False).last()


for _name, _label in (("rotate_ratio", "Rotate ratio"), ("idle_ratio", "Idle ratio")):
    define(_name, _label, TrialData.readings, _name, additive=False)
    define(f"last_{_name}", _label, _last_in_phase, _name, additive=False)
for _name in LISTS:
    define(_name, f"{_name.replace('_', ' ').capitalize()} (MiB)", TrialData.readings, _name, MIB)
define("scan_time", "CPU per scan (ms)", TrialData.readings, "scan_s", 0.001, additive=False)
define("pass_time", "Time per pass (s)", TrialData.readings, "pass_s", additive=False)

define("activations", "Pages activated", TrialData.readings, "pgactivate")
