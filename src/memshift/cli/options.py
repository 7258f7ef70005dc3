"""The options that several commands share."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from memshift import targets
from memshift.cli._completion import names_of, one_of
from memshift.errors import BadInput, naming
from memshift.spec.catalogue import Kind

if TYPE_CHECKING:
    pass

DEFAULT_KERNEL = "debian-6.12"

Schedules = Annotated[
    list[str],
    typer.Argument(
        metavar="SCHEDULE...", help="Names, or files of your own.", autocompletion=names_of(Kind.SCHEDULES)
    ),
]
Policies = Annotated[
    list[str] | None,
    typer.Option(
        "--policy",
        metavar="A,B",
        help="The policies to compare. The controls are added.",
        show_default="stock",
        autocompletion=names_of(Kind.POLICIES),
    ),
]
Kernels = Annotated[
    list[str] | None,
    typer.Option(
        "--kernel",
        metavar="K,L",
        help="The kernels.",
        show_default=DEFAULT_KERNEL,
        autocompletion=names_of(Kind.KERNELS),
    ),
]
Repeats = Annotated[int, typer.Option(min=1, help="Trials for each policy. An interval needs three.")]
Seed = Annotated[int, typer.Option(help="Decides every trial's seed, and their order.")]
TargetName = Annotated[
    str, typer.Option("--target", help="What runs the trials.", autocompletion=targets.target_names)
]
Profile = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The schedules' profile, such as paper.", autocompletion=one_of("quick", "paper")
    ),
]
Scale = Annotated[
    str | None, typer.Option(metavar="N", help="Multiplies the schedules' sizes and durations.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the reservation's requests, and send none.")]
Jobs = Annotated[
    int | None, typer.Option(min=1, help="Trials side by side.", show_default="one for each core or node")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON alone.")]
Replace = Annotated[bool, typer.Option("--replace", help="Set outdated stored trials aside.")]
PlanOnly = Annotated[bool, typer.Option("--plan", help="Show what it would take, and run nothing.")]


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
