"""Prashanth's weighted controller: the tenant furthest above its weighted share loses its pages first."""

import mmap
from dataclasses import dataclass

from memshift.node.cgroups import whole_pages
from memshift.node.policies.base import Arena, Bytes
from memshift.node.policies.victim_stack import VictimStack

WEIGHT = "memory.weight"
LIGHTEST, HEAVIEST = 1, 10_000
PAPER_CHUNK = Bytes(50 << 20)


def kernel_weights(weights: dict[str, float]) -> dict[str, int]:
    """Spread the weights over the kernel's whole range, so that rounding distorts them least."""
    unit = max(weights.values()) / HEAVIEST
    if not 0 < unit * LIGHTEST <= min(weights.values()):
        raise ValueError(f"the tenants' weights must be above 0 and at most {HEAVIEST} times apart")
    return {name: round(weight / unit) for name, weight in weights.items()}


@dataclass
class Weights(VictimStack):
    stack = "weights"
    tenant_knobs = (WEIGHT,)
    chunk: Bytes = PAPER_CHUNK

    def __post_init__(self) -> None:
        if self.chunk < mmap.PAGESIZE:
            raise ValueError(f"chunk must be at least a page, not {self.chunk} bytes")

    def check_weights(self, weights: dict[str, float]) -> None:
        kernel_weights(weights)

    def start(self, arena: Arena) -> None:
        super().start(arena)
        arena.set(None, "memory.weight_chunk", whole_pages(self.chunk))

    def on_tenants(self, arena: Arena) -> None:
        weights = kernel_weights({name: tenant.weight for name, tenant in arena.tenants.items()})
        for name, tenant in arena.tenants.items():
            # A stopped tenant's cgroup stays, and its unused share would skew the others' ratio.
            arena.keep(tenant, WEIGHT, weights[name] if tenant.running else LIGHTEST)
