"""A paper as the folder analysis/ defines it: experiments, claims, figures and published numbers."""

import math
from collections.abc import Iterable, Sized
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from memshift.errors import BadInput
from memshift.spec import catalogue
from memshift.spec.document import Document, Misplaced, Model, unknown
from memshift.spec.figure import FigureEntry, FileName, Several, load_figures
from memshift.spec.sweep import MAX_VARIANTS
from memshift.spec.template import PROFILES, for_profile
from memshift.spec.units import Boolean, Count, Percentage, Text

FOLDER = catalogue.ROOT / "analysis"
PAPER_FILE = "paper.yml"
FIGURES_FILE = "figures.yml"


def _spelt_out(factors: Any) -> Any:
    """Expand each level that is only a value, which sets the policy or parameter that its factor names."""
    if not isinstance(factors, dict):
        return factors
    spelt = {}
    for factor, written in factors.items():
        levels = {str(level): level for level in written} if isinstance(written, list) else written
        if isinstance(levels, dict):
            levels = {label: to if isinstance(to, dict) else {factor: to} for label, to in levels.items()}
        spelt[factor] = levels
    return spelt


def _refuse_too_many(factors: Iterable[Sized], key: str) -> None:
    if math.prod(map(len, factors)) > MAX_VARIANTS:
        raise Misplaced(f"{key!r} makes more combinations than the limit of {MAX_VARIANTS:,}", key)


class Experiment(Model):
    about: Text
    settings: dict[str, Text] = Field({}, alias="set")
    vary: Annotated[dict[str, dict[str, dict[str, Text]]], BeforeValidator(_spelt_out)] = {}
    only: list[dict[str, Several]] = []
    thin: list[dict[str, Several]] = []  # like `only`, for the quick profile
    repeats: Count
    target: Text = ""  # where it runs unless the command says so, if not where the paper's others do
    clock: Text = ""
    seed: Count | None = None  # for a design that was changed after its first results
    notes: Several = []
    quick_notes: Several = []

    @property
    def has_own_place(self) -> bool:
        levels = (settings for factor in self.vary.values() for settings in factor.values())
        return bool(self.target or self.clock or any(each.get("clock") for each in (self.settings, *levels)))

    @model_validator(mode="after")
    def _thins_what_it_varies(self) -> Self:
        _refuse_too_many(self.vary.values(), "vary")
        for key in ("only", "thin"):
            for index, kept in enumerate(getattr(self, key)):
                for factor, levels in kept.items():
                    if factor not in self.vary:
                        raise Misplaced(unknown("factor", factor, self.vary), key, index, factor)
                    if strays := [level for level in levels if level not in self.vary[factor]]:
                        raise Misplaced(unknown(factor, strays[0], self.vary[factor]), key, index, factor)
        return self


class PaperFile(Model):
    cite: Text
    seed: Count = 1
    target: Text = ""
    featured: Several = []  # the figures of its page
    left_out: Several = []
    notes: Several = []
    quick_notes: Several = []
    settings: dict[str, Text] = Field({}, alias="set")
    experiments: dict[FileName, Experiment] = Field(min_length=1)


class Tests(Model):
    given: dict[str, Text] = {}
    each: dict[str, Several] = {}
    tests: Several = []

    @model_validator(mode="after")
    def _has_few_cases(self) -> Self:
        _refuse_too_many(self.each.values(), "each")
        return self


class Precondition(Tests):
    """It inherits its claim's `given` and `each`."""

    that: Text
    tests: Several = Field(min_length=1)
    needs: Text = ""  # the set-up in which it would hold


class Claim(Tests):
    experiment: Text
    says: Text
    paper: Text
    requires: list[Precondition] = []
    swap: dict[str, dict[str, Text]] = {}  # for each dimension, the baseline of each level under test
    cpus: Count = 1
    may_rest: Boolean | list[Text] = False  # whether its policies need make no decision, or which of them
    turns_on: Text = ""  # a size of ours that the verdict depends on
    contradiction: Text = ""  # why the paper's own table fails the test
    quick_caution: Text = ""  # what the small profile cannot show
    not_run: Text = ""

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        if not self.tests and not self.not_run:
            raise ValueError("give it tests, or under 'not_run' the reason why it has none")
        return self

    @property
    def design(self) -> dict[str, Any]:
        """All that decides its verdict, without its prose."""
        keys = set(Tests.model_fields)
        own = self.model_dump(include={*keys, "experiment", "swap", "cpus", "may_rest"})
        return own | {"requires": [each.model_dump(include=keys) for each in self.requires]}


