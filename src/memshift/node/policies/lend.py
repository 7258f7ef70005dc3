"""Guards each tenant's share, and lends what it does not use to whoever gains most from it.

A share is under `memory.min` and a loan only under `memory.low`, so the kernel itself returns a loan to its
owner, with no wait for this policy. `memshift-lend` runs this very class.
"""

import mmap
import re
from dataclasses import dataclass, field

from memshift.node.lending.accounts import Account, Sample
from memshift.node.lending.division import grants, guarantees, takings
from memshift.node.lending.limits import reserve
from memshift.node.outcomes import Unsupported
from memshift.node.policies import ranges
from memshift.node.policies.base import Arena, Member, Seconds
from memshift.node.policies.controller import Action, Controller, Reclaim, pool_size

# It reads no more tenants than this in a second, which bounds its CPU time.
READINGS = 25
# Parsing all of memory.stat would take most of its CPU time.
COUNTERS = re.compile(r"\n(workingset_refault_anon|workingset_refault_file|pgsteal) (\d+)")


@dataclass(frozen=True)
class Seen:
    memory: int
    tenants: dict[str, Sample]
    reserve: int = 0


@dataclass(frozen=True)
class Protect(Action):
    """Set a protection for all tenants at once, so that their groups are summed only once."""

    knob: str
    sizes: dict[str, int]

    def knobs(self) -> set[str]:
        return {self.knob}

    def apply(self, arena: Arena) -> None:
        arena.protect(self.knob, self.sizes)


@dataclass
class State:
    accounts: dict[str, Account] = field(default_factory=dict)
    protections: dict[str, dict[str, int]] = field(default_factory=dict)


@dataclass
class Lend(Controller):
    writes = ("memory.min", "memory.low", "memory.reclaim")
    period: Seconds = Seconds(0.5)
    caution: float = 0.25
    _running: int = field(default=0, init=False, repr=False)

    def __post_init__(self) -> None:
        ranges.within(self, "caution", 0)

    def hears_reports(self) -> bool:
        return False

    def tick_period(self) -> float:
        return max(super().tick_period(), self._running / READINGS)

    def on_tenants(self, arena: Arena) -> None:
        """Have the next tick write every protection that differs, whoever has changed it."""
        if self._state:
            self._state.protections = {}

    def observe(self, arena: Arena) -> Seen:
        t, running = arena.record.clock.now(), [each for each in arena.tenants.values() if each.running]
        self._running = len(running)
        memory = min(arena.memory, pool_size(arena))
        return Seen(memory, {each.name: sample(each, t) for each in running}, reserve(arena.pool.path))

    def decide(self, seen: Seen, state: State | None) -> tuple[list[Action], State]:
        state, accounts = state or State(), {}
        for name, now in seen.tenants.items():
            # Counters that have run backwards belong to a new cgroup of the same name.
            if (account := state.accounts.get(name)) and account.last.cpu <= now.cpu:
                account.update(now)
            else:
                account = Account(now)
            accounts[name] = account
        shares = {name: now.share for name, now in seen.tenants.items()}
        floors = guarantees(shares, seen.memory)
        taken = takings(accounts, floors, self.caution)
        lows = grants(accounts, floors, sum(taken.values()), seen.memory)
        # The kernel kills sooner than it breaks memory.min, so that must not cover what it may need.
        protections = {"memory.min": guarantees(shares, seen.memory - seen.reserve), "memory.low": lows}
        actions: list[Action] = [
            Protect(None, knob, sizes)
            for knob, sizes in protections.items()
            if sizes != state.protections.get(knob)
        ]
        actions += [_loan(name, size, accounts[name]) for name, size in taken.items()]
        return actions, State(accounts, protections)


def _loan(tenant: str, size: int, account: Account) -> Reclaim:
    why = "it rests while others lack memory" if account.rests else "to see whether it still uses that"
    return Reclaim(tenant, size, why=why, inputs={"usage": account.last.usage, "regret": int(account.regret)})


def sample(tenant: Member, t: float) -> Sample:
    cpu = tenant.cgroup.cpu_seconds()  # This also brings memory.stat up to date.
    found = COUNTERS.findall(tenant.cgroup.read("memory.stat"))
    counts = {name: int(pages) * mmap.PAGESIZE for name, pages in found}
    if len(counts) < 3:
        raise Unsupported("the kernel's memory.stat does not count refaults and evictions")
    evicted = counts.pop("pgsteal")
    return Sample(t, tenant.share, tenant.cgroup.usage(), cpu, sum(counts.values()), evicted)
