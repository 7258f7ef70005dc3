"""The options that several commands share."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer

from memshift import targets
from memshift.errors import BadInput, naming
from memshift.spec.catalogue import Kind, entries

DEFAULT_KERNEL = "debian-6.12"

Seed = Annotated[int, typer.Option(help="Decides every trial's seed, and their order.")]
TargetName = Annotated[
    str, typer.Option("--target", help="What runs the trials.", autocompletion=targets.target_names)
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON alone.")]
PlanOnly = Annotated[bool, typer.Option("--plan", help="Show what it would take, and run nothing.")]


def names_of(kind: Kind) -> Callable[[str], list[str]]:
    """Have the shell complete the last name of a list that commas or plus signs join."""
    return lambda incomplete: [re.sub(r"[^,+]*$", "", incomplete) + name for name in entries(kind)]


def out(default: str) -> Any:
    return typer.Option(metavar="DIR", help="The folder for the results.", show_default=default)


def names(option: list[str] | None, *default: str) -> list[str]:
    """Split an option that may be given several times, each time with names between commas."""
    found = [name.strip() for value in option or default for name in value.split(",")]
    if not all(found):
        raise BadInput(f"there is an empty name in {' '.join(option or [])!r}")
    return found


def quantity(option: str, written: str, kind: Literal["size", "duration"]) -> Any:
    """Read an option's value with its unit, as bytes or as seconds."""
    from memshift.spec import units

    with naming(option):
        return getattr(units, kind)(written)
