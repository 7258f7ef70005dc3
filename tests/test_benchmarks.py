"""The benchmarks must measure what they say. No test holds a figure to its goal."""

import sys

import pytest

import memshift
from benchmarks.figures import duration, ratio
from benchmarks.made_up import write_campaign
from benchmarks.timing import Cost, of_command
from memshift.errors import CannotRun


def test_the_made_up_campaign_has_the_shape_of_carvers(tmp_path):
    results = memshift.load(write_campaign(tmp_path, 5, ["carver2019/rotation:phases=12:phase=1s"]))
    assert list(results.scores()["trials"]) == [5] * 10
    assert set(results.phases.groupby("trial").size()) == {12 * 3}
    assert results.samples_of(results.trials["trial"], ["t"])["trial"].nunique() == 50


def test_a_commands_cost_tells_work_from_waiting():
    script = "import time\nheld = b'x' * (1 << 28)\nwhile time.process_time() < 0.4: pass\ntime.sleep(0.3)"
    cost = of_command(sys.executable, "-c", script)
    assert 0.4 <= cost.cpu < cost.wall - 0.25 and cost.peak_bytes > 1 << 28


def test_a_command_that_fails_gives_no_figure():
    with pytest.raises(CannotRun, match="status 3:\nbroken"):
        of_command("sh", "-c", "echo broken; exit 3")


def test_a_figure_says_whether_it_holds_and_whether_the_host_was_busy():
    calm, busy = Cost(wall=2, cpu=2, host_cpu=2, load=1), Cost(wall=8, cpu=2, host_cpu=16, load=8)
    assert str(duration("it", 3, calm)).endswith("holds")
    assert str(duration("it", 3, busy)).endswith("MISSED, while other programs took 1.8 cores")
    assert ratio("it", 1.8, busy, calm, at_least=True).holds and not ratio("it", 1.8, busy, calm).holds
