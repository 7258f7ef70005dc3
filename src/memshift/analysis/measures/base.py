"""What a measure is, and what it may read."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from memshift.analysis.levels import bridged
from memshift.spec.units import MIB

SECOND = ["t", "phase", "scored", "tenant"]

Values = Any  # a number, or a Series or DataFrame whose index is named for its dimensions


@dataclass(frozen=True)
class TrialData:
    record: Mapping[str, Any]  # its row of the trials table
    schedule: Mapping[str, Any]  # as campaign.json describes it
    policy: Mapping[str, Any]  # likewise
    table: Callable[[str], pd.DataFrame]  # its rows of one of the results' tables
    read_events: Callable[[], list[dict[str, Any]]]
    read_counters: Callable[[], tuple[pd.DataFrame, set[str]]]  # its readings, and which columns are levels

    @cached_property
    def samples(self) -> pd.DataFrame:
        return bridged(self.table("samples"), ["tenant"]).set_index(SECOND)

    @cached_property
    def scored(self) -> pd.DataFrame:
        return self.samples[self.samples.index.get_level_values("scored").astype(bool)]

    @cached_property
    def loads(self) -> dict[str, Any]:
        """Each phase's load for each tenant."""
        return {phase["name"]: phase["load"] for phase in self.schedule["phases"]}

    def sizes(self, key: str) -> pd.Series:
        """Return each tenant's `data` or `share` in MiB."""
        sizes = {name: each[key] / MIB for name, each in self.schedule["tenants"].items()}
        return pd.Series(sizes).rename_axis("tenant")

    def sampled(self, column: str, unit: float = 1) -> pd.Series:
        """Return a column of the samples, or NaN if the campaign lacks it."""
        return self.samples.reindex(columns=[column])[column] / unit

    def recorded(self, column: str, unit: float = 1) -> float:
        return float(self.record.get(column, math.nan)) / unit

    def of_phase(self, column: str) -> pd.Series:
        """Return the phase table's value for each second's phase and tenant, or NaN if it is not scored."""
        rows = self.table("phases").set_index(["phase", "tenant"]).reindex(columns=[column])[column]
        cells = pd.MultiIndex.from_frame(self.samples.index.to_frame()[["phase", "tenant"]])
        return rows.reindex(cells).set_axis(self.samples.index)

    def by_tenant(self, column: str) -> pd.DataFrame:
        """Return a row for each second, and a column for each tenant."""
        table = self.samples[column].droplevel(["phase", "scored"]).unstack("tenant")
        return table.reindex(columns=pd.Index(list(self.schedule["tenants"]), name="tenant"))

    @cached_property
    def seconds(self) -> pd.DataFrame:
        """Each second of the schedule, with its phase."""
        phases = [phase for phase in self.schedule["phases"] for _ in range(phase["duration"])]
        rows = [(at, phase["name"], phase["scored"]) for at, phase in enumerate(phases, 1)]
        return pd.DataFrame(rows, columns=SECOND[:-1])

    def in_phases(self, table: pd.DataFrame) -> pd.Series:
        """Return the values of a table that has a row for each second, each labelled with its phase."""
        rows = table.melt(ignore_index=False).reset_index(names="t").merge(self.seconds, on="t")
        return rows.set_index([*SECOND[:-1], table.columns.name])["value"]

    def readings(self, name: str, unit: float = 1) -> pd.Series:
        """Return a value that the policy logged, by second. The whole machine is the tenant `all`."""
        rows = [
            (max(1, math.ceil(event["t"])), event["tenant"] or "all", event["inputs"][name])
            for event in self.read_events()
            if event["kind"] == "note" and name in (event.get("inputs") or {})
        ]
        logged = pd.DataFrame(rows, columns=["t", "tenant", name]).astype({"t": int})
        return logged.merge(self.seconds, on="t").set_index(SECOND)[name].astype(float) / unit


@dataclass(frozen=True)
class Measure:
    label: str
    compute: Callable[[TrialData], Values]
    additive: bool  # over tenants

    def rows(self, trial: TrialData) -> pd.DataFrame:
        values = self.compute(trial)
        if isinstance(values, pd.DataFrame):
            return values.reset_index()
        if isinstance(values, pd.Series):
            return values.astype(float).rename("value").reset_index()
        return pd.DataFrame({"value": [float(values)]})


MEASURES: dict[str, Measure] = {}

Function = Callable[[TrialData], Values]


def define(name: str, label: str, read: Callable[..., Values], *details: Any, additive: bool = True) -> None:
    """Add a measure that calls `read` with a trial and these details."""
    MEASURES[name] = Measure(label, lambda trial: read(trial, *details), additive)


def measure(label: str, additive: bool = True) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        define(function.__name__, label, function, additive=additive)
        return function

    return register


def share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
