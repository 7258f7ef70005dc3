"""Checks any definition, and says in a few lines how it is read."""

from pathlib import Path

from memshift.node.spec import Cache, Load
from memshift.spec.catalogue import WORKLOAD_FILE
from memshift.spec.device import describe
from memshift.spec.document import Document
from memshift.spec.kernel import load_kernel
from memshift.spec.loads import described, in_words
from memshift.spec.policy import USER_MECHANISMS, load_policy
from memshift.spec.resolving import load_schedule
from memshift.spec.schedule import Schedule
from memshift.spec.sizing import size_warnings
from memshift.spec.trial import check_commands
from memshift.spec.units import format_size
from memshift.spec.workload import load_workload


def keys_of(path: Path) -> set[str]:
    content = Document(path).content if path.is_file() and path.suffix != ".py" else {}
    return set(content) if isinstance(content, dict) else set()


def summarise(reference: str) -> str:
    """Check and describe a definition. A file's keys tell its kind, which is a schedule by default."""
    path = Path(reference)
    if path.suffix == ".py":
        return _policy(path)
    keys = keys_of(path)
    if path.name == WORKLOAD_FILE or (path / WORKLOAD_FILE).is_file():
        return f"Valid workload, with the parameters {load_workload(str(path.absolute())).defaults}."
    if keys & {"mechanism", *USER_MECHANISMS}:
        return _policy(path)
    if "source" in keys or "extends" in keys:
        return f"Valid kernel: {load_kernel(str(path.absolute())).describe()}."
    schedule = load_schedule(reference)
    check_commands(schedule)
    return "\n".join(_schedule(schedule))


def _policy(path: Path) -> str:
    (mechanism,) = load_policy(str(path.absolute())).mechanisms
    if mechanism.name not in USER_MECHANISMS:
        return f"Valid policy: {mechanism.name}, with the parameters {mechanism.params}."
    writes, params = ", ".join(mechanism.params["writes"]) or "no cgroup file", mechanism.params["params"]
    return f"Valid policy: a {mechanism.name} that writes {writes}, with the parameters {params}."


def _schedule(schedule: Schedule) -> list[str]:
    pool = schedule.pool
    caps = [f"{format_size(pool.disk)}/s"] if pool.disk else []
    caps += [f"{pool.iops} IOPS"] if pool.iops else []
    caps += [f"reads at {format_size(pool.disk_reads)}/s"] if pool.disk_reads else []
    caps += [f"checkpoints at {format_size(pool.disk_checkpoints)}/s"] if pool.disk_checkpoints else []
    source = "a parent's limit" if pool.pressure == "limit" else "the whole machine"
    swap = format_size(pool.swap) + (f" in {pool.swap_to}" if pool.swap_to else "")
    lines = [
        f"Valid schedule of {schedule.duration} s.",
        f"pool: {format_size(pool.memory)} with pressure from {source}, swap {swap}, "
        f"disk {' and '.join(caps) or 'uncapped'}, ample {format_size(pool.ample)}",
        f"device in a guest: {describe(pool.device)}",
        f"counters: every {schedule.sample_period} s, and at each boundary",
    ]
    if real := schedule.real:
        size, time = format_size(pool.memory * real.memory), f"{real.time:g} times as long"
        lines.append(f"real node: {real.memory:g} times as large, so its pool is {size}; its time is {time}")
    for name, part in schedule.machines.items() if schedule.pools else ():
        tenants = ", ".join(tenant.name for tenant in part.tenants)
        lines.append(f"machine {name}: {format_size(part.pool.memory)} of the pool, for {tenants}")
    for group in schedule.groups:
        sizes = _given({"request": group.request, "memory limit": group.limit})
        lines.append(f"group {group.name}: in {group.parent or 'the pool'}{sizes}")
    for tenant in schedule.tenants:
        sizes = f"data {format_size(tenant.data)}, share {format_size(tenant.share)}"
        if not tenant.share:
            sizes += f" ({format_size(tenant.part)} under partition)"
        sizes += _given({"memory limit": tenant.limit, "swap limit": tenant.swap_limit})
        if tenant.data_on == "tmpfs":
            sizes += ", with its data in a tmpfs"
        if tenant.group:
            sizes += f", in {tenant.group}"
        if tenant.files_of:
            sizes += f", on the files of {tenant.files_of}"
        if tenant.restart_after:
            sizes += f", restarted after {', '.join(f'{delay:g}' for delay in tenant.restart_after)} s"
        if tenant.own_code:
            sizes += ", with its own code"
        if job := tenant.job:
            sizes += f"; a job of {format_size(job.least)} to {format_size(job.most)}"
            sizes += f" that arrives at {job.arrives:g} s and runs at {_load(Load('active', job.rate))}"
        lines.append(f"tenant {tenant.name}: {tenant.workload.name}, {sizes}")
    if limits := [tenant.limit for tenant in schedule.tenants if tenant.limit]:
        share = f"{sum(limits) / pool.memory:.0%} of the pool"
        lines.append(f"memory limits: {format_size(sum(limits))} in all, which is {share}; ample lifts them")
    jobs = {tenant.name for tenant in schedule.tenants if tenant.job}
    for phase in schedule.phases:
        loads = ", ".join(f"{name} {_load(load)}" for name, load in phase.load.items() if name not in jobs)
        loads = loads or "it ends early once all jobs have"
        if phase.restart:
            loads += f"; restarts {', '.join(phase.restart)}"
        lines.append(
            f"phase {phase.name}: {phase.duration} s{'' if phase.scored else ', not scored'}; {loads}"
        )
        lines += [_cache(phase.cache)] if phase.cache else []
    return lines + [f"Warning: {warning}" for warning in size_warnings(schedule)]


def _given(sizes: dict[str, int | None]) -> str:
    return "".join(f", {name} {format_size(size)}" for name, size in sizes.items() if size is not None)


def _cache(cache: Cache) -> str:
    named = [*cache.machines.items(), *cache.tenants.items()]
    weights = ", ".join(f"{name} {each.memory}/{each.ssd}" for name, each in named if name)
    sizes = f"{format_size(cache.memory)} of memory and {format_size(cache.ssd)} of SSD"
    return f"  host cache of {sizes}, for {format_size(cache.cost)} of the pool; weights: {weights}"


def _load(load: Load) -> str:
    if load.state != "active":
        return load.state
    pace = "max" if load.rate is None else f"{load.rate:g}/s"
    if load.curve:
        pace = in_words(described(load))
    if loop := load.closed_loop:
        pace = f"{loop.clients} clients that think for {loop.think * 1000:g} ms"
    return pace if load.working_set == 1 else f"{pace} on {load.working_set * 100:g}% of its data"
