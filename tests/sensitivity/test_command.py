"""The whole command, on a stand-in node whose results depend on the set-up in known ways."""

import copy
import itertools
from dataclasses import replace

import pandas as pd
import pytest
from typer.testing import CliRunner

import memshift
from memshift.cli import app
from memshift.errors import BadInput
from memshift.node.outcomes import Ending
from memshift.targets.base import Check
from tests.campaign.stand_in import RUN, StandIn

MIB = 2**20
SCHEDULE = """
pool: {memory: 192MiB}
tenants:
  a: {workload: ./ticker, data: 64MiB}
  b: {workload: ./ticker, data: 64MiB}
  c: {workload: ./ticker, data: 64MiB}
phases: [{for: 3s, load: {a: 100/s, b: 100/s, c: 100/s}}]
"""


class Node(StandIn):
    """Its `stock` wins 60% of the gain, but does worse than a partition in a large pool. `low` wins 30%."""

    seconds, counters = 60, []
    rates = {"memory.max": 50, "ample": 100, "memory.low": 65}

    def __init__(self):
        super().__init__()
        self.fate_of = lambda policy, machine: None

    def prepare(self, schedule, kernel):
        stage = copy.copy(self)
        stage.kernel = replace(self.kernel, lru=kernel.settings.lru)
        return stage

    def run(self, spec, raw, cancel):
        (machine,) = spec.machines
        policy = machine.policy[0].params.get("knob", machine.policy[0].name)
        ending = super().run(spec, raw, cancel) or self.fate_of(policy, machine)
        stock = 40 if machine.pool.memory > 500 * MIB else 80
        rate = (self.rates | {"stock": stock})[policy] - spec.seed % 97 / 400
        seconds = range(1, spec.duration + 1)
        for tenant in machine.tenants:
            (raw / tenant.slot).write_text("".join(f"t={t} ops={rate}\n" for t in seconds))
        runs = (raw / "runs.jsonl").read_text()
        for key in ("end", "ended"):
            runs = runs.replace(f'"{key}": {RUN[key]}', f'"{key}": {spec.duration}')
        (raw / "runs.jsonl").write_text(runs)
        return ending


@pytest.fixture
def node(monkeypatch, write, tmp_path):
    write("ticker/workload.yml", "about: Ticks.\nload: {command: 'tick {{ rate }}', parser: lines}\n")
    write("mine.yml", SCHEDULE)
    monkeypatch.chdir(tmp_path)
    stand_in = Node()
    monkeypatch.setattr("memshift.targets.open_target", lambda *_, **__: stand_in)
    return stand_in


def sensitivity(words, code=0):
    done = CliRunner().invoke(app, ["sensitivity", *words.split()], catch_exceptions=False)
    assert done.exit_code == code, done.output
    return " ".join(done.stdout.split())


def table(folder="out"):
    return pd.read_csv(f"{folder}/sensitivity.csv").set_index(["variant", "policy"])


def test_it_names_the_one_dimension_that_matters(node, tmp_path):
    shown = sensitivity("mine.yml --policy stock,low --vary size,phases,order --out out")
    assert "Of 4 variants, the result holds under 3 and changes under 1." in shown
    assert "size=4: stock now collapses: in 3 of 3 trials, against 0 of 3." in shown
    assert "size=4: stock's consolidation falls from 0.60 to -0.20." in shown
    assert "size=4: On consolidation, low is ahead of stock (0.30 against -0.20)." in shown
    scores = table()
    assert list(scores.loc[("size=4", "stock"), ["isolation", "consolidation"]]) == pytest.approx(
        [0.8, -0.2], abs=0.01
    )
    assert list(scores["verdict"][2:]) == ["changes"] * 2 + ["holds"] * 6
    assert "phases=3" in (tmp_path / "out/sensitivity.svg").read_text()
    assert (tmp_path / "out/sensitivity.png").read_bytes().startswith(b"\x89PNG")


def test_the_plan_gives_the_cost_and_runs_nothing(node, tmp_path):
    shown = sensitivity("mine.yml --vary size=2|4 --plan")
    assert "Variants: baseline, size=2, size=4" in shown
    assert "results/mine-sensitivity: 27 of 27 trials to run, 1 at a time; about 27 min" in shown
    assert not node.seeds
    assert not (tmp_path / "results").exists()


