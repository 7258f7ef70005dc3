"""Plans an archive's trials again, each with its own seed."""

import logging
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from memshift.campaign.artifacts import trust_check
from memshift.campaign.artifacts.sources import source_file
from memshift.campaign.plan import Plan, PlannedTrial
from memshift.errors import BadInput
from memshift.node.policies import mechanism, mechanism_names
from memshift.records import PolicyEntry
from memshift.results.campaign import Results
from memshift.spec import catalogue
from memshift.spec.catalogue import Kind
from memshift.spec.document import unknown
from memshift.spec.kernel import Kernel, load_kernel
from memshift.spec.parameters import check_ranges
from memshift.spec.policy import Policy
from memshift.spec.resolving import load_schedule
from memshift.spec.schedule import Schedule
from memshift.spec.sweep import expand_all
from memshift.spec.trial import check_commands
from memshift.spec.units import DEBIAN_VERSION

Named = TypeVar("Named", Schedule, Kernel)

log = logging.getLogger(__name__)


def replay(
    original: Results,
    consent: Callable[[list[str]], None],
    own_schedules: Iterable[str],
    own_kernels: Iterable[str],
    same_packages: bool = False,
) -> Plan:
    """Return the plan. `consent` is told of any code of the archive's own, and raises to refuse it."""
    entries = original.records
    schedules, schedule_files = _sources(original, Kind.SCHEDULES, load_schedule, own_schedules)
    kernels, kernel_files = _sources(original, Kind.KERNELS, load_kernel, expand_all(list(own_kernels)))
    described = {entry.policy: original.index.policies[entry.policy] for entry in entries}

    risks = [risk for name, policy in described.items() for risk in trust_check.in_policy(name, policy)]
    risks += [risk for file in schedule_files.values() for risk in trust_check.in_schedule(file)]
    for name, file in kernel_files.items():
        kernel = _loaded(Kind.KERNELS, name, load_kernel, file)
        risks += trust_check.in_kernel(kernel, file.parent)
        # The catalogue's files are the same, and lead to the build folder that this machine may have.
        shipped = trust_check.shipped_build(kernel) or kernel
        kernels[name] = replace(kernel, config=shipped.config, patches=shipped.patches)
    if risks:
        consent(list(dict.fromkeys(risks)))

    for name, file in schedule_files.items():
        schedules[name] = _loaded(Kind.SCHEDULES, name, load_schedule, file)
        trust_check.confine(schedules[name], file.parent)
    if same_packages:
        schedules = {
            name: replace(each, packages=_packages(original, name)) for name, each in schedules.items()
        }
    policies = {name: _policy(name, policy) for name, policy in described.items()}
    for schedule in schedules.values():
        check_commands(schedule)
    for name, policy in dict.fromkeys((entry.schedule, entry.policy) for entry in entries):
        policies[policy].check_fits(schedules[name])
    trials = [
        PlannedTrial(schedules[e.schedule], kernels[e.kernel], policies[e.policy], e.repeat, e.seed)
        for e in entries
    ]
    return Plan(trials, original.index.seed)


def _packages(original: Results, schedule: str) -> dict[str, str]:
    if not (packages := original.index.packages.get(schedule)):
        raise BadInput(f"the archive does not record the packages of {schedule!r}: drop --same-packages")
    if stray := [name for name, version in packages.items() if not re.fullmatch(DEBIAN_VERSION, version)]:
        raise BadInput(f"the archive gives the package {stray[0]!r} a version that Debian cannot have")
    return packages


def _sources(
    original: Results, kind: Kind, load: Callable[[str], Named], references: Iterable[str]
) -> tuple[dict[str, Named], dict[str, Path]]:
    """Return those that this machine supplies, and the archive's file for each of the others."""
    names = list(dict.fromkeys(getattr(entry, kind.singular) for entry in original.records))
    supplied: dict[str, Named] = {}
    option = f"--{kind.singular}"
    for own in map(load, references):
        name = names[0] if len(names) == 1 else own.name
        if name not in names:
            raise BadInput(f"{option} stands in for its namesake: {unknown(kind.singular, name, names)}")
        if name in supplied:
            raise BadInput(f"{option} is given twice for {name!r}")
        supplied[name] = replace(own, name=name)
    files = {name: source_file(original.folder, kind, name) for name in names if name not in supplied}
    for name in [name for name, file in files.items() if not file.is_file()]:
        # Only a bare name is looked up, since the archive must not choose a path or a parameter.
        if name not in catalogue.entries(kind):
            raise BadInput(f"the archive lacks the {kind.singular} {name!r}: give it with {option} FILE")
        log.warning(f"The archive lacks the {kind.singular} {name!r}, so this catalogue's is used")
        supplied[name] = load(name)
        del files[name]
    return supplied, files


def _loaded(kind: Kind, name: str, load: Callable[[str], Named], file: Path) -> Named:
    try:
        return replace(load(str(file.absolute())), name=name)
    except BadInput as error:
        raise BadInput(
            f"the archive's {kind.singular} {name!r} cannot be used: {error}\n"
            f"Give your own in its place with --{kind.singular} FILE"
        ) from None


def _policy(name: str, described: PolicyEntry) -> Policy:
    policy = Policy(name, described.about, described.mechanisms, described.written)
    if strays := [part.name for part in policy.mechanisms if part.name not in mechanism_names()]:
        fault = unknown("mechanism", strays[0], mechanism_names())
        raise BadInput(f"the archive's policy {name!r} has an {fault}")
    try:
        for part in policy.mechanisms:
            check_ranges(mechanism(part.name), part.params)
    except (TypeError, ValueError) as error:
        raise BadInput(f"the archive's policy {name!r} does not fit this memshift: {error}") from None
    return policy
