"""A schedule, resolved: every tenant has its workload and share, and every phase a load for each tenant."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from memshift.node.spec import Group, Job, Phase, Pool, Slo, ancestors
from memshift.spec import cache
from memshift.spec.document import Document
from memshift.spec.loads import described
from memshift.spec.schedule_file import RealEntry, ScheduleFile
from memshift.spec.template import DEFAULT_PROFILE
from memshift.spec.units import MIB
from memshift.spec.workload import Workload

# The pages of a shell, the C library and a small program, with those that are read ahead around them.
CODE_OVERHEAD = 8 * MIB


@dataclass(frozen=True)
class Tenant:
    name: str
    slot: str
    workload: Workload
    data: int
    share: int
    weight: float
    slo: Slo | None
    params: dict[str, Any]
    input: Path | None = None
    job: Job | None = None
    machine: str = ""
    slack: float | None = None
    files_of: str | None = None
    own_code: bool = False
    restart_after: list[float] | None = None
    limit: int | None = None
    swap_limit: int | None = None
    group: str | None = None
    spare: int = 0
    data_on: Literal["disk", "tmpfs"] = "disk"

    @property
    def part(self) -> int:
        """Return the memory that it gets where the pool is divided, which is never 0."""
        return self.share or self.spare

    @property
    def values(self) -> dict[str, Any]:
        """Return the values that every command of its workload can use."""
        given = {"data": self.data, **self.params}
        derived = self.workload.definition.derived
        return given | {
            name: self.workload.evaluate(expression, **given) for name, expression in derived.items()
        }

    @property
    def own_data(self) -> int:
        """Return its data without the files that it shares, which are stored and cached only once."""
        return 0 if self.files_of else self.data

    def memory(self, key: str) -> int:
        size = self.workload.definition.memory(key, self.values)
        if not self.own_code:
            return size
        # A workload's `outside` covers its programs' pages, which this tenant brings into the pool.
        outside = self.workload.definition.memory("outside", self.values)
        return size + {"overhead": CODE_OVERHEAD, "transient": outside}.get(key, 0)

    def render(self, command: str, **values: Any) -> str:
        return self.workload.render(command, **self.values | values)

    def describe(self) -> dict[str, Any]:
        figures = {"data": self.data, "share": self.share, "weight": self.weight, "params": self.params}
        figures |= {"job": asdict(self.job)} if self.job else {}
        figures |= {"files_of": self.files_of} if self.files_of else {}
        figures |= {"restart_after": self.restart_after} if self.restart_after else {}
        figures |= {"own_code": True} if self.own_code else {}
        figures |= {"machine": self.machine} if self.machine else {}
        figures |= {} if self.slack is None else {"slack": self.slack}
        placed = {"limit": self.limit, "swap_limit": self.swap_limit, "group": self.group}
        figures |= {key: value for key, value in placed.items() if value is not None}
        figures |= {} if self.data_on == "disk" else {"data_on": self.data_on}
        figures |= {} if self.share else {"part": self.part}
        return {"workload": self.workload.name, **figures, "slo": self.slo and asdict(self.slo)}


@dataclass(frozen=True)
class Schedule:
    name: str
    about: str
    pool: Pool
    tenants: list[Tenant]
    phases: list[Phase]
    objective: str
    file: Path | None = field(default=None, compare=False)
    # The file's content, with its parameters filled in.
    written: dict[str, Any] | None = field(default=None, compare=False)
    typical: float | None = field(default=None, compare=False)  # for estimates only
    pools: dict[str, Pool] = field(default_factory=dict)  # each machine's part, where tenants name machines
    sample_period: int = 1
    profile: str = DEFAULT_PROFILE
    real: RealEntry | None = None  # for what is said of the results; no trial depends on it
    parameters: dict[str, Any] = field(default_factory=dict, compare=False)  # already filled in
    groups: list[Group] = field(default_factory=list)  # each after its parent
    packages: dict[str, str] = field(default_factory=dict)  # the versions that a rerun asks of its image

    @property
    def duration(self) -> int:
        return self.phases[-1].end

    @property
    def workloads(self) -> list[Workload]:
        # A job's copy has all the tools of a service's, and more.
        jobs_last = sorted(self.tenants, key=lambda tenant: tenant.job is not None)
        by_name = {tenant.workload.name: tenant.workload for tenant in jobs_last}
        return [by_name[name] for name in sorted(by_name)]

    @property
    def machines(self) -> dict[str, "Schedule"]:
        """Return what each machine runs. If no tenant names a machine, there is one without a name."""
        own = {name: [each for each in self.tenants if each.machine == name] for name in self.pools}
        parts = {
            name: replace(self, pool=self.pools[name], tenants=its, pools={}, groups=self._groups_around(its))
            for name, its in own.items()
        }
        return parts or {"": self}

    def _groups_around(self, tenants: list[Tenant]) -> list[Group]:
        by_name = {group.name: group for group in self.groups}
        around = {group for tenant in tenants for group in ancestors(tenant.group, by_name)}
        return [group for group in self.groups if group in around]

    @property
    def nests(self) -> bool:
        """Return whether the pool has more than one level of cgroups."""
        restarted = {name for phase in self.phases for name in phase.restart or ()}
        restarted |= {tenant.name for tenant in self.tenants if tenant.restart_after}
        return bool(self.groups) or any(tenant.name in restarted for tenant in self.tenants)

    @property
    def has_limits(self) -> bool:
        return any((tenant.limit, tenant.swap_limit) != (None, None) for tenant in self.tenants)

    @property
    def has_cache(self) -> bool:
        return self.phases[0].cache is not None

    @property
    def needs_host(self) -> bool:
        """Return whether it runs in guests on every target."""
        return self.has_cache or bool(self.pools)

    def with_default_cache(self) -> "Schedule":
        """Return the schedule as if its file had the key `cache`, so that a stored copy has it too."""
        assert self.file and self.written
        written = self.written | {"cache": cache.default_entry(self.pool.memory)}
        document = Document(self.file).rewritten(written)
        phases = cache.with_cache(document, document.as_model(ScheduleFile), self.phases)
        return replace(self, phases=phases, written=written)

    def describe(self) -> dict[str, Any]:
        phases = [
            asdict(replace(phase, load={}))
            | {"load": {name: described(load) for name, load in phase.load.items()}}
            for phase in self.phases
        ]
        for phase in phases:
            for key in ("cache", "restart"):
                if phase[key] is None:
                    del phase[key]
        groups = {
            group.name: {"parent": group.parent, "request": group.request, "limit": group.limit}
            for group in self.groups
        }
        machines = {name: _describe_pool(pool) for name, pool in self.pools.items()}
        return {
            "about": self.about,
            "objective": self.objective,
            "sample_period": self.sample_period,
            "pool": _describe_pool(self.pool),
            "tenants": {tenant.name: tenant.describe() for tenant in self.tenants},
            "phases": phases,
            **({"groups": groups} if groups else {}),
        } | ({"machines": machines} if machines else {})


def _describe_pool(pool: Pool) -> dict[str, Any]:
    rare = ("swap_to", "disk_checkpoints")
    return {key: value for key, value in asdict(pool).items() if key not in rare or value}
