"""Resolves a schedule's file into a `Schedule`, or says where the file is wrong."""

import math
from dataclasses import replace

from memshift.node.spec import Load, Phase, Pool, Slo
from memshift.spec import cache, catalogue, jobs, shared_files
from memshift.spec.document import Document, unknown
from memshift.spec.loads import varying_loads
from memshift.spec.schedule import Schedule, Tenant
from memshift.spec.schedule_file import ScheduleFile
from memshift.spec.shares import Sizes, resolve_groups, resolve_sizes
from memshift.spec.template import Template, open_schedule
from memshift.spec.units import MIB, PAGE, format_size
from memshift.spec.workload import load_workload

MIN_SWAP = MIB
MAX_MACHINES = 16
# Page tables, slab and the kernel's batching need memory on top of what the tenants touch.
AMPLE_MARGIN = 1.25
USUAL_SAMPLES = 120


def load_schedule(reference: str) -> Schedule:
    return resolve_schedule(open_schedule(reference))


def resolve_schedule(template: Template) -> Schedule:
    document = template.document
    file = document.as_model(ScheduleFile)
    jobs.check(document, file)
    groups = resolve_groups(document, file)
    sizes = resolve_sizes(document, file, groups)
    tenants = [_tenant(document, file, name, sizes[name]) for name in file.tenants]
    _check_workload_names(document, tenants)
    _check_machines(document, tenants)
    phases = cache.with_cache(document, file, _phases(document, file))
    _check_loads(document, tenants, phases)
    if file.objective == "slo" and not any(tenant.slo and tenant.slo.latency for tenant in tenants):
        raise document.error(("objective",), "the objective 'slo' needs a tenant with slo: {latency: ...}")
    pool, source = _pool(document, file, tenants), (document.path, document.content)
    pools = _pools(pool, bool(file.pool.ample), tenants)
    pool = replace(pool, ample=sum(part.ample for part in pools.values()) or pool.ample)
    parts = (pool, tenants, phases, file.objective)
    return Schedule(
        template.name,
        file.about,
        *parts,
        *source,
        file.typical,
        pools,
        _sample_period(file, phases),
        template.profile,
        real=file.real,
        parameters=template.parameters,
        groups=groups,
    )


def _sample_period(file: ScheduleFile, phases: list[Phase]) -> int:
    """Choose the period. It is 1 s for jobs, which may end early, and for a host cache's own clock."""
    if phases[0].cache or any(tenant.job for tenant in file.tenants.values()):
        return file.sample_period or 1
    return file.sample_period or math.ceil(phases[-1].end / USUAL_SAMPLES)


