"""A stored campaign, as DataFrames."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from memshift.analysis.scores import score, with_slack
from memshift.results import tables
from memshift.results.folder import CampaignFolder


class Results:
    """A figure that is not known is NaN. docs/results.md lists the columns."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._store = CampaignFolder(folder)
        self.campaign = self._store.read()
        stored = filter(None, (self._store.record(planned["trial"]) for planned in self.campaign["trials"]))
        # The spec is the largest part of a record, and no table shows it.
        self._records = [{key: record[key] for key in record if key != "spec"} for record in stored]

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each stored trial, whatever its status."""
        return tables.trials_table(self._records)

    @cached_property
    def phases(self) -> pd.DataFrame:
        """The phase table: a row for each trial that ran to its end, scored phase and tenant."""
        return tables.phases_table(self._records, self.campaign["schedules"])

    @cached_property
    def samples(self) -> pd.DataFrame:
        """A row for each trial that ran to its end, second and tenant."""
        return tables.samples_table(self._store, self._records)

    def samples_of(self, trials: Iterable[str], columns: Sequence[str]) -> pd.DataFrame:
        """Some of `samples`, without reading the rest. The columns that name a trial are always there."""
        ran = self._ran[self._ran.index.isin(list(trials))]
        parts = [self._read_samples(trial, list(columns)) for trial in ran.index]
        names = ran.loc[ran.index.repeat([len(part) for part in parts])].reset_index()
        if not parts:
            return names.reindex(columns=[*names, *columns])
        return names.join(
            pa.concat_tables(parts, promote_options="default").to_pandas().reindex(columns=columns)
        )

    @cached_property
    def _ran(self) -> pd.DataFrame:
        return self.trials[self.trials["status"] == "ok"].set_index("trial")[list(tables.NAMES)]

    def _read_samples(self, trial: str, columns: list[str]) -> pa.Table:
        with pq.ParquetFile(self._store.checked(trial, "samples.parquet")) as file:
            return file.read(columns, use_threads=False)

    @cached_property
    def jobs(self) -> pd.DataFrame:
        """A row for each batch job of each trial that ran to its end."""
        return tables.jobs_table(self._records)

    @cached_property
    def events(self) -> pd.DataFrame:
        """What the policies decided and what befell the containers."""
        return tables.events_table(self._store, self._records)

    def decisions(self, trial: str) -> pd.DataFrame:
        """One trial's decisions, without reading every trial's events."""
        events = tables.events_table(self._store, [{"trial": trial}])
        return events[events["kind"] == "decision"]

    @cached_property
    def timings(self) -> pd.DataFrame:
        """How long it took to start, pause, suspend and resume jobs, and a controller's sweeps and cycles."""
        return tables.timings_table(self._store, self._records)

    @cached_property
    def job_memory(self) -> pd.DataFrame:
        """The usage and limit of each job that holds memory, a few times a second."""
        return tables.job_memory_table(self._store, self._records)

    def scores(self, slack_ms: float | None = None) -> pd.DataFrame:
        """A row for each schedule, kernel and policy. `slack_ms` takes the place of every tenant's slack."""
        return score(with_slack(self.phases, slack_ms), self.trials)


def load(folder: str | PathLike[str]) -> Results:
    return Results(Path(folder))
