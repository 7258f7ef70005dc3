"""The trial spec: all that a node needs to run one trial. Sizes are bytes and times are seconds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, is_dataclass, replace
from typing import Any, Literal, get_args, get_origin, get_type_hints

LEVELS = ("memory", "ssd")  # These are a host cache's levels.
# Of a tenant's load generators that wait for their phases. Each takes memory, so the rest start when due.
MAX_HELD = 16


@dataclass(frozen=True)
class ClosedLoop:
    """Each client makes a request, waits for it, thinks, and makes the next."""

    clients: int
    think: float


@dataclass(frozen=True)
class Curve:
    """The requests that are due in each second of a load that varies."""

    source: Literal["series", "arrivals", "daily"]
    counts: list[int]
    # For each second, the microseconds at which its requests are due. Without them the gaps are even.
    # They are one text, since a list of each request's would take an emulated guest seconds to load.
    offsets: list[str] | None = None

    def lines(self) -> str:
        """Return what a load generator is told of each second."""
        offsets = self.offsets or [""] * len(self.counts)
        return "".join(
            f"{count} {own}".rstrip() + "\n" for count, own in zip(self.counts, offsets, strict=True)
        )

    def due_after(self, second: int, share: float) -> int:
        """Count the requests of a second that are due once this share of it has passed."""
        if self.offsets:
            return sum(int(offset) >= share * 1e6 for offset in self.offsets[second].split())
        return int(self.counts[second] * (1 - share) + 1e-9)


@dataclass(frozen=True)
class Load:
    state: Literal["active", "idle", "stopped"]
    rate: float | None = None  # None means unpaced. With a curve, it is the mean.
    working_set: float = 1.0
    closed_loop: ClosedLoop | None = None
    curve: Curve | None = None

    @property
    def offered(self) -> float | None:
        return self.rate if self.state == "active" else 0.0

    def between(self, start: int, end: int) -> "Load":
        """Return the load of these seconds, counted from its start. It is idle if no request is due."""
        if not (curve := self.curve):
            return self
        part = Curve(curve.source, curve.counts[start:end], curve.offsets and curve.offsets[start:end])
        total = sum(part.counts)
        return replace(self, rate=total / (end - start), curve=part) if total else Load("idle")


@dataclass(frozen=True)
class Weights:
    """A machine's or a tenant's weights in a host cache. With 0, that level is not used."""

    memory: int
    ssd: int


@dataclass(frozen=True)
class Cache:
    """A host cache: the size of each level, and the weights by name."""

    memory: int
    ssd: int
    machines: dict[str, Weights]
    tenants: dict[str, Weights]

    @property
    def cost(self) -> int:
        """Return the host memory that it takes: its first level, and an index of 128 bytes a page."""
        return self.memory + (self.memory + self.ssd) // 32


@dataclass(frozen=True)
class Phase:
    name: str
    start: int
    duration: int
    scored: bool
    load: dict[str, Load]
    pool: int | None = None  # The pool's size from here on.
    cache: Cache | None = None  # The host cache from here on.
    restart: list[str] | None = None  # The tenants whose containers are replaced as it begins.

    @property
    def end(self) -> int:
        return self.start + self.duration

    def restarts(self, tenant: str) -> bool:
        """Say whether the tenant's container is replaced as this phase begins, unless it is the first."""
        return self.start > 0 and tenant in (self.restart or ())

    def offered_in(self, tenant: str, second: int) -> float | None:
        """Return the tenant's offered load in this second of the trial, or in the phase's nearest."""
        load = self.load[tenant]
        if not load.curve:
            return load.offered
        return float(load.curve.counts[min(max(second, self.start), self.end - 1) - self.start])


@dataclass(frozen=True)
class LoadRun:
    """One run of a tenant's load generator, from one phase boundary to a later one."""

    start: int
    end: int
    command: str  # For a continuous load generator, it is a line of input.