def _tenant(document: Document, file: ScheduleFile, name: str, sizes: Sizes) -> Tenant:
    entry, at = file.tenants[name], ("tenants", name)
    with document.at(*at, "workload"):
        workload = load_workload(entry.workload, beside=document.path.parent)
    data = shared_files.data_size(document, file, name)
    if entry.files_of and workload.definition.server:
        raise document.error((*at, "files_of"), f"{workload.name} is a server, and needs files of its own")
    if entry.own_code and workload.definition.load.held and workload.definition.load.inside:
        message = f"{workload.name} starts its program outside the pool, where its code would be charged"
        raise document.error((*at, "own_code"), message)
    if data < (minimum := workload.definition.least_data):
        written = document.content["tenants"][name].get("data") or format_size(data)
        message = f"{workload.name} needs at least {format_size(minimum)} of data, not {written!r}"
        raise document.error((*at, "data"), message)
    params = workload.defaults
    for key, value in entry.params.items():
        with document.at(*at, "params", key):
            params[key] = workload.parameter(key, value)
    for rule in workload.definition.requires:
        if not workload.evaluate(rule, data=data, **params):
            raise document.error((*at, "params"), f"{workload.name} needs {rule}")
    own_data = catalogue.located(entry.input, document.path.parent) if entry.input else None
    if own_data and not workload.definition.takes_input:
        raise document.error((*at, "input"), f"{workload.name} makes its own data, and takes no input")
    if own_data and not own_data.exists():
        raise document.error((*at, "input"), f"there is no file or folder {entry.input!r}")
    slo = Slo(**entry.slo.model_dump()) if entry.slo else None
    slot = f"t{list(file.tenants).index(name)}"
    tenant = Tenant(name, slot, workload, data, sizes.share, entry.weight, slo, params, own_data)
    tenant = replace(tenant, machine=entry.machine or "", slack=entry.slack)
    tenant = replace(tenant, limit=sizes.limit, swap_limit=sizes.swap_limit, group=entry.group)
    tenant = replace(tenant, spare=0 if sizes.share else sizes.part, data_on=entry.data_on)
    tenant = replace(tenant, files_of=entry.files_of, own_code=entry.own_code)
    tenant = replace(tenant, restart_after=entry.restart_after)
    reported = list(map(tenant.render, workload.definition.load.latencies))
    if slo and slo.latency and slo.statistic not in reported:
        instead = ", ".join(reported) or "none"
        message = f"{workload.name} has no {slo.statistic!r} for each second; it has: {instead}"
        raise document.error((*at, "slo", "statistic"), message)
    if not entry.job:
        return tenant
    job = jobs.resolve(document, name, entry.job, workload, tenant.values, file.pool.memory)
    if problem := _cannot_take(tenant, Load("active", job.rate)):
        raise document.error((*at, "job", "rate"), f"{workload.name} {problem}")
    return replace(tenant, workload=jobs.suspendable(workload), job=job)


def _check_workload_names(document: Document, tenants: list[Tenant]) -> None:
    files = {tenant.workload.name: tenant.workload.file.resolve() for tenant in tenants}
    for tenant in tenants:
        if files[tenant.workload.name] != tenant.workload.file.resolve():
            message = f"two different workloads are named {tenant.workload.name!r}: rename one folder"
            raise document.error(("tenants", tenant.name, "workload"), message)


def _check_machines(document: Document, tenants: list[Tenant]) -> None:
    machines = {tenant.machine for tenant in tenants}
    if len(machines) == 1:
        return
    for tenant in tenants:
        if not tenant.machine:
            message = f"other tenants name their machine, so {tenant.name!r} must too"
            raise document.error(("tenants", tenant.name), message)
        if tenant.job:
            message = "a queue of jobs runs on one machine, and this schedule has several"
            raise document.error(("tenants", tenant.name, "job"), message)
    if len(machines) > MAX_MACHINES:
        message = f"the tenants name {len(machines)} machines, and a trial has at most {MAX_MACHINES}"
        raise document.error(("tenants",), message)


def _phases(document: Document, file: ScheduleFile) -> list[Phase]:
    phases: dict[str, Phase] = {}
    varying = varying_loads(document, file)
    start = 0
    for index, entry in enumerate(file.phases):
        for tenant in entry.load:
            if tenant not in file.tenants:
                raise document.error(
                    ("phases", index, "load", tenant), unknown("tenant", tenant, file.tenants)
                )
        name = entry.name or str(index + 1)
        if name in phases:
            raise document.error(("phases", index, "name"), f"two phases are named {name!r}")
        load = {who: entry.load[who].resolve() if who in entry.load else Load("idle") for who in file.tenants}
        load |= {who: varying[index, who] for who, own in entry.load.items() if own.varies}
        end = start + entry.duration
        load |= {who: jobs.load(tenant.job, end) for who, tenant in file.tenants.items() if tenant.job}
        phases[name] = Phase(name, start, entry.duration, entry.scored, load, entry.pool)
        if entry.restart:
            _check_restarts(document, file, index, load)
            phases[name] = replace(phases[name], restart=entry.restart)
        start = end
    if not any(load.state == "active" for p in phases.values() if p.scored for load in p.load.values()):
        raise document.error(("phases",), "there is nothing to score: no scored phase loads a tenant")
    return list(phases.values())


