"""Finds the contestants that differ only in one parameter's value."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from memshift.spec import units
from memshift.spec.sweep import SETTING, Part


class Sweep(NamedTuple):
    name: str  # with a * in place of the value
    parameter: str
    policies: dict[str, str]  # by value, in rising order where the values are quantities


def sweeps(policies: Iterable[str], written: Mapping[str, list[Part]] | None = None) -> list[Sweep]:
    """`written` has the parts of the policies that a campaign describes. A phase table has only names."""
    families: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for policy in policies:
        parts = (written or {}).get(policy) or [
            (SETTING.sub("", part), dict(SETTING.findall(part))) for part in policy.split("+")
        ]
        for at, (name, settings) in enumerate(parts):
            for key, value in settings.items():
                family = _name([*parts[:at], (name, settings | {key: "*"}), *parts[at + 1 :]])
                families[family, key][value] = policy
    return [
        Sweep(name, parameter, {value: members[value] for value in sorted(members, key=_rank)})
        for (name, parameter), members in sorted(families.items())
        if len(members) > 1
    ]


def _name(parts: list[Part]) -> str:
    return "+".join(":".join([name, *map("=".join, settings.items())]) for name, settings in parts)


def _rank(value: str) -> tuple[float, str]:
    for read in (units.number, units.fraction, units.duration, units.size):
        with suppress(ValueError):
            return read(value), value
    return float("inf"), value
