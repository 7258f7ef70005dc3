"""A stored campaign, as typed records and as DataFrames. All that shows or scores results reads it here."""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from memshift import versions
from memshift.analysis.comparison import Side
from memshift.analysis.contest import GROUP, scorable
from memshift.analysis.counters import OWNER, counters_table, levels
from memshift.analysis.scores import SCORES, score, score_trials, with_slack
from memshift.derive import cache, counters, jobs, latencies
from memshift.derive import raw as raw_files
from memshift.derive.measure import DYING
from memshift.derive.trials import SAMPLES
from memshift.node.sampler import STATISTICS
from memshift.records import NAMES, Index, Row
from memshift.results import tables
from memshift.results.collection import SPECS, open_folder
from memshift.results.folder import checked, whole
from memshift.results.update import derive_elsewhere, has_raw_files, try_update

MIXED = "Its values were derived by other rules than those of some other trials, and could not be renewed."


class Results:
    """A campaign's results. A value that is not known is NaN. docs/results.md lists the columns."""

    def __init__(self, folder: Path, only: Collection[str] | None = None, update: bool = False) -> None:
        """Read all trials, or `only` these. Outdated values are derived again, and `update` stores them."""
        self.folder = folder
        self._store = open_folder(folder)
        self._scratch: dict[str, Path] = {}
        self.index = self._store.read() if only is None else self._store.read().only(only)
        self.records = self._store.records(self.index.trials)
        if update and sum(try_update(each, self.records) for each in self._store.members):
            self.records = self._store.records(self.index.trials)
        if any(record.derivation != versions.DERIVATION for record in self.records):
            self._derive_outdated()

    def _derive_outdated(self) -> None:
        scratch = Path(tempfile.mkdtemp(prefix="memshift-"))
        weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
        fresh = derive_elsewhere(self._store, self.records, scratch)
        self._scratch = {trial: scratch / trial for trial in fresh}
        self.records = [fresh.get(record.trial, record) for record in self.records]
        if len({record.derivation for record in self.records}) > 1:
            for record in (record for record in self.records if record.derivation != versions.DERIVATION):
                record.warnings.append(MIXED)

    @cached_property
    def campaign(self) -> Row:
        """campaign.json, as plain data."""
        return self.index.model_dump(exclude_unset=True)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each stored trial, whatever its status."""
        return tables.trials_table(self.records)

    @cached_property
    def phases(self) -> pd.DataFrame:
        """The phase table: a row for each trial that ran to its end, scored phase and tenant."""
        return tables.phases_table(self.records, self.index.schedules)

    @cached_property
    def counters(self) -> pd.DataFrame:
        """The kernel's counters in each scored phase: the machine's, and each cgroup's."""
        return counters_table(self.records)

    @cached_property
    def counter_levels(self) -> set[str]:
        """The columns of `counters` that are levels. All others count events."""
        return levels(self.records)

    def counter_samples(self, trial: str) -> pd.DataFrame:
        """Return one trial's counters at each reading: a level as it was read, and a count as a rate."""
        table = pd.DataFrame(counters.of_readings(self.log(trial, STATISTICS)))
        return table.reindex(columns=list(dict.fromkeys(["t", "seconds", *OWNER, *table])))

    @cached_property
    def jobs(self) -> pd.DataFrame:
        """A row for each batch job of each trial that ran to its end."""
        return tables.jobs_table(self.records)

    @cached_property
    def samples(self) -> pd.DataFrame:
        """A row for each trial that ran to its end, second and tenant."""
        table = self._samples(self._ran, None)
        occasional = [column for column in ("machine", *cache.COLUMNS, *DYING) if column in table]
        return table.reindex(columns=[*tables.SAMPLE_COLUMNS, *occasional])

    def samples_of(self, trials: Iterable[str], columns: Sequence[str]) -> pd.DataFrame:
        """Return some of `samples` without reading the rest. The columns that name a trial are included."""
        table = self._samples(self._ran[self._ran.index.isin(list(trials))], list(columns))
        return table.reindex(columns=["trial", *NAMES, *columns])

    @cached_property
    def _ran(self) -> pd.DataFrame:
        return self.trials[self.trials["status"] == "ok"].set_index("trial")[list(NAMES)]

    def _samples(self, ran: pd.DataFrame, columns: list[str] | None) -> pd.DataFrame:
        parts = []
        for trial in ran.index:
            with pq.ParquetFile(self._file(trial, SAMPLES)) as file:
                parts.append(file.read(columns, use_threads=False))
        names = ran.loc[ran.index.repeat([len(part) for part in parts])].reset_index()
        return names.join(pa.concat_tables(parts, promote_options="default").to_pandas()) if parts else names

    @cached_property
    def events(self) -> pd.DataFrame:
        """What the policies decided, and what happened to the containers."""
        return self._events(record.trial for record in self.records)

    def decisions(self, trial: str) -> pd.DataFrame:
        """Return one trial's decisions, without reading every trial's events."""
        events = self._events([trial])
        return events[events["kind"] == "decision"]

    def knobs(self, trial: str) -> list[Row]:
        """Return each value that a trial's policy wrote, with its `knob` and its `tenant` or `group`."""
        return [event for event in self.log(trial, "events") if event["kind"] == "knob"]

    def log(self, trial: str, stream: str) -> list[Row]:
        """Return the rows of one of a trial's raw logs, with the values that the tables leave out."""
        return raw_files.rows(self._file(trial, f"raw/{stream}.jsonl").parent, stream)

    def _events(self, trials: Iterable[str]) -> pd.DataFrame:
        rows = [{"trial": trial} | event for trial in trials for event in self.log(trial, "events")]
        return pd.DataFrame(rows, columns=["trial", "t", "kind", "tenant", "detail", "count", "inputs"])

    @cached_property
    def timings(self) -> pd.DataFrame:
        """How long it took to start, pause, suspend and resume jobs, and a controller's sweeps and cycles."""
        values = ("t", "seconds", "usage_bytes", "containers")
        return self._log_table("timings", list, ("operation", "tenant"), values)

    @cached_property
    def job_memory(self) -> pd.DataFrame:
        """The usage and limit of each job that holds memory, a few times a second."""
        values = ("t", "usage_bytes", "limit_bytes")
        return self._log_table("job-memory", jobs.readings, ("tenant",), values)

    def _log_table(
        self, stream: str, read: Callable[[list[Row]], list[Row]], texts: Sequence[str], values: Sequence[str]
    ) -> pd.DataFrame:
        rows = (
            record.labels | {"trial": record.trial} | row
            for record in self.records
            for row in read(self.log(record.trial, stream))
        )
        table = pd.DataFrame(rows).reindex(columns=["trial", *NAMES, *texts, *values])
        return table.astype(dict.fromkeys(values, float))

    @cached_property
    def latencies(self) -> pd.DataFrame:
        """The requests in each bucket of latency, for each phase and tenant whose tool gave histograms."""
        ran = (each for each in self.records if each.status == "ok" and has_raw_files(self._store, each))
        rows = (
            record.labels | {"trial": record.trial} | row
            for record in ran
            for row in latencies.histograms(whole(self.trial_folder(record.trial)))
        )
        return pd.DataFrame(rows, columns=["trial", *NAMES, *latencies.COLUMNS])

    def index_of(self, trials: Collection[str]) -> Index:
        """Return the index of these trials alone, which are of one campaign."""
        index = self._store.home(next(iter(trials))).read().only(trials)
        used = {name for entry in index.trials for name in (entry.schedule, entry.kernel, entry.policy)}
        return index.model_copy(
            update={
                key: {name: own for name, own in getattr(index, key).items() if name in used} for key in SPECS
            }
        )

    def trial_folder(self, trial: str) -> Path:
        return self._scratch.get(trial) or self._store.trial(trial)

    def _file(self, trial: str, name: str) -> Path:
        return checked(self.trial_folder(trial), name)

    def scores(self, slack_ms: float | None = None) -> pd.DataFrame:
        """Return a row for each schedule, kernel and policy. `slack_ms` replaces every tenant's slack."""
        phases, trials = (scorable(table, self.index) for table in (self.phases, self.trials))
        return score(with_slack(phases, slack_ms), trials)

    @cached_property
    def trial_scores(self) -> pd.DataFrame:
        """A row for each trial of a ranked policy, with its two scores and its policy's intervals."""
        ends = [f"{name}_{end}" for name in SCORES for end in ("low", "high")]
        ranked = self.scores().query("ranked")[[*GROUP, "policy", *ends]]
        scored = score_trials(self.phases).astype({"repeat": int}).merge(ranked)
        return self.trials[["trial", *NAMES]].merge(scored, on=list(NAMES))

    def side(self, name: str) -> Side:
        """Return the campaign as one side of a comparison."""
        return Side(name, self.phases, self.trials, self.index, self.records)
