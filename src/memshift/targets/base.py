"""What a campaign asks of a target."""

import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Generator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from memshift.errors import BadInput, CannotRun
from memshift.node import spec as node
from memshift.node.outcomes import Ending as Ending
from memshift.spec.kernel import Kernel
from memshift.spec.schedule import Schedule


@dataclass(frozen=True)
class Options:
    clock: str = "virtual"
    cpus: int | None = None
    silence: float = 120.0  # seconds without a sign of life, after which a node has hung
    inventory: Path | None = None
    limit: str | None = None  # an Ansible pattern, for some of the inventory's nodes
    reservation: str | None = None  # a profile's name or file, for a target that reserves machines


@dataclass(frozen=True)
class Booking:
    """What a campaign is about to ask for, known before anything is built or reserved."""

    schedules: list[Schedule]
    kernels: list[Kernel]
    trials: list[tuple[Schedule, Kernel]]  # one for each that is not yet stored, going by its names
    folder: Path


@dataclass(frozen=True)
class Check:
    """One line of `memshift doctor`. Without `needed`, a problem only rules out an option."""

    name: str
    passed: bool
    detail: str
    needed: bool = True


@dataclass(frozen=True)
class Estimate:
    seconds: float
    disk_bytes: int


class Postponed(Exception):
    """The trial has no result yet, and the target will hand it out again if it can."""


class Unfinished(CannotRun):
    """The target stopped while trials were left. Those that ended are stored."""


class Stage(ABC):
    """A node's software and hardware, made ready for one schedule on one kernel."""

    kernel: node.Kernel
    kernel_digest: str
    software_digest: str  # the image, the data and the agent
    hardware: dict[str, Any]
    tool_versions: dict[str, str]

    @abstractmethod
    def run(self, spec: node.TrialSpec, raw: Path, cancel: threading.Event) -> Ending | None:
        """Run a whole trial, and leave the node's files in `raw`."""

    def remarks(self) -> dict[str, Any]:
        """Facts for trial.json about the run that has just ended. Unlike `hardware`, they are in no id."""
        return {}


@dataclass(frozen=True)
class Assignment:
    """One trial, as a target needs to know it in order to say where and when it runs."""

    id: str
    schedule: Schedule
    kernel: str
    policy: str
    repeat: int
    stage: Stage
    stored: bool


# The trials that run one after another in one place. Each is stored before the next is asked for.
Lane = Generator[Assignment, None, None]


def in_turn(trials: list[Assignment], jobs: int, cancel: threading.Event) -> list[Lane]:
    """Whichever lane is free takes the next trial."""
    waiting = deque(trial for trial in trials if not trial.stored)

    def lane() -> Lane:
        while not cancel.is_set():
            try:
                trial = waiting.popleft()
            except IndexError:
                return
            yield trial

    return [lane() for _ in range(min(jobs, len(waiting)))]


class Target(ABC):
    clocks: ClassVar[tuple[str, ...]] = ("virtual", "wall")  # the first is the default
    takes: ClassVar[tuple[str, ...]] = ("cpus",)  # of the options that only some targets have
    models_disk: ClassVar[bool] = False  # whether `pool.device` takes effect
    boots_images: ClassVar[bool] = False  # whether its nodes run an image from the build cache

    def __init__(self, options: Options) -> None:
        self.options = options

    def session(self, booking: Booking) -> AbstractContextManager[None]:
        """Holds the machines from before `prepare` until the campaign ends, however it ends."""
        return nullcontext()

    def begin(self, booking: Booking) -> None:  # noqa: B027 (most targets have nothing to do)
        """Within the session, once the folder has accepted the plan. `booking` holds the trials left."""

    def dry_run(self, booking: Booking) -> list[str]:
        """The requests that `session` would send, as lines to print."""
        raise BadInput("--dry-run shows a reservation's requests, and this target makes none: use `plan`")

    def lanes(self, trials: list[Assignment], jobs: int, cancel: threading.Event) -> list[Lane]:
        """Deal out the trials that are not stored. A lane that gives up raises `Unfinished`."""
        return in_turn(trials, jobs, cancel)

    def runs_alone(self, schedule: Schedule) -> bool:
        """Whether its trials have the target to themselves, however many run side by side otherwise."""
        return False

    @abstractmethod
    def checks(self) -> list[Check]: ...

    @abstractmethod
    def default_jobs(self, schedules: list[Schedule]) -> int: ...

    @abstractmethod
    def trial_seconds(self, schedule: Schedule) -> float: ...

    @abstractmethod
    def estimate_builds(self, schedules: list[Schedule], kernels: list[Kernel]) -> Estimate:
        """What `prepare` has yet to spend."""

    @abstractmethod
    def prepare(self, schedule: Schedule, kernel: Kernel) -> Stage: ...
