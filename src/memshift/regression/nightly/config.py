"""The file that says what to follow every night."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from memshift.analysis.comparison.metrics import read_thresholds
from memshift.analysis.statistics import FEWEST_TRIALS
from memshift.errors import BadInput
from memshift.regression.bench import DEFAULT_KERNEL, MAX_REPEATS, load_suite
from memshift.spec import catalogue, units
from memshift.spec.document import Document, Model
from memshift.spec.kernel import Kernel, Source, load_kernel, located_source
from memshift.spec.units import Count, Duration, Text


def _listed(value: Any) -> Any:
    return [name.strip() for name in value.split(",")] if isinstance(value, str) else value


Names = Annotated[list[Text], BeforeValidator(_listed)]


class NightlyFile(Model):
    about: Text = ""
    follow: Source
    kernel: Text | None = None
    schedules: Names = []
    policies: Names = []
    repeats: Annotated[int, Field(ge=FEWEST_TRIALS, le=MAX_REPEATS), BeforeValidator(units.whole_number)] = 10
    budget: Duration = 4 * 3600
    thresholds: dict[str, Text] = {}
    history: Text | None = None
    notify: Text | None = None
    keep_raw: Count = 14
    target: Text = "guest"
    clock: Text | None = None
    cpus: Count | None = None
    jobs: Count | None = None
    inventory: Text | None = None
    limit: Text | None = None
    reservation: Text | None = None


class Config:
    """Paths start at the file's folder."""

    def __init__(self, path: Path) -> None:
        self.document = Document(path)
        self.file = file = self.document.as_model(NightlyFile)
        self.name = path.stem
        self.folder = path.absolute().parent
        self.history = catalogue.located(file.history or f"{path.stem}-history", self.folder).resolve()
        self.inventory = catalogue.located(file.inventory, self.folder) if file.inventory else None
        self.reservation = file.reservation and self._own(file.reservation)
        self.kernel = self._kernel()
        with self.document.at("thresholds"):
            self.thresholds = read_thresholds(file.thresholds)
        schedules, policies = (list(map(self._own, names)) for names in (file.schedules, file.policies))
        with self.document.at("schedules"):
            load_suite(schedules, ["stock"])
        with self.document.at("policies"):
            self.suite = load_suite(schedules, policies)

    def describe(self) -> str:
        schedules, policies = (
            ", ".join(each.name for each in listed) for listed in (self.suite.schedules, self.suite.policies)
        )
        followed = " ".join(self.kernel.source.public.model_dump(exclude_none=True).values())
        return (
            f"{followed}; {schedules} under {policies}, {self.file.repeats} times each, "
            f"on the target {self.file.target} within {self.file.budget / 3600:g} h"
        )

    def _kernel(self) -> Kernel:
        source = located_source(self.document, self.file.follow, "follow")
        if source.kind not in ("git", "package") or source.edition:
            raise self.document.error(
                ["follow"], "follow a branch, {git, ref}, or a series, {package, suite}"
            )
        if not self.file.kernel and not source.needs_compiling:
            return Kernel(self.name, self.file.about, source)
        with self.document.at("kernel"):
            lender = load_kernel(self.file.kernel or DEFAULT_KERNEL, self.folder)
            if (lender.config or lender.patches) and not source.needs_compiling:
                raise BadInput(f"the package is built already, so {lender.name} cannot patch or configure it")
        return replace(lender, source=source)

    def _own(self, reference: str) -> str:
        """A file of the user's, with any parameters after it."""
        if "+" in reference and not (self.folder / reference).exists():
            return "+".join(map(self._own, reference.split("+")))
        written, colon, parameters = reference.partition(":")
        own = written.endswith((*catalogue.SUFFIXES, ".py"))
        return f"{catalogue.located(written, self.folder)}{colon}{parameters}" if own else reference
