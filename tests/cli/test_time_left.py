import pytest

from memshift.cli import _progress
from memshift.cli._progress import TimeLeft


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(_progress, "monotonic", lambda: now[0])
    return now


def test_the_estimate_follows_the_trials_that_have_ended(clock):
    left = TimeLeft(dict.fromkeys("abcd", 60), {}, jobs=2)
    assert str(left) == "0:02:00 left"
    clock[0] = 120
    left.finished("a", 120)
    left.finished("b", 120)
    assert str(left) == "0:02:00 left"
    clock[0] = 150
    assert str(left) == "0:01:30 left"


def test_trials_that_run_alone_count_in_full_and_at_their_own_pace(clock):
    left = TimeLeft(dict.fromkeys("ab", 10), dict.fromkeys("xyz", 60), jobs=2)
    assert str(left) == "0:03:10 left"
    clock[0] = 50
    left.finished("a", 50)
    clock[0] = 100
    left.finished("b", 100)
    assert (str(left), left.trials) == ("0:03:00 left", 3)
    clock[0] = 160
    left.finished("x", 60)
    assert (str(left), left.trials) == ("0:02:00 left", 2)
