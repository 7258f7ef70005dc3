"""The options that all targets have. A target adds its own as the fields of a subclass."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from typer import Option


@dataclass
class CommonOptions:
    """Each field is an option of the commands that run trials, and a key of a nightly file."""

    clocks: ClassVar[tuple[str, ...]] = ("virtual", "wall")  # The first is the default.

    clock: Annotated[str, Option(help="The node's time.", show_default="virtual, but wall on a lab")] = ""
    silence: Annotated[float, Option(min=1, help="Seconds of silence that mean a hang.")] = 120

    def __post_init__(self) -> None:
        self.clock = self.clock or self.clocks[0]
