"""What Kubernetes' MemoryQoS (KEP-2570) writes for a container whose request is its share."""

import re
from dataclasses import dataclass
from typing import Literal

from memshift.node.cgroups import whole_pages
from memshift.node.policies.base import Arena, Policy

OLDEST, CURRENT = 22, 37


@dataclass
class MemoryQos(Policy):
    """With the feature gate on, which it is by default only from 1.37."""

    version: str = f"1.{CURRENT}"
    limit: float | None = None  # as a multiple of the request; 1 makes a Guaranteed pod
    # Unless these two are set, they are as that version's kubelet has them.
    throttling_factor: float | None = None
    reservation: Literal["none", "tiered", "hard"] | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"1\.\d\d", self.version) or not OLDEST <= self._minor <= CURRENT:
            raise ValueError(f"version is a release from 1.{OLDEST} to 1.{CURRENT}, not {self.version!r}")
        if self.limit is not None and self.limit < 1:
            raise ValueError(f"limit is a multiple of the request, so at least 1, not {self.limit:g}")
        if self.throttling_factor is not None and not 0 < self.throttling_factor <= 1:
            raise ValueError(f"throttling_factor must be above 0 and at most 1: {self.throttling_factor:g}")
        self.decides = bool(self.knobs())

    @property
    def _minor(self) -> int:
        return int(self.version.partition(".")[2])

    def protection(self) -> str | None:
        tier = "memory.min" if self.limit == 1 else "memory.low"
        reservation = self.reservation or ("hard" if self._minor < 36 else "none")
        return {"none": None, "hard": "memory.min", "tiered": tier}[reservation]

    def limits(self, request: int, allocatable: int) -> dict[str, int]:
        limit = allocatable if self.limit is None else whole_pages(request * self.limit)
        limits = {} if self.limit is None else {"memory.max": limit}
        if factor := self.throttling_factor or self._default_factor():
            high = whole_pages(factor * limit if self._minor < 27 else request + factor * (limit - request))
            # The kubelet never throttles a container within its request, and so never a Guaranteed one.
            if high > request:
                limits["memory.high"] = high
        return limits

    def _default_factor(self) -> float | None:
        if self._minor < 27:
            return 0.8
        return 0.9 if self._minor < 37 else None

    def knobs(self) -> set[str]:
        # A small request in a large pool gets every knob that any does.
        return {knob for knob in (*self.limits(1 << 40, 1 << 60), self.protection()) if knob}

    def start(self, arena: Arena) -> None:
        for tenant in arena.tenants.values():
            limits = self.limits(tenant.share, arena.memory)
            if "memory.high" in self.knobs() - limits.keys():
                arena.acted(tenant, "leaves it without memory.high, which would lie within its request")
            for knob, size in limits.items():
                arena.set(tenant, knob, size)
                arena.acted(tenant, f"limits it to {size / 2**20:.0f} MiB with {knob}")

    def on_tenants(self, arena: Arena) -> None:
        if knob := self.protection():
            arena.protect(knob, arena.shares)
