"""Derives a host cache's counters for each tenant, as in Prashanth (2017), and the warnings about them."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

from memshift.derive import raw as raw_files
from memshift.node.host_cache.prices import PRICES
from memshift.node.spec import LEVELS, TrialSpec
from memshift.records import Row
from memshift.spec.units import PAGE

# Each column, and its keys in the store's counters for a container.
SIZES: dict[str, tuple[str, ...]] = {
    f"cache_{level}_{name}": (level, key)
    for level in LEVELS
    for name, key in (("bytes", "used"), ("share_bytes", "share"))
}
TRAFFIC = ("puts", "gets", "flushes", "evictions")
COUNTS = {
    **{f"cache_{level}_{key}": (level, key) for level in LEVELS for key in TRAFFIC},
    "cache_demotions": ("ssd", "moved_in"),
    "cache_promotions": ("memory", "moved_in"),
    "cache_misses": ("misses",),
}
COLUMNS = (*SIZES, *COUNTS)
SUMMARY = (*PRICES, "cache_imbalance", "host_load", "host_wait")


class CacheCounters:
    def __init__(self, spec: TrialSpec, raw: Path) -> None:
        self.used = spec.phases[0].cache is not None
        self.rows = {row["second"]: row for row in raw_files.rows(raw, "cache")}
        self.places = {
            tenant.name: (f"m{index}", tenant.slot)
            for index, machine in enumerate(spec.machines)
            for tenant in machine.tenants
        }

    def between(self, tenant: str, start: int, end: int) -> Row:
        """Return mean sizes, and counts of pages. A value is None where a sample is missing."""
        if not self.used:
            return {}
        row: Row = {}
        for column, keys in SIZES.items():
            readings = (self._reading(tenant, second, keys) for second in range(start + 1, end + 1))
            known = [pages for pages in readings if pages is not None]
            row[column] = round(fmean(known) * PAGE) if known else None
        for column, keys in COUNTS.items():
            before, after = self._reading(tenant, start, keys), self._reading(tenant, end, keys)
            row[column] = None if before is None or after is None else after - before
        return row

    def summary(self, samples: list[Row]) -> Row:
        """Return the largest error in the thesis's equation 5.1, over all tenants and levels."""
        errors = [
            error
            for tenant in self.places
            for level in LEVELS
            if (error := _imbalance([row for row in samples if row["tenant"] == tenant], level)) is not None
        ]
        return {"cache_imbalance": round(max(errors), 6)} if errors else {}

    def _reading(self, tenant: str, second: int, keys: tuple[str, ...]) -> int | None:
        if second not in self.rows:
            return None
        machine, slot = self.places[tenant]
        found = self.rows[second]["vms"][machine]["containers"].get(slot)
        if found is None:  # the store hears of a container with its first call
            return 0
        for key in keys:
            found = found[key]
        return int(found)


def inflow(row: Mapping[str, Any], level: str) -> Any:
    """Return the pages by which a level should have grown."""
    down = row["cache_demotions"] - row["cache_promotions"]
    gone = sum(row[f"cache_{level}_{key}"] for key in ("gets", "flushes", "evictions"))
    return row[f"cache_{level}_puts"] - gone + (down if level == "ssd" else -down)


def _imbalance(seconds: list[Row], level: str) -> float | None:
    size = f"cache_{level}_bytes"
    known = [(before, after) for before, after in pairwise(seconds) if after.get("cache_misses") is not None]
    most = max((after[size] for _, after in known), default=0)
    lost = sum(after[size] - before[size] - inflow(after, level) * PAGE for before, after in known)
    return abs(lost) / most if most else None


def warnings(record: Row) -> Iterator[str]:
    for fault in record.get("cache_faults", ()):
        yield f"its cache had a fault, and the guests went on with misses: {fault}."
    hits = [row.get(f"cache_{level}_gets") for row in record["phases"] for level in LEVELS]
    if set(hits) == {0}:
        yield "its cache served no page in a scored phase."
    names = {"memory_hit_us": "a memory hit", "ssd_hit_us": "an SSD hit", "disk_read_us": "a disk read"}
    for cheap, dear in pairwise(key for key in names if record.get(key)):
        if record[cheap] >= record[dear]:
            costs = [f"{names[key]} ({record[key]:.0f} µs)" for key in (cheap, dear)]
            yield f"{costs[0]} cost no less than {costs[1]}, so that level of its cache cannot help."
