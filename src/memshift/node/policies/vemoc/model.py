"""What VEMoC's rule reads and remembers. Sizes are pages, and each comment gives the thesis's name."""

from dataclasses import dataclass
from typing import Literal

Trend = Literal["rising", "stable", "falling"]


@dataclass(frozen=True)
class Constants:
    """The thesis's constants, scaled for this run."""

    period: float  # SchedInt
    max_usable: float  # MaxMU
    usable_until: float  # HMUT
    scarce: float  # the HAM under which MUE falls
    usable_slope: float
    write_rate: float  # MemWrRt
    swap_in_rate: float  # SwapInRt
    swap_out_rate: float  # SwapOutRt
    rate_noise: float  # PgVar
    rate_step: float  # the shift by 6 bits
    max_faults: float  # MTMPF
    probe: float  # MemTest
    rest_cycles: int  # RepoInt
    min_theft: float  # MinRepoThd
    quick_suspension: float  # SuspThd


@dataclass(frozen=True)
class Paging:
    """A container's paging over the last cycle. Rates are pages a second."""

    page_in: float = 0.0  # PgIn
    recent_page_in: float = 0.0  # PIS, over the last half
    page_out: float = 0.0  # PgOut
    swap_change: float = 0.0  # SU
    major_faults: int = 0  # MPF
    age: float = 0.0  # MDLat


@dataclass(frozen=True)
class Container:
    name: str
    state: str  # a job's state, or `paused`
    least: int  # MinMemLim
    most: int  # MaxMemLim
    usage: int = 0  # CMU
    limit: int = 0  # CML
    inactive: int = 0
    paging: Paging | None = None  # None until it has been sampled twice
    arrived: float = 0.0
    run_time: float = 0.0
    is_job: bool = True  # a service is never paused or suspended


@dataclass(frozen=True)
class Host:
    t: float
    memory: int
    latency: float  # SchedLat
    containers: list[Container]


@dataclass
class History:
    trend: Trend | None = None  # MCT
    since: float = 0.0  # ST
    need: int = 0  # ΔL, which a paused or suspended container keeps
    gave: bool = False  # MemRepo
    took_back: bool = False  # RepoSI
    blocked: bool = False  # BlockRepo
    floor: int = 0  # RepoMLim, where it is above the minimum
    usage_when_probed: int = 0  # CMURepo
    last_gave: float = 0.0  # LastRepo
    probed: bool = False  # UpdateLRU
