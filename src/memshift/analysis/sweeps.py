"""Finds, by their names, the contestants that differ in the value of one parameter alone."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from memshift.spec import units
from memshift.spec.sweep import SETTING


@dataclass(frozen=True)
class Sweep:
    name: str  # with a * in place of the value
    parameter: str
    policies: dict[str, str]  # by value, in rising order where the values are quantities


def sweeps(policies: Iterable[str]) -> list[Sweep]:
    families: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for policy in policies:
        for setting in SETTING.finditer(policy):
            name = f"{policy[: setting.start(2)]}*{policy[setting.end(2) :]}"
            families[name, setting[1]][setting[2]] = policy
    return [
        Sweep(name, parameter, {value: members[value] for value in sorted(members, key=_rank)})
        for (name, parameter), members in sorted(families.items())
        if len(members) > 1
    ]


def _rank(value: str) -> tuple[float, str]:
    for read in (units.number, units.fraction, units.duration, units.size):
        try:
            return read(value), value
        except ValueError:
            continue
    return float("inf"), value
