"""A new target, or an option of one, takes a single folder: here toys/toy."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import memshift

# This has the effect of putting the toy's folder in memshift/targets.
WITH_TOY = f"""
import memshift.targets
memshift.targets.__path__.append({str(Path(__file__).with_name("toys"))!r})
from memshift.cli import main
main()
"""
SCHEDULE = """\
pool: {memory: 64MiB}
tenants:
  a: {workload: ./ticker, data: 1MiB}
phases:
  - {for: 3s, load: {a: 100/s}}
"""
RUN_TRIALS = ("run", "plan", "reproduce", "leaderboard", "rerun", "try", "bisect", "sensitivity", "doctor")


@pytest.fixture
def toy(write, tmp_path):
    write("ticker/workload.yml", "about: Ticks.\nload: {command: 'tick {{ rate }}', parser: lines}\n")
    write("indoors.yml", SCHEDULE)
    write("outdoors.yml", SCHEDULE)

    def run(line="", **environment):
        command = [sys.executable, "-c", WITH_TOY, *line.split()]
        env = os.environ | environment
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)

    return run


def test_it_runs_a_campaign_with_its_option_and_a_clock_for_each_schedule(toy, tmp_path):
    done = toy("run indoors.yml outdoors.yml --target toy --ops-per-second 70 --repeats 1 --out out")
    assert done.returncode == 0, done.stderr
    results = memshift.load(tmp_path / "out")
    assert set(results.phases["achieved"]) == {70}
    clocks = set(zip(results.trials["schedule"], results.trials["clock"], strict=True))
    assert clocks == {("indoors", "abacus"), ("outdoors", "sundial")}


def test_it_refuses_a_trial_before_anything_starts(toy, tmp_path):
    done = toy("run indoors.yml --target toy --policy low --out out")
    assert (done.returncode, done.stderr) == (
        2,
        "memshift: the toy cannot protect memory: use --target guest\n",
    )
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", RUN_TRIALS)
def test_its_option_is_in_each_commands_help(toy, command):
    assert re.search(
        r"--ops-per-second .*default: \(?100\b", " ".join(toy(f"{command} --help").stdout.split())
    )


@pytest.mark.parametrize(
    ("typed", "offered"), [("--target t", "toy"), ("--ops", "--ops-per-second"), ("--clock s", "sundial")]
)
def test_the_shell_completes_it(toy, typed, offered):
    words = f"memshift run {typed}"
    done = toy(_MEMSHIFT_COMPLETE="complete_bash", COMP_WORDS=words, COMP_CWORD=str(len(words.split()) - 1))
    assert done.stdout.split() == [offered]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("plan indoors.yml --ops-per-second 100", "--ops-per-second has no effect with --target guest"),
        ("plan indoors.yml --target toy --cpus 2", "--cpus has no effect with --target toy"),
        ("plan indoors.yml --target toy --clock wall", "with --target toy: .*clock"),
    ],
)
def test_an_option_is_refused_by_a_target_that_lacks_it(toy, line, message):
    done = toy(line)
    assert done.returncode == 2 and re.search(message, done.stderr)


def test_a_nightly_file_takes_its_option(toy, write):
    nightly = "follow: {package: linux-image-amd64, suite: bookworm}\nops_per_second: 7\n"
    write("toy.yml", nightly + "target: toy\n")
    write("guest.yml", nightly)
    assert toy("check toy.yml").returncode == 0
    assert "--ops-per-second has no effect with --target guest" in toy("check guest.yml").stderr