def _check_restarts(document: Document, file: ScheduleFile, index: int, loads: dict[str, Load]) -> None:
    names, at = file.phases[index].restart, ("phases", index, "restart")
    for name in names:
        if name not in file.tenants:
            raise document.error(at, unknown("tenant", name, file.tenants))
        if names.count(name) > 1:
            raise document.error(at, f"{name!r} is listed twice")
        if file.tenants[name].job:
            raise document.error(at, f"{name!r} is a job, which runs once and cannot restart")
        if loads[name].state == "stopped":
            raise document.error(at, f"{name!r} is stopped in this phase, so it cannot restart")


def _check_loads(document: Document, tenants: list[Tenant], phases: list[Phase]) -> None:
    for index, phase in enumerate(phases):
        for tenant in tenants:
            if problem := _cannot_take(tenant, phase.load[tenant.name]):
                raise document.error(
                    ("phases", index, "load", tenant.name), f"{tenant.workload.name} {problem}"
                )


def _cannot_take(tenant: Tenant, load: Load) -> str | None:
    """Return why the tool cannot offer this load. Its shortfall would otherwise count against the policy."""
    tool = tenant.workload.definition.load
    if load.working_set != 1 and not tool.uses("working_set"):
        return "takes no working set"
    if load.closed_loop and not tool.uses("closed_loop"):
        return "cannot run a closed loop: use toucher, or write max"
    if load.curve and not (tool.line and tool.uses("varies")):
        return (
            "cannot follow a load that varies, since its tool keeps one rate for a whole run: "
            "use toucher or redis, or write a phase for each rate"
        )
    if not load.rate or load.curve:
        return None
    if not tool.uses("rate"):
        return f"cannot be paced: write max, not '{load.rate:g}/s'"
    if tool.whole_rates and not load.rate.is_integer():
        return f"takes whole rates only, not '{load.rate:g}/s'"
    step = tool.rate_step and tenant.workload.evaluate(tool.rate_step, **tenant.values)
    if step and load.rate % step:
        return f"takes rates that are multiples of {step}, not '{load.rate:g}/s'"
    return None


def _pool(document: Document, file: ScheduleFile, tenants: list[Tenant]) -> Pool:
    pool, written = file.pool, document.content["pool"]
    if 0 < pool.swap < MIN_SWAP:
        raise document.error(("pool", "swap"), f"swap is 0 or at least 1MiB, not {written['swap']!r}")
    if pool.ample and pool.ample < pool.memory:
        raise document.error(("pool", "ample"), f"ample {written['ample']!r} is less than the pool's memory")
    ample = pool.ample or max(pool.memory, _ample(tenants))
    instruction = int(pool.instruction.removesuffix("ns"))
    disk = (pool.disk_sharing, pool.disk_reads, pool.device.resolve() if pool.device else None)
    resolved = Pool(pool.memory, ample, pool.swap, pool.disk, pool.iops, pool.pressure, *disk, instruction)
    swap_to = None if pool.swap_to == "file" else pool.swap_to
    return replace(resolved, swap_to=swap_to, disk_checkpoints=pool.disk_checkpoints)


def _ample(tenants: list[Tenant]) -> int:
    needs = sum(each.own_data + each.memory("overhead") + each.memory("transient") for each in tenants)
    return round(needs * AMPLE_MARGIN / MIB + 16) * MIB


def _pools(whole: Pool, ample_is_given: bool, tenants: list[Tenant]) -> dict[str, Pool]:
    """Split the pool among machines by their tenants' shares, and a given `ample` by their needs."""
    names = dict.fromkeys(tenant.machine for tenant in tenants if tenant.machine)
    own = {name: [tenant for tenant in tenants if tenant.machine == name] for name in names}
    shares, needs = sum(tenant.part for tenant in tenants), sum(map(_ample, own.values()))
    pools = {}
    for name, its in own.items():
        memory = whole.memory * sum(tenant.part for tenant in its) // shares // PAGE * PAGE
        ample = whole.ample * _ample(its) // needs if ample_is_given else _ample(its)
        pools[name] = replace(whole, memory=memory, ample=max(memory, ample))
    return pools