@dataclass(frozen=True)
class Server:
    command: str
    ready: str
    after_start: str | None
    settings: str | None
    expect: dict[str, str]


@dataclass(frozen=True)
class Program:
    """A workload with its commands filled in for one tenant."""

    parser: str
    inside: bool  # The load generator is the tenant itself, and so runs in the pool.
    warm: str | None
    load_runs: list[LoadRun]
    server: Server | None = None
    root: str | None = None  # The folder of its own root file system, if it has one.
    batch: bool = False  # Each load run is a job, which ends when its work is done.
    overload: str | None = None  # A pattern for what its tool says on giving up on a slow server.
    held: bool = False  # The load generator stops itself when ready, and is continued at its phase.
    continuous: str | None = None  # The command of one load generator that serves all the load runs.
    latency_from: Literal["due", "sent"] = "sent"
    operation_bytes: int = 0  # The bytes that its system calls move for each operation, if that is fixed.


@dataclass(frozen=True)
class Slo:
    """What satisfies a tenant: a limit on a latency statistic, a minimum throughput, or both."""

    latency: float | None
    statistic: str
    throughput: float | None


@dataclass(frozen=True)
class Job:
    """A tenant that runs its one load run once, from some time after its arrival until its work is done."""

    arrives: float
    rate: float | None  # None means unpaced.
    least: int  # It asks for this much memory to start, and for `most` at its peak.
    most: int


JobState = Literal["due", "queued", "starting", "running", "suspending", "suspended", "resuming", "ended"]
HOLDING = ("starting", "running", "suspending", "resuming")  # A job has memory in these states.


@dataclass(frozen=True)
class JobView:
    """A job as a policy knows it. One that is `due` does not tell when it will arrive."""

    state: JobState
    least: int
    most: int
    arrived: float | None = None


@dataclass(frozen=True)
class Group:
    """A cgroup that holds tenants and other groups, as a pod or a QoS class does."""

    name: str
    slot: str
    parent: str | None = None  # None means the pool.
    request: int | None = None  # None means the sum of its members' requests.
    limit: int | None = None


def ancestors(group: str | None, groups: Mapping[str, Group]) -> list[Group]:
    """Return the group of that name and those around it, innermost first."""
    return [] if group is None else [groups[group], *ancestors(groups[group].parent, groups)]


@dataclass(frozen=True)
class Tenant:
    name: str
    slot: str  # It replaces the name in paths and commands, since a name can be any text.
    share: int  # Its request, which may be 0.
    data: int
    overhead: int
    weight: float
    slo: Slo | None
    program: Program
    job: Job | None = None
    slack: float | None = None  # A rise of its mean latency that it would not notice.
    files_of: str | None = None  # The slot of the tenant whose files it uses.
    own_code: bool = False  # It runs from a copy of the image on the data disk.
    restart_after: list[float] | None = None  # The delays after its deaths, of which the last repeats.
    limit: int | None = None  # Its memory limit, which no policy can raise.
    swap_limit: int | None = None
    group: str | None = None
    spare: int = 0  # With a share of 0, its part of what the other shares leave.
    data_on: Literal["disk", "tmpfs"] = "disk"

    @property
    def part(self) -> int:
        """Return the memory that it gets where the pool is divided, which is never 0."""
        return self.share or self.spare

    def need(self, load: Load) -> int:
        """Return the memory that serves this load without a miss, up to its limit."""
        need = round(self.data * load.working_set) + self.overhead if load.state == "active" else 0
        return min(need, self.limit or need)


@dataclass(frozen=True)
class Device:
    """The disk that a guest models."""

    latency: float  # That of a lone read of 4 KiB, apart from its seek.
    bandwidth: int
    depth: int
    seek: float = 0.0
    write_bandwidth: int | None = None
    iops: int | None = None


