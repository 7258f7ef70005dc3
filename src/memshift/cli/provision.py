import sys
from pathlib import Path
from typing import Annotated

import typer

from memshift.cli import options
from memshift.errors import BadInput, CannotRun
from memshift.targets.lab import Limit


def provision(
    inventory: Annotated[Path, typer.Option(metavar="FILE", help="The lab's Ansible inventory.")],
    limit: Limit = None,
    schedule: Annotated[
        list[str] | None,
        typer.Option(metavar="S,T", help="Bring their workloads now, not with the campaign."),
    ] = None,
    kernel: Annotated[
        list[str] | None, typer.Option(metavar="K,L", help="Install them now, not with the campaign.")
    ] = None,
    restore: Annotated[bool, typer.Option("--restore", help="Undo the host-wide settings.")] = False,
    this_machine: Annotated[
        bool, typer.Option("--this-machine", help="Allow changes to the machine that memshift runs on.")
    ] = False,
    target: options.TargetName = "lab",
) -> None:
    """Turn the machines of an inventory into lab nodes, or undo that."""
    from memshift.targets.lab import provision as site

    if target != "lab":
        raise BadInput("only a lab is provisioned by hand: the other targets do it themselves")
    if restore and (schedule or kernel):
        raise BadInput("--restore installs nothing, so it takes neither --schedule nor --kernel")
    schedules, kernels = options.names(schedule), options.names(kernel)
    outcome = site.provision(
        inventory, limit, schedules=schedules, kernels=kernels, restore=restore, this_machine=this_machine
    )
    for name, changes in sorted(outcome.changed.items()):
        done = f"{changes} changes" if changes > 1 else "1 change" if changes else "nothing changed"
        print(f"{name}: {'restored' if restore else 'provisioned'}, {done}")
    sys.stdout.flush()
    if outcome.failed:
        raise CannotRun("\n".join(f"{name}: {reason}" for name, reason in sorted(outcome.failed.items())))
