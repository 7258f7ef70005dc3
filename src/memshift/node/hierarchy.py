"""The cgroups of a trial.

memshift-harness/   protected from reclaim
    agent/          the sampler, and the pages of shared programs
    policy/         the policy's process
    clients/        load generators that are not tenants
    checkpoints/    CRIU, where a policy suspends jobs
memshift-pool/      the contested memory
    t0/ t1/ ...     one for each tenant
"""

import json
import os
from dataclasses import replace

from memshift.node.cgroups import UNIFIED, Cgroup
from memshift.node.cgroups_v1 import LegacyCgroup
from memshift.node.outcomes import Unsupported
from memshift.node.spec import Pool, Tenant

# The target's CPUs for `agent`, `clients` and each tenant's slot. They differ by node, so no spec holds them.
CORES_VARIABLE = "MEMSHIFT_CORES"


class Hierarchy:
    def __init__(self, tenants: list[Tenant], shared_memory: bool, legacy_memory: bool) -> None:
        self.root = LegacyCgroup.mount() if legacy_memory else Cgroup(UNIFIED)
        self.root.delegate("io", "memory")
        self.harness = self.root.child("memshift-harness")
        self.pool = self.root.child("memshift-pool")
        self.harness.delegate("memory")
        self.pool.delegate("io", *([] if shared_memory else ["memory"]))

        self.agent, self.policy, self.clients = map(self.harness.child, ("agent", "policy", "clients"))
        for group in (self.harness, self.agent, self.policy, self.clients):
            group.shield()
        self.tenants = {tenant.name: self.pool.child(tenant.slot) for tenant in tenants}
        self.shared_memory = shared_memory
        if cores := json.loads(os.environ.get(CORES_VARIABLE, "{}")):
            for parent in (self.root, self.harness, self.pool):
                parent.delegate("cpuset")
            for leaf in (self.agent, self.policy, self.clients, *self.tenants.values()):
                leaf.confine(cores.get(leaf.path.name, cores["agent"]))

    def oom_kills(self, tenant: str) -> int:
        return (self.pool if self.shared_memory else self.tenants[tenant]).oom_kills()

    def checkpoints(self) -> Cgroup:
        return self.harness.child("checkpoints")

    def cap_checkpoints(self, pool: Pool, device: str) -> None:
        """Put all checkpoint images under one cap. They are read in sequence, as fast as they are written."""
        self.harness.delegate("io")
        cap(self.checkpoints(), replace(pool, disk_reads=None), device)

    def cap_disk(self, pool: Pool, device: str) -> dict[str, str]:
        """Give each tenant the disk's speed, which sets the price of a miss. Returns what was read back."""
        if pool.disk_sharing == "queue":
            self.pool.write("cgroup.subtree_control", "-io")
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
