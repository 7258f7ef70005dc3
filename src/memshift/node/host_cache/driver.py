"""The host's half of the policy `doubledecker`, which resizes and samples the host cache during a trial."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from memshift.errors import CannotRun
from memshift.node.host_cache import FAULT, HostCache, Settings, StoreDied
from memshift.node.policies.doubledecker import NAME, DoubleDecker, promotion_gap
from memshift.node.record import Record
from memshift.node.sampler import MAX_DELAY
from memshift.node.spec import Cache, TrialSpec


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (ValueError, StoreDied) as error:
        raise CannotRun(f"the host cannot give this cache: {error}") from None


class CacheDriver(ExitStack):
    def __init__(self, spec: TrialSpec, folders: list[str], program: Path, ssd: Path, record: Record) -> None:
        super().__init__()
        params = next(part.params for part in spec.machines[0].policy if part.name == NAME)
        self.policy = DoubleDecker(**params)
        self.names = {vm: machine.name for vm, machine in zip(folders, spec.machines, strict=True)}
        self.steps = {phase.start: phase.cache for phase in spec.phases if phase.cache}
        self.record = record
        self.faults: list[str] = []
        first = self.steps[0]
        with _explained(), ExitStack() as stack:
            self.store = stack.enter_context(HostCache(program, Settings(**self._settings(first)), ssd))
            self.devices = {vm: self.store.add_vm(vm, *self._weights(first, vm)) for vm in folders}
            self.push(stack.pop_all())
        self._log(first)

    def tick(self, second: int) -> None:
        counters = self.store.counters()
        # A guest that has gone has had its pages dropped, so its counters are no longer the trial's.
        whole = counters and all(counters["vms"][vm]["connected"] for vm in self.names)
        if counters and whole and self.record.clock.now() - second <= MAX_DELAY:
            self.record.log("cache", {"second": second} | counters)
        if second and second in self.steps:
            with _explained(), suppress(StoreDied):  # Its faults report that.
                self._change(self.steps[second])
        for fault in self.store.faults():
            if fault not in self.faults:
                self.faults.append(fault)
                self.record.event(FAULT, None, fault)

    def _change(self, cache: Cache) -> None:
        self.store.change(**self._settings(cache))
        for vm in self.names:
            self.store.set_weights(vm, *self._weights(cache, vm))
        self._log(cache)

    def _settings(self, cache: Cache) -> dict[str, Any]:
        given = self.policy.promotion_gap
        gap = promotion_gap(cache.memory) if given is None else given
        rules = {"mode": self.policy.mode, "upper": self.policy.upper, "promotion_gap": gap}
        return {"memory": cache.memory, "ssd": cache.ssd, "ssd_latency": self.policy.ssd_latency, **rules}

    def _weights(self, cache: Cache, vm: str) -> tuple[int, int]:
        """A level of size 0 gets no weight, because a page that is put there would be lost."""
        weights = cache.machines[self.names[vm]]
        return weights.memory if cache.memory else 0, weights.ssd if cache.ssd else 0

    def _log(self, cache: Cache) -> None:
        detail = f"has {cache.memory / 2**20:g} MiB of memory and {cache.ssd / 2**20:g} MiB of SSD"
        weights = {name: self._weights(cache, vm) for vm, name in self.names.items()}
        self.record.event("cache", None, detail, **self._settings(cache), weights=weights)