class Check(Claim):
    """A statement of our own, which is judged as a claim is, but is not counted."""

    paper: Text = ""


class Scale(Model):
    """Shares of the published memory and duration."""

    memory: Percentage
    time: Percentage


class ClaimsFile(Model):
    least_scale: Scale | None = None
    claims: dict[FileName, Claim]
    checks: dict[FileName, Check] = {}

    @model_validator(mode="after")
    def _has_distinct_names(self) -> Self:
        if both := self.claims.keys() & self.checks.keys():
            raise Misplaced(f"{min(both)!r} is also the name of a claim", "checks", min(both))
        return self


@dataclass(frozen=True)
class Paper:
    name: str
    folder: Path

    @cached_property
    def document(self) -> Document:
        return Document(self.folder / PAPER_FILE)

    @cached_property
    def claims_document(self) -> Document:
        return Document(self.folder / "claims.yml")

    @cached_property
    def claims_file(self) -> ClaimsFile:
        return self.claims_document.as_model(ClaimsFile)

    @property
    def claims(self) -> dict[str, Claim]:
        return self.claims_file.claims

    @cached_property
    def statements(self) -> dict[str, Claim]:
        """The claims, and then the checks."""
        return {**self.claims, **self.claims_file.checks}

    @cached_property
    def figures(self) -> dict[str, FigureEntry]:
        return load_figures(self.folder / FIGURES_FILE)[1] if (self.folder / FIGURES_FILE).exists() else {}

    @cached_property
    def profiles(self) -> dict[str, PaperFile]:
        contents = {profile: _in_profile(self.document.content, profile) for profile in PROFILES}
        return {name: self.document.rewritten(each).as_model(PaperFile) for name, each in contents.items()}

    @property
    def full(self) -> PaperFile:
        return self.profiles["paper"]

    def featured(self) -> list[str]:
        """Return the figures of its page, which by default is its first picture."""
        pictures = [name for name, figure in self.figures.items() if figure.kind != "table"]
        if strays := [name for name in self.full.featured if name not in pictures]:
            raise self.document.error(("featured",), unknown("picture", strays[0], pictures))
        return self.full.featured or pictures[:1]


def _in_profile(content: Any, profile: str) -> Any:
    content = for_profile(content, profile)
    if isinstance(content, dict):
        return {key: _in_profile(value, profile) for key, value in content.items()}
    return [_in_profile(item, profile) for item in content] if isinstance(content, list) else content


def names() -> list[str]:
    return sorted(file.parent.name for file in FOLDER.glob(f"*/{PAPER_FILE}"))


def load_paper(reference: str) -> Paper:
    """Load a paper by its name, or from a folder of the same form."""
    if reference in names():
        return Paper(reference, FOLDER / reference)
    if not catalogue.is_file(f"{reference}/{PAPER_FILE}"):
        raise BadInput(unknown("paper", reference, names()))
    folder = catalogue.located(reference, Path()).resolve()
    if folder.name in names() and folder != (FOLDER / folder.name).resolve():
        raise BadInput(
            f"{reference}: the catalogue already has a paper named {folder.name!r}; rename the folder"
        )
    return Paper(folder.name, folder)


def pick(references: list[str], experiments: list[str]) -> dict[Paper, list[str]]:
    """Return the chosen experiments. A reference is PAPER or PAPER/EXPERIMENT, and none means all papers."""
    picked: dict[Paper, list[str]] = {}
    for reference in references or names():
        head, _, tail = reference.rstrip("/").rpartition("/")
        whole = not head or catalogue.is_file(f"{reference}/{PAPER_FILE}")
        paper = load_paper(reference.rstrip("/") if whole else head)
        known = paper.full.experiments
        written = (experiments or list(known)) if whole else [tail]
        for name in written:
            if (short := name.removeprefix(f"{paper.name}/")) not in known:
                raise BadInput(f"{paper.name}: {unknown('experiment', name, known)}")
            picked[paper] = list(dict.fromkeys([*picked.get(paper, []), short]))
    return picked
