"""Runs one kernel's trials a repeat at a time, so that a comparison can stop once it is decided."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from memshift.analysis.comparison import Key, Side
from memshift.analysis.comparison.comparability import renamed
from memshift.analysis.comparison.metrics import NEED_CONTROLS
from memshift.campaign.identity import Trial
from memshift.campaign.kernel_support import unsupported_trials
from memshift.campaign.plan import Suite, load_suite
from memshift.campaign.preflight import Request, preflight
from memshift.campaign.run import Campaign, open_campaign
from memshift.errors import BadInput, CannotRun
from memshift.records import TrialRecord, input_values
from memshift.results.campaign import Results
from memshift.spec.controls import CONTROLS
from memshift.spec.digest import digest
from memshift.spec.kernel import Kernel
from memshift.targets.base import Target

log = logging.getLogger(__name__)

DEFAULT_KERNEL = "lean-6.12"
MAX_REPEATS = 40


class DoesNotBoot(CannotRun):
    """No trial on this kernel gets to its end."""


class Series:
    """One kernel's trials, in a campaign that is open."""

    def __init__(self, campaign: Campaign, name: str, thresholds: Mapping[str, float]) -> None:
        self.thresholds = thresholds
        self.campaign = campaign
        self.name = name
        self.repeats = 0
        self._asked: set[str] = set()
        # A round has enough repeats to keep every job busy.
        self.stride = max(1, campaign.jobs // len(self._trials(1, 1)))

    @property
    def build(self) -> str:
        kernel = self.campaign.trials[0].stage.kernel
        return f"{kernel.release} {kernel.version}"

    @property
    def setup(self) -> str:
        """Return a hash of the trials' inputs, apart from the kernel and the seed."""
        inputs = input_values(trial.entry for trial in self._trials(1, 1))
        return digest(sorted(pair for pair in inputs.items() if pair[0].field not in ("kernel", "seed")))

    def extend(self, repeats: int) -> None:
        """Run up to this repeat. What is stored is not run again."""
        self._run(trials := self._trials(self.repeats + 1, repeats))
        self.repeats = repeats
        if len(self.campaign.pending(trials)) == len(trials) > 0:
            record = self.campaign.records(trials)[0]
            if record.boot_failed or "Kernel panic" in (record.reason or ""):
                raise DoesNotBoot(f"{self.name} does not boot: {self._failure(record)}")
            raise CannotRun(f"every trial of {self.name} failed: {self._failure(record)}")

    def run_ahead(self, key: Key, repeats: int) -> None:
        """Run just one row's policy up to this repeat."""
        labels = {"schedule": key.schedule, "policy": key.policy}.items()
        self._run([trial for trial in self._trials(1, repeats) if labels <= trial.planned.labels.items()])

    def require_a_result(self) -> None:
        """Raise unless some trial has run to its end."""
        records = self.campaign.records(self._trials(1, self.repeats))
        if any(record.status == "ok" for record in records):
            return
        if crashed := [record for record in records if record.status == "crashed"]:
            raise DoesNotBoot(
                f"{self.name} does not boot, or crashes in every trial: {self._failure(crashed[0])}"
            )
        raise CannotRun(f"no trial of {self.name} could run: {self._failure(records[0])}")

    def side(self) -> Side:
        side = Results(self.campaign.folder.path, self._asked).side(self.name)
        # The kernel's name in the campaign is only the folder's, and a comparison's rows have none.
        records = [record.model_copy(update={"kernel": ""}) for record in side.records]
        return replace(renamed(side, "kernel", ""), records=records)

    def _run(self, trials: list[Trial]) -> None:
        for _ in range(2):  # The second pass runs only what failed.
            if self.campaign.pending(trials):
                self.campaign.run(self._show, trials)
        self._asked.update(trial.id for trial in trials)

    def _trials(self, first: int, last: int) -> list[Trial]:
        return [trial for trial in self.campaign.trials if first <= trial.planned.repeat <= last]

    def _failure(self, record: TrialRecord) -> str:
        return f"{record.reason}\nSee {self.campaign.folder.trial(record.trial) / 'raw'}"

    def _show(self, trial: Trial, record: TrialRecord) -> None:
        reason = f" ({record.reason})" if record.status != "ok" else ""
        labels = f"{record.schedule} {record.policy} #{record.repeat}"
        log.info("%s, %s: %s%s", self.name, labels, record.status, reason)


@dataclass(frozen=True)
class Testbed:
    """The target and the suite on which kernels are compared."""

    target: Target
    target_name: str
    suite: Suite
    jobs: int | None = None
    thresholds: Mapping[str, float] = field(default_factory=dict)

    def narrowed(self, rows: list[Key]) -> Self:
        """Return a testbed with only the schedules and policies that these rows need."""
        policies = {key.policy for key in rows}
        if any(key.metric in NEED_CONTROLS for key in rows):
            policies.update(CONTROLS)
        suite = Suite(
            [each for each in self.suite.schedules if each.name in {key.schedule for key in rows}],
            [each for each in self.suite.policies if each.name in policies],
        )
        return replace(self, suite=suite) if suite.schedules and suite.policies else self

    def request(self, kernel: Kernel, folder: Path, seed: int = 0, repeats: int = 1) -> Request:
        # The kernel takes the folder's name, so that a changed kernel replaces the stored trials.
        plan = self.suite.plan([replace(kernel, name=folder.name)], repeats, seed)
        return Request(
            plan, folder, self.target, self.target_name, self.jobs, replace=True, allow_unsupported=True
        )

    def require_either(self, base: Kernel, new: Kernel) -> None:
        """Refuse what both kernels are known to lack. What only one lacks is a finding."""
        before, after = (
            unsupported_trials(self.suite.plan([each], 1, 0), self.target) for each in (base, new)
        )
        for (schedule, _, policy), reason in before.items():
            if (schedule, new.name, policy) in after:
                raise BadInput(reason)

    @contextmanager
    def series(self, kernel: Kernel, folder: Path, seed: int, repeats: int = MAX_REPEATS) -> Iterator[Series]:
        """Build the kernel once, so that later edits to its source change nothing."""
        # The check uses the kernel's own name, for the sake of its messages.
        preflight(replace(self.request(kernel, folder), plan=self.suite.plan([kernel], 1, seed)))
        with open_campaign(self.request(kernel, folder, seed, repeats)) as campaign:
            try:
                if all(trial.planned.names in campaign.unsupported for trial in campaign.trials):
                    reason = next(iter(campaign.unsupported.values()))
                    raise DoesNotBoot(f"{kernel.name} can run no trial: {reason}")
                yield Series(campaign, kernel.name, self.thresholds)
            finally:  # Trials that were never needed must not count as missing.
                campaign.folder.write(campaign.index.only(set(campaign.folder.stored_ids())))


def suite_of(schedules: list[str], policies: list[str]) -> Suite:
    return load_suite(schedules or ["comeback"], policies or ["stock", "low"], MAX_REPEATS)
