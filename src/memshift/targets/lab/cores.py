"""Shares a node's cores between the agent, the load generators and the tenants."""

from itertools import chain

from memshift.node.spec import Machine


def deals_own_cores(machine: Machine) -> bool:
    """Say whether instruments/cpu assigns the CPUs itself, in which case it must be given all of them."""
    return any(
        part.name == "cpu" and (part.params.get("cores") or part.params.get("policy_cores"))
        for part in machine.policy
    )


def cores_for(machine: Machine, cores: list[list[int]]) -> dict[str, list[int]]:
    if deals_own_cores(machine):
        return {}
    outside = not all(tenant.program.inside for tenant in machine.tenants)
    return share_cores(cores, [tenant.slot for tenant in machine.tenants], outside)


def share_cores(cores: list[list[int]], slots: list[str], clients: bool) -> dict[str, list[int]]:
    """Return the CPUs for `agent`, `clients` and each tenant's slot, or nothing on a single core.

    `cores` lists each physical core's CPUs, and a core is never split. `clients` says whether some load
    generator runs outside its tenant.
    """
    if len(cores) < 2:
        return {}
    agent, rest = cores[:1], cores[1:]
    outside = rest[: len(rest) // 3] if clients else []
    rest = rest[len(outside) :]
    each = len(rest) // len(slots)
    shares = {"agent": agent, "clients": outside or agent}
    shares |= {slot: rest[index * each : (index + 1) * each] or rest for index, slot in enumerate(slots)}
    return {name: sorted(chain(*share)) for name, share in shares.items()}
