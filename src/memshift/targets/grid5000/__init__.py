"""The `grid5000` target: a lab whose nodes are reserved and deployed for one campaign."""

from dataclasses import dataclass
from typing import Annotated

from typer import Option

from memshift.targets.options import CommonOptions


@dataclass
class Options(CommonOptions):
    clocks = ("wall",)

    reservation: Annotated[str | None, Option(metavar="NAME|FILE", help="The Grid'5000 profile.")] = None
