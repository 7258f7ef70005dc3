"""Where tenants run, and whose memory they use, on a server with several sockets."""

import json
from collections import Counter
from types import SimpleNamespace

import pytest
import yaml

from memshift.node import hierarchy
from memshift.node.cgroups import Cgroup
from memshift.node.helper import survey
from memshift.node.helper.numa import local_memory
from memshift.spec import catalogue
from memshift.spec.policy import load_policy
from memshift.spec.resolving import load_schedule
from memshift.spec.trial import trial_spec
from memshift.targets.lab.cores import share_cores
from memshift.targets.lab.stage import LabStage

GIB = 1 << 30
SLOTS = ["t0", "t1", "t2"]


@pytest.fixture
def sockets(server, monkeypatch):
    """Lay out 32 cores with two threads each, dealt to the sockets in turn, as Dell's firmware does."""
    monkeypatch.setattr(survey, "CPUS", server.root / "sys/devices/system/cpu")

    def lay_out(sockets=2, nodes=2, gib=96):
        for cpu in range(64):
            topology = f"sys/devices/system/cpu/cpu{cpu}/topology"
            server.put(f"{topology}/physical_package_id", str(cpu % sockets))
            server.put(f"{topology}/thread_siblings_list", f"{cpu % 32},{cpu % 32 + 32}")
            server.put(f"sys/devices/system/node/node{cpu % nodes}/cpu{cpu}")
        for node in range(nodes):
            server.put(
                f"sys/devices/system/node/node{node}/meminfo", f"Node {node} MemTotal:  {gib << 20} kB"
            )
        return survey.domains()

    return lay_out


@pytest.mark.parametrize("clients", [False, True])
@pytest.mark.parametrize(("count", "nodes"), [(2, 2), (2, 1), (1, 4), (2, 4)])
def test_no_tenant_spans_sockets_or_numa_nodes(sockets, count, nodes, clients):
    shares = share_cores(sockets(count, nodes), SLOTS, clients, 1)
    assert all(len({cpu % max(count, nodes) for cpu in shares[slot]}) == 1 for slot in SLOTS)
    assert len({len(shares[slot]) for slot in SLOTS}) == 1
    cpus = [cpu for user in ["agent", *SLOTS, *(["clients"] if clients else [])] for cpu in shares[user]]
    assert len(set(cpus)) == len(cpus)


def test_tenants_get_as_many_cores_as_the_sockets_allow(sockets):
    assert len(share_cores(sockets(), SLOTS, False, 1)["t0"]) == 2 * 8


def test_a_hypervisor_s_socket_for_each_core_is_no_boundary(sockets):
    assert len(share_cores(sockets(32, nodes=1), SLOTS, False, 1)["t0"]) == 2 * 10


def test_each_tenant_has_each_place_equally_often(sockets):
    domains = sockets()
    repeats = [share_cores(domains, SLOTS, False, repeat) for repeat in range(1, 7)]
    places = [Counter(tuple(shares[slot]) for shares in repeats) for slot in SLOTS]
    assert places[0] == places[1] == places[2] and list(places[0].values()) == [2, 2, 2]


def test_memory_is_bound_for_all_tenants_or_for_none(sockets, server):
    sockets()
    cores = {"agent": [0], "clients": [4, 5], "t0": [2, 34], "t1": [1, 3]}
    assert local_memory(cores, GIB) == {"t0": 0, "t1": 1}
    assert local_memory(cores, None) == {}
    assert local_memory(cores, 49 * GIB) == local_memory(cores | {"t1": [1, 4]}, GIB) == {}
    server.put("sys/devices/system/node/node1/meminfo", "Node 1 MemTotal:  0 kB")
    assert local_memory(cores, GIB) == {}


def test_one_numa_node_needs_no_binding(sockets):
    sockets(nodes=1)
    assert local_memory({"t0": [2]}, GIB) == {}


def order_for(schedule, repeat, domains):
    stage, loaded = object.__new__(LabStage), load_schedule(schedule)
    stage.software = SimpleNamespace(root=SimpleNamespace(name="image"), data={}, bundles=[])
    stage.kernel, stage.send = SimpleNamespace(settings={}), lambda _, __, ___, order, ____: order
    spec = trial_spec(loaded, load_policy("stock"), None, 1)
    node = SimpleNamespace(survey={"domains": domains}, deliver=lambda _: None)
    return stage.start(node, SimpleNamespace(id="a", schedule=loaded, repeat=repeat), spec), spec


def under_machine_pressure(schedule):
    return schedule | {"pool": schedule["pool"] | {"pressure": "machine"}}


def test_the_repeat_decides_the_places_and_a_ballast_rules_out_binding(sockets, write):
    domains = sockets()
    (first, spec), (second, _) = (order_for("wake-up", repeat, domains) for repeat in (1, 2))
    assert first["cores"]["t1"] == second["cores"]["t0"]
    assert first["local_bytes"] > spec.machines[0].pool.ample
    text = (catalogue.ROOT / "schedules/wake-up.yml").read_text()
    whole = write("whole.yml", json.dumps(under_machine_pressure(yaml.safe_load(text))))
    assert order_for(str(whole), 1, domains)[0]["local_bytes"] is None


@pytest.mark.parametrize(("nodes", "bound", "warned"), [(2, {}, True), (2, {"t0": 0}, False), (1, {}, False)])
def test_memory_that_may_be_remote_is_a_caution(nodes, bound, warned):
    stage = object.__new__(LabStage)
    stage.hardware = {"hardware": {"numa_nodes": nodes}}
    spec = trial_spec(load_schedule("wake-up"), load_policy("stock"), None, 1)
    measured = {"disk_read_bytes_per_s": 1e12, "busy_cpus_at_rest": 0}
    cautions = stage.warnings(spec, {"measured": measured, "cores": {}, "memory_nodes": bound})
    assert any("NUMA" in caution for caution in cautions) == warned


def test_the_agent_binds_each_tenant_and_nothing_else(tmp_path, monkeypatch):
    (machine,) = trial_spec(load_schedule("wake-up"), load_policy("stock"), None, 1).machines
    monkeypatch.setattr(hierarchy, "UNIFIED", tmp_path)
    monkeypatch.setattr(Cgroup, "write", lambda group, name, value: group.file(name).write_text(str(value)))
    for method in ("delegate", "confine"):
        monkeypatch.setattr(Cgroup, method, lambda *_: None)
    bound = {"t0": 0, "t1": 1, "t2": 1}
    monkeypatch.setenv(hierarchy.CORES_VARIABLE, json.dumps({"agent": [0]}))
    monkeypatch.setenv(hierarchy.MEMORY_VARIABLE, json.dumps(bound))
    hierarchy.Hierarchy(machine, set(), shared_memory=False, legacy_memory=False)
    assert {file.parent.name: int(file.read_text()) for file in tmp_path.rglob("cpuset.mems")} == bound
