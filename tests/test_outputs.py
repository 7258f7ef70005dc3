"""The rule by which an output is replaced."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from memshift import outputs
from memshift.outputs import RECORD, NotOurs, Output

PAGE = Output("page")


def test_an_output_is_renewed_and_removed_even_in_a_copy_of_its_folder(tmp_path):
    name = "a name\nwith \udcff in it"
    PAGE.write({tmp_path / "a" / name: "one"})
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    PAGE.write({tmp_path / "b" / name: "two"})
    assert (tmp_path / "b" / name).read_text() == "two"
    PAGE.write({tmp_path / "b" / name: None})
    assert not list((tmp_path / "b").iterdir())


def test_one_file_in_the_way_stops_all_and_each_is_named(tmp_path):
    own, edited, mine, other = (tmp_path / name for name in ("own", "edited", "mine", "other"))
    PAGE.write({own: "one", edited: "one"})
    Output("table").write({other: "one"})
    edited.write_text("one!")
    mine.write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(NotOurs) as refusal:
        PAGE.write(dict.fromkeys([own, tmp_path / "new", edited, mine, other], "two"))
    assert str(refusal.value).splitlines()[:3] == [
        f"{edited} was edited after memshift wrote it",
        f"{mine} exists, and memshift has no record of writing it",
        f"{other} is another command's output",
    ]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_removal_passes_over_a_users_file_and_refuses_an_edited_one(tmp_path):
    mine, edited = tmp_path / "mine", tmp_path / "edited"
    mine.write_text("mine")
    PAGE.write({mine: None, edited: "one"})
    edited.write_text("one!")
    with pytest.raises(NotOurs, match="was edited"):
        PAGE.write({edited: None})
    assert (mine.read_text(), edited.read_text()) == ("mine", "one!")


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: path.symlink_to("nowhere")])
def test_what_is_no_regular_file_is_never_replaced(tmp_path, make):
    make(tmp_path / "page")
    with pytest.raises(NotOurs, match="not a regular file"):
        PAGE.write({tmp_path / "page": "one"})


def test_a_users_file_with_the_records_name_stays(tmp_path):
    (tmp_path / RECORD).write_text("mine")
    with pytest.raises(NotOurs, match=RECORD):
        PAGE.write({tmp_path / "page": "one"})
    assert (tmp_path / RECORD).read_text() == "mine"


@pytest.mark.parametrize("found", ["", "one"])
def test_a_file_with_nothing_to_lose_is_taken_over(tmp_path, found):
    (tmp_path / "page").write_text(found)
    PAGE.write({tmp_path / "page": "one"})
    assert PAGE.owns(tmp_path / "page")


def test_an_earlier_releases_output_is_kept_when_it_is_renewed(tmp_path):
    (page := tmp_path / "page").write_text("old")
    lenient = Output("page", inherited=lambda _: True)
    lenient.write({page: "new"})
    assert (page.read_text(), (tmp_path / "superseded/page-1").read_text()) == ("new", "old")
    page.write_text("edited")
    with pytest.raises(NotOurs, match="was edited"):
        lenient.check([page])


@pytest.mark.parametrize("writes", [0, 1, 2])
def test_an_output_can_be_renewed_after_a_kill_at_any_step(tmp_path, monkeypatch, writes):
    PAGE.write({tmp_path / "page": "one"})
    steps = [outputs.write_whole] * writes
    with monkeypatch.context() as patch, pytest.raises(IndexError):
        patch.setattr(outputs, "write_whole", lambda *given: steps.pop()(*given))
        PAGE.write({tmp_path / "page": "two"})
    PAGE.write({tmp_path / "page": "three"})
    assert (tmp_path / "page").read_text() == "three"


def test_commands_side_by_side_lose_no_proof(tmp_path):
    def write(number):
        PAGE.write({tmp_path / str(number): "own", tmp_path / "shared": str(number)})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(24)))
    assert sum(map(PAGE.owns, tmp_path.iterdir())) == 25
