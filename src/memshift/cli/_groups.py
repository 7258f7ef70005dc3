"""Lets commands share a group of options, which is declared once as a dataclass."""

import functools
from collections.abc import Callable
from copy import copy
from dataclasses import Field, is_dataclass
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, get_args

from memshift import targets

Command = Callable[..., None]


def with_groups(*without: str) -> Callable[[Command], Command]:
    """Give a command an option for each field of its dataclass parameters, except those named.

    A field `target_options` stands for the options of all targets, and receives them as a dictionary.
    """

    def decorate(command: Command) -> Command:
        flat: list[Parameter] = []

        def expand(parameter: Parameter) -> Callable[[dict[str, Any]], Any]:
            """Add the parameter's options to `flat`. Return a function from their values to its own."""
            group: Any = parameter.annotation
            if parameter.name == "target_options":
                group, members = dict, list(map(_target_option, targets.all_options().values()))
            elif isinstance(group, type) and is_dataclass(group):
                members = list(signature(group).parameters.values())
            else:
                flat.append(parameter.replace(kind=Parameter.KEYWORD_ONLY))
                return lambda values: values[parameter.name]
            readers = {each.name: expand(each) for each in members if each.name not in without}
            return lambda values: group(**{name: read(values) for name, read in readers.items()})

        arguments = list(map(expand, signature(command).parameters.values()))

        @functools.wraps(command)
        def wrapper(**values: Any) -> None:
            command(*(read(values) for read in arguments))

        # Typer reads both.
        wrapper.__signature__ = Signature(flat)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {each.name: each.annotation for each in flat}
        return wrapper

    return decorate


def _target_option(option: Field[Any]) -> Parameter:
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
    return Parameter(option.name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
