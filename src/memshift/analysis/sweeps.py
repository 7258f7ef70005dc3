"""Finds the contestants, or the schedules, that differ only in one parameter's value."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from memshift.spec import units
from memshift.spec.sweep import SETTING, Part

# The value of a setting that a schedule's name leaves out, where the campaign does not record it.
AS_WRITTEN = "as written"


class Sweep(NamedTuple):
    name: str  # with a * in place of the value
    parameter: str
    members: dict[str, str]  # names by value, in rising order where the values are quantities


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
    return _sweeps(families)


def swept_schedules(schedules: Mapping[str, Mapping[str, Any]]) -> list[Sweep]:
    """Take schedules as a campaign describes them. A name lacks the settings that change nothing."""
    written = {name: (SETTING.sub("", name), dict(SETTING.findall(name))) for name in schedules}
    families: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for schedule, (name, settings) in written.items():
        defaults = {"scale": "1", "stretch": "1"} | schedules[schedule].get("parameters", {})
        for key in {key for other, its in written.values() if other == name for key in its}:
            family = _name([(name, dict(sorted((settings | {key: "*"}).items())))])
            families[family, key][settings.get(key) or defaults.get(key, AS_WRITTEN)] = schedule
    return _sweeps(families)


def dimensions(kind: str, names: Iterable[str], found: list[Sweep]) -> dict[str, dict[str, str]]:
    """Return each name's value of each swept parameter, in rising order, and its name without those."""
    values: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for sweep in found:
        values[sweep.parameter] |= {name: value for value, name in sweep.members.items()}

    def family(name: str) -> str:
        return SETTING.sub(lambda setting: "" if name in values.get(setting[1], ()) else setting[0], name)

    rising = {
        f"{kind}.{key}": dict(sorted(own.items(), key=lambda item: _rank(item[1])))
        for key, own in values.items()
    }
    return rising | {f"{kind}_family": {name: family(name) for name in names}}


def _sweeps(families: Mapping[tuple[str, str], dict[str, str]]) -> list[Sweep]:
    return [
        Sweep(name, parameter, {value: members[value] for value in sorted(members, key=_rank)})
        for (name, parameter), members in sorted(families.items())
        if len(members) > 1
    ]


def _name(parts: list[Part]) -> str:
    return "+".join(":".join([name, *map("=".join, settings.items())]) for name, settings in parts)


def _rank(value: str) -> tuple[float, str]:
    for read in (units.number, units.fraction, units.duration, units.size, units.rate, units.bandwidth):
        with suppress(ValueError):
            return read(value), value
    return float("inf"), value