@dataclass(frozen=True)
class Pool:
    memory: int
    ample: int
    swap: int
    disk: int | None
    iops: int | None
    pressure: Literal["limit", "machine"]
    # With "turns" or "queue", the tenants share one cap.
    disk_sharing: Literal["none", "turns", "queue"] = "none"
    disk_reads: int | None = None  # The tenants' cap on reads, if it is not `disk`.
    device: Device | None = None
    instruction_ns: int = 1  # It applies in virtual time.
    swap_to: Literal["zswap", "zram"] | None = None  # None means a plain file.
    disk_checkpoints: int | None = None  # The cap on suspended jobs' images, if it is not `disk`.


@dataclass(frozen=True)
class Mechanism:
    name: str
    params: dict[str, Any]


@dataclass(frozen=True)
class Kernel:
    release: str
    version: str | None  # The build's own stamp, as in `uname -v`.
    config_sha256: str | None
    cmdline: str
    lru: Literal["classic", "mglru"] | None
    settings: dict[str, str]  # The keys are files under /proc/sys and /sys.
    own_cmdline: str = ""  # The part that the kernel's file asked for.


@dataclass(frozen=True)
class Machine:
    kernel: Kernel
    pool: Pool
    tenants: list[Tenant]
    policy: list[Mechanism]
    name: str = ""
    # By phase, where its pool is only a part of the schedule's.
    later_pools: dict[str, int] = field(default_factory=dict)
    groups: list[Group] = field(default_factory=list)  # Each comes after its parent.


@dataclass(frozen=True)
class Tracing:
    events: list[str]  # Patterns. Without any, the node only lists its tracepoints, and runs no trial.
    buffer: int  # Its bytes, for all CPUs together.


@dataclass(frozen=True)
class ManualLoad:
    """A tenant's load of one phase, made steady and long, for a user to start by hand."""

    tenant: str
    phase: Phase
    program: Program


@dataclass(frozen=True)
class Shell:
    title: str
    loads: list[ManualLoad]
    line: str  # The guest's device that leads to the user.
    script: str | None = None  # Without one, it is interactive.
    pacer: str | None = None  # The device through which the host holds the guest's clock back.
    term: str = "dumb"
    rows: int = 0
    columns: int = 0


@dataclass(frozen=True)
class TrialSpec:
    seed: int
    phases: list[Phase]
    machines: list[Machine]
    objective: str = "throughput"
    waits_for_host: bool = False  # It starts on its host's signal, so that all guests share a second 0.
    sample_period: int = 1
    virtual_time: bool = False
    tracing: Tracing | None = None
    shell: Shell | None = None

    @property
    def duration(self) -> int:
        return self.phases[-1].end

    @property
    def sample_times(self) -> list[int]:
        """Return the seconds to sample at. Every phase boundary is one, so each phase has its own counts."""
        within = (range(phase.start, phase.end, self.sample_period) for phase in self.phases)
        return [*(second for seconds in within for second in seconds), self.duration]

    @property
    def tenants(self) -> list[Tenant]:
        return [tenant for machine in self.machines for tenant in machine.tenants]

    def seen_by(self, machine: Machine) -> "TrialSpec":
        """Return the trial of that machine alone."""
        phases = [
            replace(
                phase,
                load={tenant.name: phase.load[tenant.name] for tenant in machine.tenants},
                pool=machine.later_pools.get(phase.name),
            )
            for phase in self.phases
        ]
        return replace(self, phases=phases, machines=[machine])

    @staticmethod
    def from_json(document: dict[str, Any]) -> "TrialSpec":
        spec: TrialSpec = _revive(TrialSpec, document)
        return spec


def _revive(kind: Any, value: Any) -> Any:
    """Undo `dataclasses.asdict`."""
    if value is None:
        return None
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{name: _revive(hints[name], item) for name, item in value.items()})
    arguments = get_args(kind)
    if get_origin(kind) is list:
        return [_revive(arguments[0], item) for item in value]
    if get_origin(kind) is dict:
        return {key: _revive(arguments[1], item) for key, item in value.items()}
    if type(None) in arguments:
        return _revive(arguments[0], value)
    return value