def test_it_resumes_beside_the_remains_of_another_command(node):
    node.endings += [None, KeyboardInterrupt()]
    sensitivity("mine.yml --vary size=2|3|4 --out out", code=130)
    sensitivity("mine.yml --vary phases --out out")
    assert list(table().index.unique("variant")) == ["baseline", "phases=3"]
    ran = len(node.seeds)
    assert "0 of 18 trials to run" in sensitivity("mine.yml --vary phases --out out")
    assert len(node.seeds) == ran


def test_it_takes_over_the_trials_of_run(node):
    assert CliRunner().invoke(app, ["run", "mine.yml", "--out", "out"]).exit_code == 0
    assert "9 of 18 trials to run" in sensitivity("mine.yml --vary size --out out")
    assert len(node.seeds) == 18


def test_a_kernel_without_mglru_is_named(node):
    refusal = Ending("unsupported", "the kernel cannot switch to the LRU 'mglru'")
    node.fate_of = lambda _, machine: refusal if machine.kernel.lru == "mglru" else None
    shown = sensitivity("mine.yml --vary lru --out out")
    assert f"Not run: - lru=mglru: unsupported: {refusal.reason}" in shown
    assert list(table()["verdict"][1:]) == ["holds", "not run"]


def test_an_unsupported_baseline_is_an_error(node):
    node.fate_of = lambda policy, _: Ending("unsupported", "no such knob") if policy == "stock" else None
    assert "holds under 0" in sensitivity("mine.yml --vary size --out out", code=3)


def test_a_real_disk_is_named(node):
    shown = sensitivity("mine.yml --vary device=hdd,size --target lab --out out")
    assert "Not run: - device=hdd: a node of the target lab uses its real disk" in shown
    assert table().loc[("device=hdd", "stock"), "verdict"] == "not run"


def test_a_policy_that_crashes_is_not_scored_on_its_survivors(node):
    fates = itertools.chain([Ending("crashed", "a tenant was killed")], itertools.repeat(None))
    node.fate_of = lambda policy, m: next(fates) if policy == "stock" and m.tenants[0].name == "c" else None
    shown = sensitivity("mine.yml --vary order=reversed --out out", code=1)
    assert "order=reversed: stock loses 1 trial (crashed: a tenant was killed)." in shown
    row = table().loc["order=reversed", "stock"]
    assert (row["verdict"], pd.isna(row["consolidation"])) == ("changes", True)


def test_a_tenant_that_its_partition_starves_is_named(node):
    node.rates = node.rates | {"memory.max": 2}
    assert "so isolation cannot be judged there" in sensitivity("mine.yml --vary phases --out out")


def test_one_repeat_settles_nothing(node):
    shown = sensitivity("mine.yml --vary phases --repeats 1 --out out")
    assert "holds under 0 and changes under 0. It is not known under 1." in shown
    assert "It takes 3 trials of each policy" in shown


def test_a_users_file_is_refused_before_any_trial(node, write):
    mine = write("out/sensitivity.csv", "my notes")
    with pytest.raises(BadInput, match="no record of writing it"):
        sensitivity("mine.yml --vary size --out out")
    assert (mine.read_text(), node.seeds) == ("my notes", [])


def test_another_target_has_a_campaign_of_its_own_and_none_of_the_baselines_options(node, monkeypatch):
    opened = []
    monkeypatch.setattr(
        "memshift.targets.open_target", lambda name, **given: opened.append((name, given)) or node
    )
    sensitivity("mine.yml --vary target --clock wall --out out")
    assert table().loc[("target=uml", "stock"), "verdict"] == "holds"
    assert memshift.load("out/on-uml").campaign["target"] == "uml"
    assert {(name, given.get("clock")) for name, given in opened} == {("guest", "wall"), ("uml", None)}


def test_a_target_that_cannot_run_here_is_named_and_left_out(node):
    node.checks = lambda: [Check("ptrace", False, "this machine forbids it")]
    shown = sensitivity("mine.yml --vary target,phases --out out")
    assert "target=uml cannot apply: ptrace: this machine forbids it" in shown
    assert table().loc[("target=uml", "stock"), "verdict"] == "not run"
