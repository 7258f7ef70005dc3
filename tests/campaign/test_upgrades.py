"""A campaign resumes unless what is measured has changed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import memshift
from memshift import versions
from memshift.campaign.verification import verify
from memshift.errors import BadInput
from memshift.results.folder import CampaignFolder
from memshift.spec import catalogue
from memshift.spec.schedule import Schedule

from .stand_in import StandIn

COMMENTS = dict.fromkeys((".py", ".sh", ".yml", ".fio", ".cnf"), "# A comment.\n")
COMMENTS |= dict.fromkeys((".c", ".h", ".java"), "/* A comment. */\n")
SCHEDULE = """\
pool: {memory: 32MiB}
tenants:
  a: {workload: toucher, data: 8MiB, params: {memory: file}}
phases:
  - {for: 3s, load: {a: 100/s}}
"""
ON_A_STAND_IN = """
import sys
from pathlib import Path
from memshift.campaign.identity import identify
from memshift.campaign.plan import make_plan
from tests.campaign.stand_in import StandIn
plan = make_plan(["wake-up", "mixed"], ["stock", "idle-ratio"], ["debian-6.12"], 1, 1)
print(*(trial.id for trial in identify(plan, StandIn(), "stand-in")))
"""


@pytest.fixture
def commented(tmp_path):
    """A copy of memshift, with a comment added to every source file."""
    copy = tmp_path / "commented"
    for folder in ("src", "kernels", "playbooks", "policies", "schedules", "workloads"):
        shutil.copytree(catalogue.ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in filter(Path.is_file, copy.rglob("*")):
        if comment := COMMENTS.get(".sh" if file.read_bytes().startswith(b"#!") else file.suffix):
            file.write_text(file.read_text() + comment)
    return copy


def python_of(tree, *arguments):
    env = os.environ | {"PYTHONPATH": f"{tree / 'src'}:{catalogue.ROOT}"}
    done = subprocess.run([sys.executable, *arguments], env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_comments_change_no_trial_s_id(commented):
    ids = python_of(catalogue.ROOT, "-c", ON_A_STAND_IN)
    assert len(set(ids.split())) == 8 and python_of(commented, "-c", ON_A_STAND_IN) == ids
    with (commented / "workloads/tools/toucher/common.h").open("a") as header:
        header.write("#define PAGE 8192\n")
    assert not set(ids.split()) & set(python_of(commented, "-c", ON_A_STAND_IN).split()[:4])


def test_comments_make_no_other_kernel_for_user_mode_linux(commented):
    hooks = commented / "kernels/uml/6.12.patch"
    hooks.write_text(f"A comment.\n{hooks.read_text()}")
    code = "from memshift.images.kernels import uml; print(uml.own_patch(uml.ADDITIONS / '6.12.patch'))"
    assert python_of(commented, "-c", code) == python_of(catalogue.ROOT, "-c", code)


@pytest.mark.guest
@pytest.mark.slow
def test_a_half_done_campaign_resumes_on_a_rebuilt_image_and_agent(commented, write, tmp_path):
    out = tmp_path / "out"
    run = ["-m", "memshift", "run", write("small.yml", SCHEDULE), "--policy", "ample", "--out", out]
    python_of(catalogue.ROOT, *run, "--repeats", "1", "--jobs", "1")
    before = {file: file.read_bytes() for file in out.glob("trials/*/trial.json")}
    python_of(commented, *run, "--repeats", "2", "--jobs", "1")
    assert len(before) == 2 and {file: file.read_bytes() for file in before} == before
    assert list(memshift.load(out).trials["status"]) == ["ok"] * 4


def test_another_build_of_the_same_software_resumes(run):
    run(StandIn(), repeats=1)
    rebuilt = StandIn()
    rebuilt.software_digest = "other bytes"
    assert len(run(rebuilt, repeats=2).trials) == 6 and len(rebuilt.seeds) == 3


def test_a_field_that_a_later_release_adds_and_nobody_sets_resumes(run, monkeypatch):
    run(StandIn(), repeats=1)
    describe = Schedule.describe
    monkeypatch.setattr(Schedule, "describe", lambda self: describe(self) | {"novelty": None})
    assert len(run(later := StandIn(), repeats=2).trials) == 6 and len(later.seeds) == 3


def test_newer_packages_do_not_resume(run):
    before, after = StandIn(), StandIn()
    before.packages_digest, after.packages_digest = "old", "new"
    run(before, repeats=1)
    with pytest.raises(BadInput, match="Changed since: the packages in the image for 'mine'"):
        run(after, repeats=2)


def test_an_edited_workload_does_not_resume(run, write):
    write("ticker/tick.sh", "echo 1\n")
    run(StandIn(), repeats=1)
    write("ticker/tick.sh", "# It ticks.\necho 1\n")
    assert len(run(StandIn(), repeats=2).trials) == 6
    write("ticker/tick.sh", "echo 2\n")
    with pytest.raises(BadInput, match="Changed since: the workloads or data of 'mine'"):
        run(StandIn(), repeats=2)


def test_another_version_of_the_measurement_does_not_resume(run, monkeypatch):
    run(StandIn(), repeats=1)
    monkeypatch.setattr(versions, "MEASUREMENT", versions.MEASUREMENT + 1)
    with pytest.raises(BadInput, match=f"(?s)what memshift measures.*run by memshift {memshift.__version__}"):
        run(StandIn(), repeats=2)


def test_a_trial_records_what_ran_it(run):
    record = run(StandIn(), repeats=1).records[0]
    assert (record.memshift, record.commit) == (memshift.__version__, versions.commit())
    assert (record.derivation, record.inputs.measurement) == (versions.DERIVATION, versions.MEASUREMENT)
    assert (record.inputs.target, record.inputs.clock) == ("guest", "virtual")


def test_another_version_of_the_derivation_resumes_with_new_figures(run, monkeypatch):
    out = run(StandIn(), repeats=1).folder
    monkeypatch.setattr(versions, "DERIVATION", versions.DERIVATION + 1)
    run(node := StandIn(), repeats=2)
    folder = CampaignFolder(out)
    assert [record.derivation for record in folder.records(folder.entries())] == [versions.DERIVATION] * 6
    assert len(node.seeds) == 3 and not verify(out).faults


def test_the_trials_of_two_targets_are_never_pooled(run, command, monkeypatch, tmp_path):
    out = run(StandIn(), repeats=1, target="lab").folder
    with pytest.raises(BadInput, match=r"Changed since: the target\."):
        run(StandIn(), repeats=2)
    monkeypatch.setattr("memshift.targets.open_target", lambda *_, **__: StandIn())
    with pytest.raises(BadInput, match=r"Changed since: the target\."):
        command("plan", tmp_path / "mine.yml", "--out", out)
