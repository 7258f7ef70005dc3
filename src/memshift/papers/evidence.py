"""Gives measures as tidy tables of one form, from stored trials or from a paper's published numbers."""

from collections import Counter
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from memshift.analysis import measures, sweeps
from memshift.errors import BadInput, naming
from memshift.papers.definition import Paper
from memshift.papers.plan import NAMES, read_record
from memshift.results.campaign import Results
from memshift.results.collection import campaigns_of
from memshift.spec.number_parsing import read_numbers
from memshift.spec.spreadsheet import column_name, read_sheet


class Evidence(Protocol):
    def table(self, experiment: str, measure: str) -> pd.DataFrame:
        """Return `trial`, the experiment's factors, the measure's dimensions and `value`, if any."""


class Measured:
    """The measures of any campaign. Its factors are the schedule, the kernel and the policy."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self._data, self._by_trial = cache(self._read_trial), cache(self._split)
        self._measure = cache(lambda trial, measure: measures.find(measure).rows(self._data(trial)))

    def table(self, experiment: str, measure: str) -> pd.DataFrame:
        trials = self.results.trials.query("status == 'ok'")[["trial", *NAMES]]
        swept = {name: trials[kind].map(levels) for name, (kind, levels) in self.swept.items()}
        return self.of(trials.assign(**swept), measure)

    @cached_property
    def swept(self) -> dict[str, tuple[str, dict[str, str]]]:
        """For each dimension that sweeps add: `policy` or `schedule`, and each one's level."""
        index = self.results.index
        written = {name: each.written for name, each in index.policies.items()}
        found = {
            "policy": sweeps.sweeps(written, written),
            "schedule": sweeps.swept_schedules(index.schedules),
        }
        named = {
            name: (kind, levels)
            for kind, names in (("policy", index.policies), ("schedule", index.schedules))
            for name, levels in sweeps.dimensions(kind, names, found[kind]).items()
        }
        short = Counter(name.partition(".")[2] for name in named)
        free = {name for name, count in short.items() if count == 1} - {"", *NAMES, *measures.DIMENSIONS}
        return named | {
            name.partition(".")[2]: own for name, own in named.items() if name.partition(".")[2] in free
        }

    def of(self, trials: pd.DataFrame, measure: str) -> pd.DataFrame:
        """Return a measure for these trials. Their other columns label its values."""
        found = [self._measure(trial, measure).assign(trial=trial) for trial in trials["trial"].unique()]
        found = [rows for rows in found if len(rows)]
        return trials.merge(pd.concat(found), on="trial") if found else pd.DataFrame()

    def _read_trial(self, trial: str) -> measures.TrialData:
        row, index = self._records[trial], self.results.index
        specs = index.schedules[row["schedule"]], index.policies[row["policy"]].model_dump()
        events, counters = partial(self.events, trial), partial(self._counters, trial)
        return measures.TrialData(row, *specs, partial(self._own_rows, trial), events, counters)

    def _counters(self, trial: str) -> tuple[pd.DataFrame, set[str]]:
        return self.results.counter_samples(trial), self.results.counter_levels

    def events(self, trial: str) -> list[dict[str, Any]]:
        return self.results.log(trial, "events")

    @cached_property
    def _records(self) -> dict[Any, Any]:
        return self.results.trials.set_index("trial").to_dict("index")

    def _split(self, name: str) -> dict[Any, pd.DataFrame]:
        return dict(iter(getattr(self.results, name).groupby("trial")))

    def _own_rows(self, trial: str, name: str) -> pd.DataFrame:
        return self._by_trial(name).get(trial, getattr(self.results, name).iloc[:0])


