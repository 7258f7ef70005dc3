"""Carver's clocks: the tenant that was active longest ago loses its pages first."""

from dataclasses import dataclass
from typing import Literal

from memshift.node.policies.victim_stack import VictimStack


@dataclass
class Clocks(VictimStack):
    variant: Literal["dc", "acdc", "sacdc"]

    def __post_init__(self) -> None:
        self.stack = self.variant
