"""Shows a campaign's progress on standard error: a bar or a few lines, and every trial that is lost."""

import time
from dataclasses import dataclass, field
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from memshift.campaign.identity import Trial
from memshift.campaign.run import Campaign
from memshift.records import TrialRecord

# Without a terminal there is no bar, so the campaign is reported in this many steps.
STEPS = 4


@dataclass
class TimeLeft:
    """Shows the target's estimate, corrected by how long the finished trials took."""

    unfinished: dict[str, float]  # The estimate for each trial, in seconds.
    jobs: int
    expected: float = 0
    spent: float = 0
    began: float = field(default_factory=time.monotonic)

    def finished(self, trial: str, seconds: float) -> None:
        self.expected += self.unfinished.pop(trial)
        self.spent += seconds

    def __str__(self) -> str:
        pace = self.spent / self.expected if self.spent else 1
        underway = (time.monotonic() - self.began) * self.jobs - self.spent
        work = max(0.0, sum(list(self.unfinished.values())) * pace - underway)
        return f"{timedelta(seconds=round(work / max(1, min(self.jobs, len(self.unfinished)))))} left"


def run_with_progress(campaign: Campaign) -> None:
    target, jobs = campaign.target, campaign.jobs
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    pending, total = campaign.pending(), len(campaign.trials)
    left = TimeLeft({trial.id: target.trial_seconds(trial.planned.schedule) for trial in pending}, jobs)
    console.print(f"{len(pending)} of {total} trials to run, {jobs} at a time; about {left}")
    columns = (BarColumn(), MofNCompleteColumn(), TextColumn("{task.fields[left]}"))
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=total, completed=total - len(pending), left=left)

        def finished(trial: Trial, record: TrialRecord) -> None:
            left.finished(trial.id, record.wall_s or 0)
            bar.advance(task)
            count, done = f"[{total - len(left.unfinished)}/{total}]", len(pending) - len(left.unfinished)
            if record.status != "ok":
                console.print(f"{count} {record.title}: {record.status}")
                console.print(f"  {record.reason}\n  See {campaign.folder.trial(trial.id) / 'raw'}")
            if not console.is_terminal and done * STEPS // len(pending) > (done - 1) * STEPS // len(pending):
                console.print(f"{count} {left if left.unfinished else 'finished'}")

        campaign.run(finished)