class Reproduction:
    """What `memshift reproduce` has stored for one paper, which may be nothing."""

    def __init__(self, record: dict[str, Any], measured: Measured | None) -> None:
        self.record = record
        self.setups: dict[str, Any] = record.get("experiments", {})
        self.measured = measured
        self.trials, self._table = cache(self._trials), cache(self._measure)

    @staticmethod
    def open(folder: Path) -> "Reproduction":
        record = read_record(folder)
        return Reproduction(record, Measured(Results(folder)) if record and campaigns_of(folder) else None)

    def table(self, experiment: str, measure: str) -> pd.DataFrame:
        return self._table(experiment, measure)

    @cached_property
    def decided_early(self) -> set[str]:
        """The trials whose policy made decisions as the load ran, but none in a scored phase."""
        if not self.measured:
            return set()
        results = self.measured.results
        warm_up = {
            name: next((phase["start"] for phase in schedule["phases"] if phase["scored"]), 0)
            for name, schedule in results.index.schedules.items()
        }
        last = results.events[results.events["kind"] == "decision"].groupby("trial")["t"].max()
        scored_from = results.trials.set_index("trial")["schedule"].map(warm_up).reindex(last.index)
        return set(last.index[(last > 0) & (last < scored_from)])

    @cached_property
    def with_unfinished_jobs(self) -> set[str]:
        """The trials in which a batch job did not finish, so that they have no makespan."""
        if not self.measured:
            return set()
        jobs = self.measured.results.jobs
        return set(jobs.loc[jobs["outcome"] != "finished", "trial"])

    def arm(self, experiment: str, labels: dict[str, str]) -> pd.DataFrame | None:
        """Return an arm's stored trials, or None if the profile leaves it out."""
        trials, arms = self.trials(experiment), self.setups.get(experiment, {}).get("arms", [])
        own = [index for index, arm in enumerate(arms) if arm["labels"] == labels]
        return None if arms and not own else trials[trials["arm"].isin(own)]

    def finished(self, experiment: str) -> pd.DataFrame:
        """Return the trials of the arms that have none yet to run, or to run again."""
        trials, repeats = self.trials(experiment), self.setups[experiment]["repeats"]
        done = trials[trials["status"] != "failed"]
        return done.groupby("arm").filter(lambda own: len(own) == repeats)

    def _trials(self, experiment: str) -> pd.DataFrame:
        """Return an experiment's stored trials, of any status. `arm` is their place in the set-up's list."""
        if not self.measured or experiment not in self.setups:
            return pd.DataFrame(columns=["arm", "trial", "repeat", "status"])
        arms = pd.DataFrame(self.setups[experiment]["arms"])[list(NAMES)].reset_index(names="arm")
        trials = arms.merge(self.measured.results.trials, on=list(NAMES)).sort_values(["arm", "repeat"])
        # Another experiment, or an earlier command, may have repeated an arm more often.
        repeats = int(self.setups[experiment]["repeats"])
        return trials[trials["repeat"] <= repeats]

    def _measure(self, experiment: str, measure: str) -> pd.DataFrame:
        trials = self.trials(experiment)
        ended = trials.loc[trials["status"] == "ok", ["arm", "trial"]].to_numpy()
        if not self.measured or not len(ended):
            return pd.DataFrame()
        arms = self.setups[experiment]["arms"]
        labelled = pd.DataFrame([arms[arm]["labels"] | {"trial": trial} for arm, trial in ended])
        return self.measured.of(labelled, measure)


class Published:
    """published/EXPERIMENT.csv has a column for each dimension and measure. An arm counts as one trial."""

    def __init__(self, paper: Paper) -> None:
        self.paper = paper
        self._table = cache(self._read)

    def table(self, experiment: str, measure: str) -> pd.DataFrame:
        return self._table(experiment, measure)

    def _read(self, experiment: str, measure: str) -> pd.DataFrame:
        file = self.paper.folder / "published" / f"{experiment}.csv"
        written = self._sheet(file, experiment, measure) if file.exists() else pd.DataFrame()
        if measure not in written:
            return pd.DataFrame()
        rows = written[written[measure].notna()]
        varied = self.paper.full.experiments[experiment].vary
        labelling = [name for name in rows if name in varied or name not in measures.MEASURES]
        table = rows[labelling].dropna(axis=1, how="all")
        factors = [name for name in varied if name in table]
        if len(bad := table.index[(table.isna() | table.isin(["Total", "TOTAL"])).any(axis=1)]):
            raise BadInput(f"{file}: line {bad[0]} is a total, or lacks a label. Remove it, or fill it in")
        arm = [" ".join([experiment, *labels]) for labels in table[factors].to_numpy()]
        return table.assign(trial=arm, value=rows[measure]).reset_index(drop=True)

    def _sheet(self, file: Path, experiment: str, measure: str) -> pd.DataFrame:
        with naming(file):
            cells, separator = read_sheet(file, (), one_of=measures.MEASURES)
            figures = [measure] if measure in cells else []  # a factor may be named as another measure is
            table = cells.mask(cells == "")
            sizes = read_numbers(cells[figures].replace(r"^[-−](?=.)", "", regex=True), separator)
            table[figures] = sizes.mask(cells[figures].map(lambda text: text.startswith(("-", "−"))), -sizes)
        for factor, levels in self.paper.full.experiments[experiment].vary.items():
            table = table.rename(columns={column_name(factor): factor})
            # A spreadsheet capitalises the first word of a cell, which would then match no arm.
            spelling = {level.casefold(): level for level in levels} | {level: level for level in levels}
            for written in table[factor].dropna().unique() if factor in table else ():
                level = spelling.get(written) or spelling.get(written.casefold(), written)
                table.loc[table[factor] == written, factor] = level
        return table
