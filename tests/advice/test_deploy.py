"""The files to deploy, against the programs that read them and against the knobs that they stand for."""

import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from memshift.advice.candidates import POLICIES, Candidate
from memshift.advice.deploy import kernel, kubernetes, systemd
from memshift.advice.deploy.cgroups import Cgroup, Cgroups
from memshift.advice.layout import Layout, Node, pods_of
from memshift.node.policies.kubelet import Kubelet
from memshift.spec.kernel import Settings, load_kernel
from memshift.spec.policy import load_policy
from memshift.spec.resolving import load_schedule
from memshift.spec.units import MIB
from tests.advice.conftest import PODS

pytestmark = pytest.mark.usefixtures("node")
NEEDS = {"web": 100 * MIB, "day": 100 * MIB, "night": 50 * MIB}
NAMES = ["web-1", ".hidden", 'a "b" %n $X', "x@y/../z", "é" * 200, "é" * 201, "\\x2d", "-"]
KUBELETS = [name for name in POLICIES["kubernetes"] if "+" not in name]
# The fields of KubeletConfiguration v1beta1 that are used, with their types.
FIELDS = {
    **dict.fromkeys(("apiVersion", "kind", "memoryReservationPolicy"), str),
    **dict.fromkeys(("featureGates", "memorySwap", "evictionHard"), dict),
    **{"memoryThrottlingFactor": float, "failSwapOn": bool, "singleProcessOOMKill": bool},
}


def verify(files, folder):
    """Returns what `systemd-analyze verify` says. It only warns of a bad line, so any output is a fault."""
    units = []
    for name, text in files.items():
        (file := folder / name).parent.mkdir(parents=True)
        file.write_text(text)
        units.append(unit := file.parent.with_suffix(""))
        unit.write_text("[Service]\nExecStart=/bin/true\n" if unit.suffix == ".service" else "[Slice]\n")
    command = ["systemd-analyze", "verify", "--man=no", "--recursive-errors=no", "--", *units]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


def test_systemd_accepts_the_drop_ins_whatever_the_names(tmp_path):
    knobs = dict.fromkeys(systemd.PROPERTIES, 64 * MIB) | {"memory.high": 4096 * 9999, "memory.oom.group": 1}
    groups = [Cgroup(name, parent, knobs) for name, parent in zip(NAMES, [None, *NAMES], strict=False)]
    tenants = [Cgroup(name, name, knobs | {"memory.swap.max": 0}) for name in NAMES]
    files = systemd.drop_ins(Cgroups(MIB, {"memory.max": 1024 * MIB}, groups, tenants))
    assert len(files) == 1 + 2 * len(NAMES)
    assert verify(files, tmp_path / "good") == (0, "")
    spoilt = {name: text.replace("MemoryLow=64M", "MemoryLow=64MiB") for name, text in files.items()}
    assert "64MiB" in verify(spoilt, tmp_path / "bad")[1]


def test_units_are_escaped_as_systemd_does():
    for name in (".hidden", 'a "b" %n $X', "x@y", "é", "\\x2d", "a-b"):
        escaped = subprocess.run(["systemd-escape", "--", name], capture_output=True, text=True, check=True)
        assert systemd.escaped(name, 200, ".") == escaped.stdout.strip()


def kubelet_from(config):
    """The policy that a kubelet with this configuration is. Before 1.36 the gate alone protects with min."""
    gate, policy = config["featureGates"]["MemoryQoS"], config.get("memoryReservationPolicy")
    return {
        "throttling_factor": config.get("memoryThrottlingFactor") if gate else None,
        "reservation": {"TieredReservation": "tiered", None: "none"}[policy] if gate else "none",
        "swap": {"NoSwap": "none", "LimitedSwap": "limited"}[config["memorySwap"]["swapBehavior"]],
    }


