"""The `guest` target: each trial boots a QEMU guest of its own on this machine."""

from dataclasses import dataclass
from typing import Annotated

from typer import Option

from memshift.targets.options import CommonOptions


@dataclass
class Options(CommonOptions):
    cpus: Annotated[int | None, Option(min=1, help="The guest's CPUs, on the wall clock.")] = None
