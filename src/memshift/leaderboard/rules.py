"""The rules of the contest, which analysis/leaderboard.yml states."""

from typing import Self

from pydantic import model_validator

from memshift.spec import catalogue
from memshift.spec.document import Document, Misplaced, Model
from memshift.spec.sweep import expand_all
from memshift.spec.units import Count, Text

FILE = catalogue.ROOT / "analysis" / "leaderboard.yml"
SETTINGS = 3


class Knob(Model):
    """The one parameter of a policy that is tuned."""

    name: Text
    values: list[Text]
    enters: Text

    @model_validator(mode="after")
    def _equal_budget(self) -> Self:
        if len(self.values) != SETTINGS or len(set(self.values)) != SETTINGS:
            raise Misplaced(f"every knob gets {SETTINGS} different values", "values")
        if self.enters not in self.values:
            raise Misplaced(f"{self.enters!r} is not among the values", "enters")
        return self


class Seeds(Model):
    first: Count
    last: Count

    @property
    def all(self) -> range:
        return range(self.first, self.last + 1)


class Field(Model):
    """Who competes on the schedules of one objective, and where."""

    target: Text
    kernels: list[Text]
    contestants: list[Text]


class Rules(Model):
    generator: Text
    seeds: Seeds
    tuning_seeds: Seeds
    schedules: list[Text]
    objectives: dict[str, Field]
    featured: Text
    knobs: dict[str, Knob]
    left_out: dict[str, dict[str, Text]]

    @model_validator(mode="after")
    def _fair(self) -> Self:
        if set(self.seeds.all) & set(self.tuning_seeds.all):
            raise Misplaced("no policy may be tuned on a schedule of the contest", "tuning_seeds")
        for policy in (*self.knobs, self.featured):
            if policy not in self.main.contestants:
                key = "knobs" if policy in self.knobs else "featured"
                raise Misplaced(f"{policy!r} is not among the contestants for throughput", key)
        return self

    @property
    def main(self) -> Field:
        return self.objectives["throughput"]

    def generated(self, seeds: Seeds) -> list[str]:
        return [f"{self.generator}:seed={seed}" for seed in seeds.all]

    def settings(self, policy: str) -> list[str]:
        knob = self.knobs[policy]
        return [f"{policy}:{knob.name}={value}" for value in knob.values]

    def entries(self, policy: str) -> list[str]:
        """Return the setting that a policy enters with. The featured policy's other settings follow it."""
        if not (knob := self.knobs.get(policy)):
            return [policy]
        first = f"{policy}:{knob.name}={knob.enters}"
        return list(dict.fromkeys([first, *self.settings(policy)])) if policy == self.featured else [first]

    def contestants(self, objective: str) -> list[str]:
        names = expand_all(self.objectives[objective].contestants)
        if objective != "throughput":
            return names
        return [entry for name in names for entry in self.entries(name)]


def load_rules() -> Rules:
    return Document(FILE).as_model(Rules)
