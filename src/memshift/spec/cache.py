"""Resolves a schedule's host cache: its sizes and weights from each phase on."""

from dataclasses import replace

from memshift.node.spec import LEVELS, Cache, Phase, Weights
from memshift.spec.document import Document, Location, unknown
from memshift.spec.schedule_file import ScheduleFile, WeightsEntry
from memshift.spec.units import MIB, PAGE, format_size

MAX_WEIGHT = 10_000
MIN_LEVEL = MIB
# What each tenant must be left with in its machine.
MIN_GUEST_MEMORY = MIB

Table = dict[str, dict[str, float]]  # by level, and then by name


def default_entry(pool: int) -> dict[str, str]:
    """Return a cache in the proportions of Prashanth's Figures 5.8 and 5.2."""
    memory = max(MIN_LEVEL, pool // 4 // PAGE * PAGE)
    return {"memory": f"{memory}B", "ssd": f"{2 * memory}B"}


def with_cache(document: Document, file: ScheduleFile, phases: list[Phase]) -> list[Phase]:
    """Give the cache's settings to the first phase, and to each later one that changes them."""
    if file.cache is None:
        if changing := [index for index, phase in enumerate(file.phases) if phase.cache]:
            message = "a phase changes the cache, but the schedule has none: give it 'cache' at the top"
            raise document.error(("phases", changing[0], "cache"), message)
        return phases
    if file.phases[0].cache:
        raise document.error(("phases", 0, "cache"), "the first phase has the cache that is given at the top")
    sizes = dict.fromkeys(LEVELS, 0)
    machines = {level: {tenant.machine or "": 1.0 for tenant in file.tenants.values()} for level in LEVELS}
    tenants = {level: {name: tenant.weight for name, tenant in file.tenants.items()} for level in LEVELS}
    phases = list(phases)
    for index, entry in enumerate([file.cache, *(phase.cache for phase in file.phases[1:])]):
        if entry is None:
            continue
        at: Location = ("phases", index, "cache") if index else ("cache",)
        for level in LEVELS:
            if (size := getattr(entry, level)) is not None:
                with document.at(*at, level):
                    sizes[level] = whole_level(size)
        by_machine = _reweigh(document, (*at, "machines"), machines, entry.machines)
        by_tenant = _reweigh(document, (*at, "tenants"), tenants, entry.tenants)
        cache = Cache(sizes["memory"], sizes["ssd"], by_machine, by_tenant)
        phases[index] = replace(phases[index], cache=cache)
    with document.at("cache"):
        check_guest_memory(phases, file.pool.memory)
    return phases


def whole_level(size: int) -> int:
    if 0 < size < MIN_LEVEL:
        raise ValueError(f"a level of the cache is 0 or at least 1MiB, not {format_size(size)}")
    return size // PAGE * PAGE


def _reweigh(
    document: Document, at: Location, table: Table, changes: dict[str, WeightsEntry]
) -> dict[str, Weights]:
    """Apply the changes to `table`, and return its weights as the whole numbers that the store takes."""
    names = list(table["memory"])
    for name, entry in changes.items():
        if name not in names:
            kind = str(at[-1]).removesuffix("s")
            problem = unknown(kind, name, names) if any(names) else "no tenant names a machine"
            raise document.error((*at, name), problem)
        for level, weight in entry.model_dump(exclude_none=True).items():
            table[level][name] = weight
    with document.at(*(at if changes else at[:-1])):
        memory, ssd = (_whole(table[level]) for level in LEVELS)
    return {name: Weights(memory[name], ssd[name]) for name in names}


def _whole(weights: dict[str, float]) -> dict[str, int]:
    """Keep weights that the store takes. Scale others to its full range, which distorts them least."""
    exact = all(float(weight).is_integer() and weight <= MAX_WEIGHT for weight in weights.values())
    unit = 1 if exact else max(weights.values()) / MAX_WEIGHT
    if any(0 < weight < unit for weight in weights.values()):
        raise ValueError(f"weights above 0 can be at most {MAX_WEIGHT} times apart")
    return {name: round(weight / unit) for name, weight in weights.items()}


def left_to_guests(phases: list[Phase], pool: int) -> dict[str, int]:
    """Return the pool less the cache's memory, for the first phase and each that changes either."""
    sizes, cached = {}, 0
    for phase in phases:
        pool, cached = phase.pool or pool, phase.cache.cost if phase.cache else cached
        if not phase.start or phase.pool or phase.cache:
            sizes[phase.name] = pool - cached
    return sizes


def check_guest_memory(phases: list[Phase], pool: int) -> None:
    for name, left in left_to_guests(phases, pool).items():
        if left < MIN_GUEST_MEMORY * len(phases[0].load):
            raise ValueError(
                f"the cache is part of the pool, and in the phase {name!r} it leaves the tenants "
                f"{format_size(max(0, left))}: each needs 1MiB"
            )


def resized(phases: list[Phase], memory: int | None, ssd: int | None) -> list[Phase]:
    """Return the phases with a policy's own cache sizes in place of the schedule's."""
    given = {"memory": memory, "ssd": ssd}
    sizes = {level: whole_level(size) for level, size in given.items() if size is not None}
    caches = [phase.cache for phase in phases if phase.cache]
    for level in sizes:
        if len({getattr(cache, level) for cache in caches}) > 1:
            raise ValueError(
                f"the schedule changes the cache's {level} as it runs, so a policy cannot set it"
            )
    return [replace(phase, cache=phase.cache and replace(phase.cache, **sizes)) for phase in phases]  # type: ignore[arg-type]
