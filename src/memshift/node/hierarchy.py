"""The cgroups of a trial.

memshift-harness/   protected from reclaim
    agent/          the sampler, and the pages of shared programs
    policy/         the policy's process
    clients/        load generators that are not tenants
    checkpoints/    CRIU, where a policy suspends jobs
memshift-pool/      the contested memory
    g0/ g1/ ...     one for each group, with its groups and tenants inside
    t0/ t1/ ...     one for each tenant
        container/  made anew at each start, for a tenant that restarts or is in a group

A tenant's own cgroup lasts the whole trial, and holds its knobs. Its counters include those of the
containers that have ended, so they never run backwards, and what the dead hold is still the tenant's.
"""

import json
import os
import threading
import time
from dataclasses import replace

from memshift.node import cleanup, host
from memshift.node.cgroups import UNIFIED, Cgroup, Counters, Statistics, keyed
from memshift.node.cgroups_v1 import LegacyCgroup
from memshift.node.outcomes import Crashed, Failed, Unsupported
from memshift.node.record import Record
from memshift.node.spec import Machine, Pool

# The target's CPUs for `agent`, `clients` and each tenant's slot. They differ by node, so no spec holds them.
CORES_VARIABLE = "MEMSHIFT_CORES"
# The NUMA node for each tenant's slot, where the target binds their memory.
MEMORY_VARIABLE = "MEMSHIFT_MEMORY_NODES"


