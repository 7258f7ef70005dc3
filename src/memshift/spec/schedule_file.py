"""The models of a schedule's file. The module `schedule` checks the parts against each other."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from memshift.node.spec import ClosedLoop, Load
from memshift.spec import units
from memshift.spec.device import DEFAULT_DEVICE, DeviceChoice
from memshift.spec.document import Misplaced, Model, unknown
from memshift.spec.objectives import Objective
from memshift.spec.units import (
    Bandwidth,
    Boolean,
    Count,
    Duration,
    Name,
    Number,
    Percentage,
    PositiveSize,
    Rate,
    Size,
    Text,
    quote,
)

STATES = ("max", "idle", "stopped")
MAX_LOADS = 200_000
MAX_DAYS = 30
MAX_CLIENTS = 256


def _load_rate(value: object) -> float | str:
    if value in STATES:
        return str(value)
    if str(value)[:1].isalpha() or value is None:
        raise ValueError(unknown("load", value, (*STATES, "a rate such as 1500/s")))
    return units.rate(value) or "idle"


def _whole_seconds(value: object) -> int:
    seconds = round(units.duration(value), 6)
    if seconds < 1 or not float(seconds).is_integer():
        raise ValueError(
            f"{quote(value)} is not a whole number of seconds above 0; work is counted by the second"
        )
    return int(seconds)


WholeSeconds = Annotated[int, BeforeValidator(_whole_seconds)]
Weight = Annotated[float, BeforeValidator(units.number)]


Gaps = Literal["refuse", "zero", "interpolate"]
# Each load that varies, with the keys that go with it.
CURVES = {
    "series": ("column", "speed", "times", "start", "gaps", "counter"),
    "arrivals": ("column", "speed", "times", "start"),
    "daily": (),
}


class BurstsEntry(Model):
    count: Count  # in each day
    times: Number = 2.0
    length: Duration | None = Field(None, alias="for")


def _with_count(value: Any) -> Any:
    if isinstance(value, dict):
        return value
    return {"count": value} if units.whole_number(value) else None


class DailyEntry(Model):
    low: Annotated[float, BeforeValidator(units.rate)]
    high: Rate
    day: Duration
    peak: Annotated[float, BeforeValidator(units.fraction)] = 0.5
    bursts: Annotated[BurstsEntry | None, BeforeValidator(_with_count)] = None
    seed: Annotated[int | None, BeforeValidator(units.whole_number)] = None

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.low > self.high:
            raise Misplaced("'low' is more than 'high'", "low")
        if self.day < 2:
            raise Misplaced("a day lasts at least 2 s, since the load changes once a second", "day")
        if self.seed is not None and not self.bursts:
            raise Misplaced("the seed places the bursts, and there are none", "seed")
        return self


class LoadEntry(Model):
    rate: Annotated[float | str | None, BeforeValidator(_load_rate)] = None
    clients: Annotated[Count, Field(le=MAX_CLIENTS)] | None = None
    think: Duration | None = None
    working_set: Percentage = 1.0
    series: Text | None = None
    arrivals: Text | None = None
    daily: DailyEntry | None = None
    column: Text | None = None
    speed: Number = 1.0  # the file's seconds in each of the trial's
    times: Number = 1.0
    start: Text | None = Field(None, alias="from")
    gaps: Gaps = "refuse"
    counter: Boolean | None = None

    @property
    def varies(self) -> bool:
        return any(getattr(self, kind) for kind in CURVES)

    @model_validator(mode="after")
    def _has_the_keys_of_its_kind(self) -> Self:
        kind = next((kind for kind in CURVES if getattr(self, kind)), None)
        own = (kind, *CURVES[kind]) if kind else ("rate", "clients", "think")
        if name := min(self.model_fields_set - {"working_set", *own}, default=None):
            key = LoadEntry.model_fields[name].alias or name
            if kind:
                raise Misplaced(f"a load with {kind!r} takes no {key!r}", key)
            needs = " or ".join(repr(kind) for kind, keys in CURVES.items() if name in keys)
            raise Misplaced(f"{key!r} needs {needs}" if needs else f"{key!r} is empty", key)
        return self

    @model_validator(mode="after")
    def _needs_a_load(self) -> Self:
        if self.varies:
            return self
        if self.rate is not None and (self.clients or self.think):
            raise Misplaced(
                "a closed loop sets its own pace: drop either this or 'clients' and 'think'", "rate"
            )
        if self.rate is None and not (self.clients and self.think):
            raise ValueError(
                "give a 'rate', or both 'clients' and 'think', or a 'series', 'arrivals' or 'daily'"
            )
        if self.rate in ("idle", "stopped") and "working_set" in self.model_fields_set:
            raise Misplaced(f"a tenant that is {self.rate} has no working set", "working_set")
        return self

    def resolve(self) -> Load:
        if self.rate in ("idle", "stopped"):
            return Load("idle" if self.rate == "idle" else "stopped")
        loop = ClosedLoop(self.clients, self.think) if self.clients and self.think else None
        return Load("active", self.rate if isinstance(self.rate, float) else None, self.working_set, loop)


def _in_long_form(value: Any) -> Any:
    return value if isinstance(value, dict) else {"rate": value}


class WeightsEntry(Model):
    memory: Weight | None = None
    ssd: Weight | None = None


def _for_both_levels(value: Any) -> Any:
    return value if isinstance(value, dict) else {"memory": units.number(value), "ssd": units.number(value)}


Weights = Annotated[WeightsEntry, BeforeValidator(_for_both_levels)]


class CacheEntry(Model):
    """The host cache of a schedule or a phase. What a phase leaves out stays as it was."""

    memory: Size | None = None
    ssd: Size | None = None
    machines: dict[Name, Weights] = {}
    tenants: dict[Name, Weights] = {}


class PhaseEntry(Model):
    duration: WholeSeconds = Field(alias="for")
    name: Name | None = None
    load: dict[str, Annotated[LoadEntry, BeforeValidator(_in_long_form)]] = {}
    scored: Boolean = True
    restart: list[Name] = []
    pool: PositiveSize | None = None
    cache: CacheEntry | None = None


class SloEntry(Model):
    latency: Duration | None = None
    statistic: Literal["mean", "p50", "p95", "p99"] = "p99"
    throughput: Rate | None = None

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if self.latency is None and self.throughput is None:
            raise ValueError("give a latency, a throughput or both")
        return self


def _job_rate(value: object) -> float | None:
    if value == "max":
        return None
    if not (rate := units.rate(value)):
        raise ValueError("a job that makes no progress never ends: give a rate above 0, or max")
    return rate


class JobEntry(Model):
    arrives: units.Seconds = 0.0
    rate: Annotated[float | None, BeforeValidator(_job_rate)] = None
    min: PositiveSize | None = None
    max: PositiveSize | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min and self.max and self.min > self.max:
            raise Misplaced("a job's min is more than its max", "min")
        return self


RESTART_DELAYS = {"kubelet": [0.0, 10.0, 20.0, 40.0, 80.0, 160.0, 300.0], "systemd": [0.1]}
MIN_LAST_DELAY = 0.1


def _restart_delays(value: object) -> list[float]:
    if isinstance(value, str) and value[:1].isalpha():
        if value not in RESTART_DELAYS:
            raise ValueError(unknown("restart rule", value, (*RESTART_DELAYS, "a duration such as 5s")))
        return RESTART_DELAYS[value]
    delays = [units.duration(each) for each in (value if isinstance(value, list) else [value])]
    if not delays or delays[-1] < MIN_LAST_DELAY:
        raise ValueError("the last delay repeats, so it must be at least 100ms")
    return delays


class TenantEntry(Model):
    workload: Text
    data: PositiveSize | None = None
    files_of: Name | None = None
    own_code: Boolean = False
    restart_after: Annotated[list[float] | None, BeforeValidator(_restart_delays)] = None
    share: Size | None = None
    request: Size | None = None
    limit: PositiveSize | None = None
    swap_limit: Size | None = None
    group: Name | None = None
    data_on: Literal["disk", "tmpfs"] = "disk"
    weight: Number = 1.0
    slo: SloEntry | None = None
    slack: Annotated[float | None, BeforeValidator(units.duration)] = None
    params: dict[str, Text] = {}
    input: Text | None = None
    job: JobEntry | None = None
    machine: Name | None = None

    @model_validator(mode="after")
    def _requests_once(self) -> Self:
        if self.share is not None and self.request is not None:
            raise Misplaced("'request' is another name for 'share': give one of them", "request")
        return self

    @model_validator(mode="after")
    def _can_have_a_tmpfs(self) -> Self:
        if self.job and self.data_on == "tmpfs":
            raise Misplaced("a job's data stays on the disk, since a tmpfs would outlive the job", "data_on")
        return self

    @property
    def requested(self) -> int | None:
        return self.share if self.request is None else self.request

    @model_validator(mode="after")
    def _restarts_no_job(self) -> Self:
        if self.job and self.restart_after:
            raise Misplaced("a job runs once, so it cannot restart", "restart_after")
        return self

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if self.data is None and self.files_of is None:
            raise ValueError("'data' is missing: give its size, or another tenant's files with 'files_of'")
        return self


class GroupEntry(Model):
    parent: Name | None = None
    request: Size | None = None
    limit: PositiveSize | None = None


class PoolEntry(Model):
    memory: PositiveSize
    swap: Size = 0
    swap_to: Literal["file", "zswap", "zram"] = "file"
    disk: Bandwidth | None = None
    iops: Count | None = None
    pressure: Literal["limit", "machine"] = "limit"
    ample: PositiveSize | None = None
    disk_sharing: Literal["none", "turns", "queue"] = "none"
    disk_reads: Bandwidth | None = None
    disk_checkpoints: Bandwidth | None = None
    device: DeviceChoice = DEFAULT_DEVICE
    instruction: Literal["1ns", "2ns", "4ns", "8ns"] = "1ns"

    @model_validator(mode="after")
    def _has_swap_to_compress(self) -> Self:
        if self.swap_to != "file" and not self.swap:
            raise Misplaced(f"{self.swap_to} needs a size: give the pool 'swap' too", "swap_to")
        return self

    @model_validator(mode="after")
    def _has_a_cap_to_share(self) -> Self:
        if self.disk_sharing != "none" and not (self.disk or self.iops):
            raise Misplaced("there is no cap to share: give the pool 'disk' or 'iops'", "disk_sharing")
        if self.disk_reads and not self.disk:
            raise Misplaced("it replaces 'disk' for reads, so give the pool 'disk' too", "disk_reads")
        return self


class RealEntry(Model):
    """How many times larger the node is that the schedule models, and how many times longer its time."""

    memory: Number = 1.0
    time: Number = 1.0


class ScheduleFile(Model):
    about: Text = ""
    objective: Objective = "throughput"
    typical: Duration | None = None  # how long jobs take, where the phases give only their deadline
    sample_period: WholeSeconds | None = None
    real: RealEntry | None = None
    pool: PoolEntry
    cache: CacheEntry | None = None
    groups: dict[Name, GroupEntry] = {}
    tenants: dict[Name, TenantEntry] = Field(min_length=1)
    phases: list[PhaseEntry] = Field(min_length=1)

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        if len(self.tenants) * len(self.phases) > MAX_LOADS:
            counts = f"{len(self.tenants):,} tenants in {len(self.phases):,} phases"
            raise Misplaced(f"{counts} are beyond the limit of {MAX_LOADS:,} loads", "phases")
        if sum(phase.duration for phase in self.phases) > MAX_DAYS * 86400:
            raise Misplaced(f"the phases last beyond the limit of {MAX_DAYS} days", "phases")
        return self

    @model_validator(mode="after")
    def _pool_is_largest_at_first(self) -> Self:
        for index, phase in enumerate(self.phases):
            if phase.pool and (
                phase.pool > self.pool.memory or (not index and phase.pool < self.pool.memory)
            ):
                message = "the pool starts at pool.memory, and a later phase can make it that or less"
                raise Misplaced(message, "phases", index, "pool")
        return self
