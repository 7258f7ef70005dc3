"""A whole target in one folder, with an option of its own. Its node only pretends to work."""

from dataclasses import dataclass
from typing import Annotated

from typer import Option

from memshift.targets.options import CommonOptions


@dataclass
class Options(CommonOptions):
    clocks = ("abacus", "sundial")

    ops_per_second: Annotated[int, Option(min=1, help="What each of the toy's tenants achieves.")] = 100