@pytest.mark.parametrize("name", KUBELETS)
def test_the_kubelets_files_give_the_knobs_of_the_trial_at_the_real_size(write, name):
    node = Node.of(load_schedule(str(write("swap.yml", PODS.replace("512MiB", "512MiB, swap: 95MiB")))))
    candidate = Candidate(name, name, load_policy(name), load_kernel("debian-6.12"))
    sized = node.sized(node.shared(NEEDS, 190 * MIB))
    in_trial = candidate.kubelet.values(pods_of(sized), sized.pool.memory, sized.pool.swap).tenants
    events = [
        {"tenant": tenant, "knob": knob, "value": str(written)}
        for tenant, own in in_trial.items()
        for knob, value in own.items()
        for written in (value, 0)  # as when the tenant stops
    ]
    cgroups = Cgroups.of(node, sized, candidate.policy, events)
    config, resources = map(YAML(typ="safe").load, kubernetes.files(candidate, cgroups, True, True).values())
    assert all(type(value) is FIELDS[key] for key, value in config.items()) and config["failSwapOn"] is False

    # Put the files' values on a real node, and work out what its kubelet writes.
    real = YAML(typ="safe").load(PODS) | {"pool": {"memory": f"{cgroups.memory}B", "swap": f"{32 * 95}MiB"}}
    del real["groups"]["day-pod"]["limit"]
    for tenant, entry in real["tenants"].items():
        own = resources["containers"][tenant]["resources"]
        entry |= {key.removesuffix("s"): f"{each['memory']}B" for key, each in own.items()}
    YAML().dump(real, Path("real.yml"))
    schedule, settings = load_schedule("real.yml"), kubelet_from(config)
    if "1.27 to 1.35" in " ".join(kubernetes.needs(candidate, {})):
        settings["reservation"] = "hard"
    on_node = Kubelet(**settings).values(pods_of(schedule), schedule.pool.memory, schedule.pool.swap).tenants
    for tenant in cgroups.tenants:
        assert on_node[tenant.name] == pytest.approx(tenant.knobs, rel=1e-4)


def test_a_daemons_knobs_are_not_deployed_as_if_they_were_fixed():
    node = Node.of(load_schedule("services.yml"))
    events = [{"tenant": "web", "knob": knob, "value": str(MIB)} for knob in ("memory.low", "memory.high")]
    cgroups = Cgroups.of(node, node.schedule, load_policy("low+senpai"), events)
    assert cgroups.tenants[0].knobs == {"memory.low": MIB}


def test_a_policys_lower_value_replaces_the_schedules_limit():
    node, knob = Node.of(load_schedule("pods.yml")), {"tenant": "web", "knob": "memory.swap.max"}
    events = [knob | {"value": str(MIB), "of_schedule": True}, knob | {"value": "0"}]
    cgroups = Cgroups.of(node, node.schedule, load_policy("kubelet"), events)
    assert cgroups.tenants[0].knobs == {"memory.max": 32 * 200 * MIB, "memory.swap.max": 0}


def test_the_kernels_settings_and_swap(write, tmp_path):
    node = Node.of(load_schedule(str(write("swap.yml", PODS.replace("512MiB", "512MiB, swap: 64MiB")))))
    base, odd = load_kernel("debian-6.12"), "50% \\n\n'x'"
    own = {"/proc/sys/vm/page-cluster": "0", '/sys/odd "name" %h': odd}
    base = base.with_settings({"swappiness": "180", **own})
    assert base.settings == Settings(swappiness=180, files=own)
    files, steps = kernel.settings(node, node.sized(Layout.fixed(NEEDS), "zram"), base, "mglru")
    assert files[kernel.SYSCTLS] == "vm.swappiness = 180\nvm.page-cluster = 0\n"
    assert files[kernel.ZRAM] == "[zram0]\nzram-size = 2048\n" and "zram-generator" in " ".join(steps)

    expected = {kernel.LRU_GEN: "y", kernel.ZSWAP: "N", '/sys/odd "name" %h': odd}
    for path in expected:
        write(f"root{path}", "")
    # The lines are pointed at the test's own files, so that this machine's settings are out of reach.
    lines = [line.replace('w "/', f'w "{tmp_path}/root/', 1) for line in files[kernel.TMPFILES].splitlines()]
    assert all(line.startswith(f'w "{tmp_path}/root/') for line in lines)
    subprocess.run(["systemd-tmpfiles", "--create", write("own.conf", "\n".join(lines))], check=True)
    assert {path: (tmp_path / f"root{path}").read_text() for path in expected} == expected
