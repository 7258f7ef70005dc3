"""Shows a campaign's progress on standard error: a bar or a few lines, and every trial that is lost."""

from dataclasses import dataclass
from datetime import timedelta
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from memshift.campaign.identity import Trial
from memshift.campaign.run import Campaign
from memshift.records import TrialRecord

# Without a terminal there is no bar, so the campaign is reported in this many steps.
STEPS = 4


@dataclass
class Queue:
    """Trials that run `jobs` at a time. The target's estimates are corrected by those that have ended."""

    jobs: int
    unfinished: dict[str, float]  # The estimate for each trial, in seconds.
    expected: float = 0
    spent: float = 0

    def seconds_left(self, elapsed: float) -> float:
        pace = self.spent / self.expected if self.spent else 1
        work = sum(list(self.unfinished.values())) * pace - (elapsed * self.jobs - self.spent)
        return max(0.0, work) / max(1, min(self.jobs, len(self.unfinished)))


class TimeLeft:
    """Adds up the trials that run side by side, and those that run alone after them."""

    def __init__(self, shared: dict[str, float], alone: dict[str, float], jobs: int) -> None:
        self.queues = [queue for queue in (Queue(jobs, shared), Queue(1, alone)) if queue.unfinished]
        self.began = monotonic()

    @property
    def trials(self) -> int:
        return sum(len(queue.unfinished) for queue in self.queues)

    def finished(self, trial: str, seconds: float) -> None:
        queue = next(queue for queue in self.queues if trial in queue.unfinished)
        queue.expected += queue.unfinished.pop(trial)
        queue.spent += seconds
        if not queue.unfinished:
            self.queues, self.began = [each for each in self.queues if each.unfinished], monotonic()

    def __str__(self) -> str:
        elapsed = monotonic() - self.began
        seconds = sum(queue.seconds_left(0 if later else elapsed) for later, queue in enumerate(self.queues))
        return f"{timedelta(seconds=round(seconds))} left"


def run_with_progress(campaign: Campaign) -> None:
    target, jobs = campaign.target, campaign.jobs
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    pending, total = campaign.pending(), len(campaign.trials)
    shared: dict[str, float] = {}
    alone: dict[str, float] = {}
    for trial in pending:
        schedule = trial.planned.schedule
        (alone if target.runs_alone(schedule) else shared)[trial.id] = target.trial_seconds(schedule)
    left = TimeLeft(shared, alone, jobs)
    console.print(f"{len(pending)} of {total} trials to run, {jobs} at a time; about {left}")
    columns = (BarColumn(), MofNCompleteColumn(), TextColumn("{task.fields[left]}"))
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=total, completed=total - len(pending), left=left)

        def finished(trial: Trial, record: TrialRecord) -> None:
            left.finished(trial.id, record.wall_s or 0)
            bar.advance(task)
            count, done = f"[{total - left.trials}/{total}]", len(pending) - left.trials
            if record.status != "ok":
                console.print(f"{count} {record.title}: {record.status}")
                console.print(f"  {record.reason}\n  See {campaign.folder.trial(trial.id) / 'raw'}")
            if not console.is_terminal and done * STEPS // len(pending) > (done - 1) * STEPS // len(pending):
                console.print(f"{count} {left if left.trials else 'finished'}")

        campaign.run(finished)
