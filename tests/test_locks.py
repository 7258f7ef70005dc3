import fcntl

import pytest

from memshift.errors import CannotRun
from memshift.locks import exclusive, is_held, try_lock


@pytest.mark.parametrize("name", ["", ".lock"], ids=["folder", "file"])
def test_a_lock_keeps_others_out_until_it_is_released(tmp_path, name):
    with try_lock(tmp_path / name) as first, try_lock(tmp_path / name, timeout=0) as second:
        assert (first, second) == (True, False)
    with try_lock(tmp_path / name, timeout=0) as third:
        assert third


def test_a_plain_flock_counts_and_its_file_does_not(tmp_path):
    """This is how memshift 0.1.0 locks."""
    with (file := tmp_path / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert is_held(file)
        with pytest.raises(CannotRun, match="busy"), exclusive(file, CannotRun("busy")):
            pass
    assert not is_held(file)
    with exclusive(file, CannotRun("busy")):
        assert is_held(file)


def test_looking_at_a_lock_makes_no_file(tmp_path):
    assert not is_held(tmp_path / ".lock") and not list(tmp_path.iterdir())
