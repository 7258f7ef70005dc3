"""What can be varied. A dimension is a function from the baseline and a level to another set-up."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from memshift import targets
from memshift.errors import BadInput
from memshift.spec.controls import CONTROLS
from memshift.spec.document import unknown
from memshift.spec.kernel import Kernel
from memshift.spec.policy import load_policy
from memshift.spec.resolving import load_schedule
from memshift.spec.template import with_setting
from memshift.spec.variants import ORDERS

LRUS = ("classic", "mglru")
# The targets that need no options, and so can stand beside any baseline.
ENGINES = ("guest", "uml")


@dataclass(frozen=True)
class Setup:
    schedule: str  # a reference, with its settings
    kernel: Kernel
    target: str


class CannotApply(Exception):
    """The level is valid, but it cannot run in this set-up or would change nothing."""


@dataclass(frozen=True)
class Dimension:
    vary: Callable[[Setup, str], Setup]
    levels: tuple[str, ...]  # those that run unless the user gives others


def _setting(key: str) -> Callable[[Setup, str], Setup]:
    return lambda setup, level: replace(setup, schedule=with_setting(setup.schedule, key, level))


def _device(setup: Setup, level: str) -> Setup:
    # Machines and a host cache run in guests on every target.
    if not (load_schedule(setup.schedule).needs_host or targets.target_class(setup.target).models_disk):
        raise CannotApply(f"a node of the target {setup.target} uses its real disk")
    return _setting("device")(setup, level)


def _lru(setup: Setup, level: str) -> Setup:
    if level not in LRUS:
        raise BadInput(unknown("LRU", level, LRUS))
    if setup.kernel.settings.lru == level:
        return setup
    return replace(setup, kernel=setup.kernel.with_settings({"lru": level}))


def _target(setup: Setup, level: str) -> Setup:
    if level == setup.target:
        return setup
    if level not in ENGINES:
        raise BadInput(f"{unknown('level', level, ENGINES)}. Any other target can be the baseline's --target")
    target, schedule = targets.open_target(level), load_schedule(setup.schedule)
    kernel = target.kernel_contents(schedule, setup.kernel, build=False)
    if reason := target.refusal(schedule, load_policy(CONTROLS[0]), kernel):
        raise CannotApply(reason)
    if failed := next((check for check in target.checks() if check.needed and not check.passed), None):
        raise CannotApply(f"{failed.name}: {failed.detail}")
    return replace(setup, target=level)


DIMENSIONS = {
    "size": Dimension(_setting("scale"), ("4",)),
    "phases": Dimension(_setting("stretch"), ("3",)),
    "device": Dimension(_device, ("nvme", "ssd", "hdd")),
    "order": Dimension(_setting("order"), ORDERS),
    "lru": Dimension(_lru, LRUS),
    "target": Dimension(_target, ENGINES),
}