class Hierarchy:
    def __init__(
        self, machine: Machine, restarted: set[str], shared_memory: bool, legacy_memory: bool
    ) -> None:
        self.root = LegacyCgroup.mount() if legacy_memory else Cgroup(UNIFIED)
        self.root.delegate("io", "memory")
        self.harness = self.root.child("memshift-harness")
        self.pool = self.root.child("memshift-pool")
        self.harness.delegate("memory")
        self.pool.delegate("io", *([] if shared_memory else ["memory"]))

        self.agent, self.policy, self.clients = map(self.harness.child, ("agent", "policy", "clients"))
        for group in (self.harness, self.agent, self.policy, self.clients):
            group.shield()
        self.machine = machine
        self.groups: dict[str, Cgroup] = {}
        for each in machine.groups:
            self.groups[each.name] = self._inside(each.parent).child(each.slot)
            self.groups[each.name].delegate("io", "memory")
        self.tenants = {each.name: self._inside(each.group).child(each.slot) for each in machine.tenants}
        self.containers: dict[str, Cgroup] = {}
        for tenant in machine.tenants:
            if tenant.name in restarted or (tenant.group and not tenant.job):
                self.tenants[tenant.name].delegate("memory")
                self.containers[tenant.name] = self.tenants[tenant.name].child("container")
        self.shared_memory = shared_memory
        self._recursive = False
        self._renewing = threading.Lock()
        if cores := json.loads(os.environ.get(CORES_VARIABLE, "{}")):
            for parent in (self.root, self.harness, self.pool, *self.groups.values()):
                parent.delegate("cpuset")
            for leaf in (self.agent, self.policy, self.clients, *self.tenants.values()):
                leaf.confine(cores.get(leaf.path.name, cores["agent"]))
        if memory_nodes := json.loads(os.environ.get(MEMORY_VARIABLE, "{}")):
            for leaf in self.tenants.values():
                leaf.set("cpuset.mems", memory_nodes[leaf.path.name])

    def _inside(self, group: str | None) -> Cgroup:
        return self.pool if group is None else self.groups[group]

    @property
    def nested(self) -> bool:
        return bool(self.groups or self.containers)

    def home(self, tenant: str) -> Cgroup:
        """Return the cgroup that the tenant's processes run in."""
        return self.containers.get(tenant, self.tenants[tenant])

    def pass_protection_down(self, recursively: bool) -> None:
        """Let a tenant's protection reach its container, by `memory_recursiveprot` or by claiming it all."""
        self._recursive = recursively
        if recursively and self.nested:
            host.protect_recursively()
        for container in self.containers.values():
            self._claim_protection(container)

    def _claim_protection(self, container: Cgroup) -> None:
        if not self._recursive:
            container.set("memory.low", "max")  # It gets no more than its parent has.

    def renew(self, tenant: str) -> None:
        """Replace the cgroup of a container that has ended. The old one is dying while it holds a page."""
        container, deadline = self.containers[tenant], time.monotonic() + cleanup.EXIT_DEADLINE
        cleanup.end_processes(container)
        # A process leaves cgroup.procs a moment before it has given back its memory.
        while keyed(container.read("cgroup.events"))["populated"]:
            if time.monotonic() > deadline:
                raise Failed(f"a process of tenant {tenant!r} outlived its container")
            time.sleep(0.001)
        with self._renewing:
            container.remove()
            self._claim_protection(self.tenants[tenant].child(container.path.name))

    def counters(self, tenant: str, device: str, statistics: Statistics | None = None) -> Counters:
        own = self.tenants[tenant]
        counters = own.counters(device, statistics)
        if container := self.containers.get(tenant):
            with self._renewing:
                dying = keyed(own.read("cgroup.stat"))["nr_dying_descendants"]
                # The kernel has no count of it, and the two readings are a moment apart.
                held = max(0, own.usage() - container.usage()) if dying else 0
            counters |= {"dying_cgroups": dying, "dying_bytes": held}
        return counters

    def _limits(self) -> list[tuple[Cgroup, str, int, str | None, str | None]]:
        """Return each limit that the schedule gives: its cgroup, knob and size, and its tenant or group."""
        tenants, groups = self.machine.tenants, self.machine.groups
        limits = [
            *((self.groups[each.name], "memory.max", each.limit, None, each.name) for each in groups),
            *((self.tenants[each.name], "memory.max", each.limit, each.name, None) for each in tenants),
            *((self.tenants[t.name], "memory.swap.max", t.swap_limit, t.name, None) for t in tenants),
        ]
        return [
            (at, knob, size, tenant, group) for at, knob, size, tenant, group in limits if size is not None
        ]

    def set_limits(self, record: Record) -> None:
        for cgroup, knob, size, tenant, group in self._limits():
            record.knob(tenant, knob, cgroup.set(knob, size), group, of_schedule=True)

    def check_limits(self) -> None:
        """Raise if a policy has written past a limit, which would give it memory that no other has."""
        for cgroup, knob, size, tenant, group in self._limits():
            if (found := cgroup.read(knob)) == "max" or int(found) > size:
                raise Crashed(
                    f"the policy raised {knob} of {tenant or group!r} to {found}, above its limit of {size}"
                )

    def oom_kills(self, tenant: str) -> int:
        return (self.pool if self.shared_memory else self.tenants[tenant]).oom_kills()

    def checkpoints(self) -> Cgroup:
        return self.harness.child("checkpoints")

    def cap_checkpoints(self, pool: Pool, device: str) -> None:
        """Put all checkpoint images under one cap. They are read in sequence, as fast as they are written."""
        self.harness.delegate("io")
        speed = pool.disk_checkpoints or pool.disk
        cap(self.checkpoints(), replace(pool, disk=speed, disk_reads=None), device)

    def cap_disk(self, pool: Pool, device: str) -> dict[str, str]:
        """Give each tenant the disk's speed, which sets the price of a miss. Returns what was read back."""
        if pool.disk_sharing == "queue":
            for parent in (*reversed(self.groups.values()), self.pool):
                parent.write("cgroup.subtree_control", "-io")
        capped = self.tenants if pool.disk_sharing == "none" else {"pool": self.pool}
        return {name: found for name, group in capped.items() if (found := cap(group, pool, device))}


def cap(group: Cgroup, pool: Pool, device: str) -> str | None:
    caps = {"rbps": pool.disk_reads or pool.disk, "wbps": pool.disk, "riops": pool.iops, "wiops": pool.iops}
    wanted = [f"{key}={cap}" for key, cap in caps.items() if cap]
    if not wanted:
        return None
    group.write("io.max", " ".join([device, *wanted]))
    found = group.read("io.max")
    if not set(wanted) <= set(found.split()):
        raise Unsupported(f"the kernel ignores io.max: wrote {wanted}, read back {found!r}")
    return found
