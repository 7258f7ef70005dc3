import json
import math

import numpy as np
import pytest

from memshift.regression.commits import Suspects
from memshift.spec.digest import digest


@pytest.fixture
def bisect(command, simulator, linux):
    def run(*options, good=linux.first):
        done = command("bisect", good, "main", "--repo", linux.path, "--policy", "low", "--json", *options)
        return json.loads(done.out) if done.out.startswith("{") else done

    return run


def history(linux, culprit, broken=(), trait="low=0.8", fault="broken"):
    """Sixteen commits, counted from 1."""
    return [None] + [
        linux.commit(f"Change {n}", *[trait] * (n >= culprit), *[fault] * (n in broken)) for n in range(1, 17)
    ]


def named(outcome):
    return outcome["result"], [suspect["commit"] for suspect in outcome["suspects"]]


def test_it_passes_a_commit_that_does_not_build_and_resumes(bisect, linux, simulator):
    commits = history(linux, culprit=11, broken=[8])
    before = digest(linux.path)
    simulator.fuse = 29
    assert bisect().code == 130
    simulator.fuse = math.inf
    outcome = bisect()
    assert named(outcome) == ("found", [commits[11]]) and list(outcome["skipped"]) == [commits[8]]
    assert len(set(simulator.ran)) == len(simulator.ran) and digest(linux.path) == before


def test_a_culprit_beside_a_commit_that_does_not_boot_is_not_singled_out(bisect, linux):
    commits = history(linux, culprit=9, broken=[8], trait="low=unsupported", fault="all=crashed")
    # The policy's own trait outranks `all`, so only the commits before the culprit crash.
    assert named(bisect()) == ("narrowed", commits[8:10])
    assert named(bisect("--skip", commits[9])) == ("narrowed", commits[8:11])


@pytest.mark.slow
def test_noisy_steps_and_collapses_do_not_mislead_it(bisect, linux, simulator):
    simulator.noise, simulator.collapse = 0.05, 0.2
    commits = history(linux, culprit=6, trait="low=0.55")
    assert named(bisect()) == ("found", [commits[6]])


def test_equal_ends_name_nobody(bisect, linux):
    linux.commit("Nothing")
    assert named(bisect()) == ("no change", [])
    assert "older one first" in bisect(good="main").out


def test_ends_that_the_budget_leaves_undecided_are_not_called_equal(bisect, linux, simulator):
    simulator.noise = 0.3
    linux.commit("Nothing")
    done = bisect("--budget", "1s")
    assert done.code == 3 and "raise --budget" in done.out


def test_a_search_is_not_resumed_with_an_edited_policy(command, simulator, linux, write):
    linux.commit("A regression", "mine=0.8")
    search = ["bisect", linux.first, "main", "--repo", linux.path, "--policy", "./mine.yml"]
    write("mine.yml", "about: Mine.\nmechanism: share_knob\nparams: {knob: memory.low}")
    assert command(*search).code == 0
    write("mine.yml", "about: Mine.\nmechanism: share_knob\nparams: {knob: memory.min}")
    assert "holds another search" in command(*search).out


def test_a_culprit_on_a_side_branch_is_found():
    parents = {"a": ["good"], "b": ["a"], "x": ["good"], "y": ["x"], "merge": ["b", "y"]}
    chances = Suspects(parents).chances({"b": -6, "x": -6, "y": 6})
    assert list(parents)[np.argmax(chances)] == "y" and chances.max() > 0.98
