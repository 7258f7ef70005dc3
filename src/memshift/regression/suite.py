"""The cases on which two kernels are compared. A case is a schedule, a policy and an LRU."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field

from memshift.analysis.comparison import Key
from memshift.analysis.comparison.metrics import NEED_CONTROLS
from memshift.analysis.comparison.side import Group
from memshift.campaign.plan import Plan, PlannedTrial, load_suite
from memshift.errors import BadInput
from memshift.spec import catalogue
from memshift.spec.controls import CONTROLS
from memshift.spec.document import Document, Model
from memshift.spec.kernel import Kernel
from memshift.spec.policy import Policy, load_policy
from memshift.spec.resolving import load_schedule
from memshift.spec.schedule import Schedule
from memshift.spec.sweep import expand
from memshift.spec.trial import check_commands
from memshift.spec.units import Text

DEFAULT_SUITE = "default"
DEFAULT_KERNEL = "lean-6.12"
MAX_REPEATS = 40

Lru = Literal["classic", "mglru"]
LRUS: tuple[Lru, ...] = get_args(Lru)
MGLRU_SWITCH = "/sys/kernel/mm/lru_gen/enabled"


def listed(value: Any) -> Any:
    """Read a list that may also be written as one text with commas."""
    return [name.strip() for name in value.split(",")] if isinstance(value, str) else value


class CaseEntry(Model):
    schedule: Text
    policy: Text
    lru: Annotated[list[Lru], Field(min_length=1), BeforeValidator(listed)]
    checks: Text


class SuiteFile(Model):
    about: Text = ""
    cases: Annotated[list[CaseEntry], Field(min_length=1)]


@dataclass(frozen=True)
class Case:
    schedule: Schedule
    policy: Policy
    lru: Lru | Literal[""] = ""
    """Without one, the case runs on whichever LRU the kernel has."""
    checks: str = ""

    @property
    def group(self) -> Group:
        """Return the names that its rows have in a comparison, where the LRU stands for the kernel."""
        return self.schedule.name, self.lru, self.policy.name

    def on(self, kernel: Kernel) -> Kernel:
        """Return the kernel as this case boots it. One that is switched to an LRU takes the LRU's name."""
        if not self.lru:
            return kernel
        return replace(kernel, name=self.lru, settings=kernel.settings.model_copy(update={"lru": self.lru}))


@dataclass(frozen=True)
class Suite:
    cases: list[Case]
    name: str = ""
    """A suite that was made from lists of schedules and policies has none."""

    @property
    def schedules(self) -> list[Schedule]:
        return list({case.schedule.name: case.schedule for case in self.cases}.values())

    @property
    def policies(self) -> list[Policy]:
        return list({case.policy.name: case.policy for case in self.cases}.values())

    def describe(self) -> str:
        if self.name:
            return f"the suite {self.name} ({len(self.cases)} {'case' if len(self.cases) == 1 else 'cases'})"
        schedules, policies = ([each.name for each in named] for named in (self.schedules, self.policies))
        return f"{', '.join(schedules)} under {', '.join(policies)}"

    def plan(self, kernel: Kernel, repeats: int, seed: int) -> Plan:
        trials = [
            PlannedTrial.of(case.schedule, case.on(kernel), case.policy, repeat, seed)
            for case in self.cases
            for repeat in range(1, repeats + 1)
        ]
        return Plan(trials, seed)

    def narrowed(self, rows: Collection[Key]) -> Self:
        """Keep the cases that these rows need. Rows of another suite leave it whole."""
        needed = groups_of(rows)
        return replace(self, cases=[case for case in self.cases if case.group in needed] or self.cases)

    def on_lru_of(self, kernel: Kernel) -> Self:
        """Keep the cases of the LRU that a kernel names, so that a user's choice is not overridden.

        The default kernel is nobody's choice, and runs every case.
        """
        if MGLRU_SWITCH in kernel.settings.files:
            unswitched = (replace(case, lru="") for case in self.cases)
            return replace(self, cases=list({case.group: case for case in unswitched}.values()))
        is_default = kernel.name.split(":")[0] == DEFAULT_KERNEL and ":lru=" not in kernel.name
        if not kernel.settings.lru or is_default:
            return self
        if not (cases := [case for case in self.cases if case.lru in ("", kernel.settings.lru)]):
            raise BadInput(
                f"the suite {self.name} has no case for {kernel.name}'s LRU, {kernel.settings.lru}"
            )
        return replace(self, cases=cases)


def groups_of(rows: Collection[Key]) -> set[Group]:
    """Return the cases whose trials give these rows. A score takes the controls' too."""
    scored = [key for key in rows if key.metric in NEED_CONTROLS]
    controls = {(key.schedule, key.kernel, control) for key in scored for control in CONTROLS}
    return {key.group for key in rows} | controls


def choose_suite(reference: str | None, schedules: list[str], policies: list[str]) -> Suite:
    """Return the named suite, or else every policy and the controls on every schedule."""
    if not schedules and not policies:
        return read_suite(reference or DEFAULT_SUITE)
    if reference:
        raise BadInput("a suite names its own schedules and policies: give either it or them")
    grid = load_suite(schedules or ["comeback"], policies or ["stock", "low"], MAX_REPEATS)
    return Suite([Case(schedule, policy) for schedule in grid.schedules for policy in grid.policies])


def read_suite(reference: str) -> Suite:
    """Load a suite's file, and all that it names. Its paths are relative to its folder."""
    name, path = catalogue.find(catalogue.Kind.SUITES, reference)
    document, folder = Document(path), path.absolute().parent
    schedule_of, policy_of = cache(load_schedule), cache(load_policy)
    cases: dict[Group, Case] = {}
    sources: dict[tuple[str, str], str] = {}

    def single(kind: str, written: str) -> Any:
        if len(expand(written)) > 1:
            raise BadInput(f"a case has one {kind}, and {written!r} is a sweep")
        source = located_reference(written, folder)
        loaded = schedule_of(source) if kind == "schedule" else policy_of(source)
        if sources.setdefault((kind, loaded.name), source) != source:
            raise BadInput(f"another {kind} of this suite is named {loaded.name!r} too")
        return loaded

    for index, entry in enumerate(document.as_model(SuiteFile).cases):
        with document.at("cases", index, "schedule"):
            check_commands(schedule := single("schedule", entry.schedule))
        with document.at("cases", index, "policy"):
            policy = single("policy", entry.policy)
            policy.check_fits(schedule)
        for lru in entry.lru:
            case = Case(schedule, policy, lru, entry.checks)
            if cases.setdefault(case.group, case) is not case:
                twice = f"{schedule.name} under {policy.name} on {lru} is in the suite twice"
                raise document.error(["cases", index], twice)
    return Suite(list(cases.values()), name)


def located_reference(reference: str, folder: Path) -> str:
    """Locate the user's own files in a reference, and keep any parameters after them."""
    if "+" in reference and not (folder / reference).exists():
        return "+".join(located_reference(part, folder) for part in reference.split("+"))
    written, colon, parameters = reference.partition(":")
    own = written.endswith((*catalogue.SUFFIXES, ".py"))
    return f"{catalogue.located(written, folder)}{colon}{parameters}" if own else reference
