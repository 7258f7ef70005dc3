"""A lab node as the guests' host. This machine stands in for the node, and is not changed."""

import subprocess
from pathlib import Path

import pytest

from memshift.campaign.plan import make_plan
from memshift.derive.trials import complete_trial
from memshift.errors import CannotRun
from memshift.node.helper import bundles, cleaning, runner, trials
from memshift.node.helper.system import PATH
from memshift.node.outcomes import Ending
from memshift.spec.trial import trial_spec
from memshift.targets.lab.hosted import HostedStage, hypervisor
from memshift.targets.lab.stage import collect

EMULATED = {"qemu": "7.2", "kvm": False}
PAIR = """
    pool: {memory: 17MiB, disk: 4MiB/s}
    cache: {memory: 10MiB}
    tenants:
      a: &reader {machine: one, workload: toucher, data: 4MiB, params: {memory: file}}
      b: {<<: *reader, machine: two}
    phases:
      - {for: 3s, load: {a: 1000/s, b: 1000/s}}
    """


@pytest.mark.parametrize(
    ("other", "complaint"),
    [
        ({"qemu": None, "kvm": True}, "b has no QEMU.*memshift_guests"),
        ({"qemu": "7.2", "kvm": True}, "alike"),
    ],
)
def test_nodes_must_be_able_to_host_and_alike(other, complaint):
    assert hypervisor({"a": {"hypervisor": EMULATED}}) == EMULATED
    with pytest.raises(CannotRun, match=complaint):
        hypervisor({"a": {"hypervisor": EMULATED}, "b": {"hypervisor": other}})


class LocalNode:
    def call(self, name, **arguments):
        return getattr(trials, name)(**arguments)


@pytest.mark.guest
@pytest.mark.slow
def test_what_a_node_is_sent_runs_on_its_own_python(write, tmp_path, monkeypatch):
    plan = make_plan([str(write("pair.yml", PAIR))], ["doubledecker"], ["doubledecker-6.12"], 1, 1)
    (schedule,), (kernel,) = plan.schedules, plan.kernels
    stage = HostedStage(schedule, kernel, {"physical_cores": 2}, EMULATED, silence=120)
    spec = trial_spec(schedule, plan.policies[0], stage.kernel, seed=1)

    monkeypatch.setattr(trials, "folder", lambda trial: tmp_path / trial)
    for module in (bundles, cleaning):
        monkeypatch.setattr(module, "data_folder", lambda: tmp_path)
    for bundle in stage.shared.values():
        Path(bundles.missing([bundle.name])[bundle.name]).symlink_to(bundle.file)
        bundles.unpack(bundle.name)
    trials._lay_out(trial := tmp_path / "trial", stage.order, stage.packed(spec))
    done = subprocess.run(
        runner.command(trial), cwd=trial, env={"PATH": PATH}, capture_output=True, check=False
    )
    assert (done.returncode, runner.BEAT.encode() in done.stdout) == (0, True), done.stderr.decode()

    for name in ("whole", "broken"):
        (tmp_path / name).mkdir()
        collect(LocalNode(), "trial", tmp_path / name / "raw")
    assert stage.conclude(spec, tmp_path / "whole/raw", None) is None
    record = complete_trial(tmp_path / "whole", spec, dict(stage.hardware))
    assert record["status"] == "ok", record["reason"]
    assert [row["machine"] for row in record["phases"] if row["cache_memory_gets"]] == ["one", "two"]
    assert stage.conclude(spec, tmp_path / "broken/raw", Ending("crashed", "a panic")).status == "failed"
    assert not [*tmp_path.glob("whole/**/*.img"), *tmp_path.glob("broken/**/*.img")]
