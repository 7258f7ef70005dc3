"""Gives the targets' options to the commands that run trials."""

import functools
import inspect
from collections.abc import Callable
from copy import copy
from dataclasses import Field, dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, get_args

from memshift import targets
from memshift.cli import options

if TYPE_CHECKING:
    from memshift.targets.base import Target

Command = Callable[..., None]


@dataclass(frozen=True)
class Machines:
    """The targets' options that the user gave."""

    given: dict[str, Any] = field(default_factory=dict)

    def open(self, target: str, **more: Any) -> "Target":
        return options.target(target, **self.given, **more)


def with_machines(*without: str) -> Callable[[Command], Command]:
    """Replace a command's parameter `machines` with every target's options, except those named."""
    added = [_parameter(option) for name, option in targets.all_options().items() if name not in without]

    def decorate(command: Command) -> Command:
        own = [each for each in inspect.signature(command).parameters.values() if each.name != "machines"]

        @functools.wraps(command)
        def wrapper(*arguments: Any, **values: Any) -> None:
            found = {each.name: values.pop(each.name, None) for each in added}
            given = {name: value for name, value in found.items() if value is not None}
            command(*arguments, **values, machines=Machines(given))

        # Typer reads both.
        wrapper.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {each.name: each.annotation for each in own + added}
        return wrapper

    return decorate


def _parameter(option: Field[Any]) -> inspect.Parameter:
    """The default is always None, so that a target can refuse any value of an option that it lacks."""
    kind, declared = get_args(option.type)
    shown = copy(declared)
    if option.default:
        shown.show_default = str(option.default)
    if option.name == "clock":
        kinds = map(targets.options_class, targets.target_names())
        clocks = sorted({clock for each in kinds for clock in each.clocks})
        shown.metavar, shown.autocompletion = "|".join(clocks), lambda: clocks
    annotation = Annotated[kind | None, shown]  # type: ignore[valid-type]
    return inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
