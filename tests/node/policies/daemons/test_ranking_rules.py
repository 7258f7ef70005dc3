"""Carver's two metrics and the ranking by them, and the idle-page scanner on made-up kernel files."""

import struct
import subprocess

import pytest

from memshift.build.programs import build_program
from memshift.node.policies.controller import Note
from memshift.node.policies.idle_ratio import IdleRatio, idle_figures
from memshift.node.policies.ranking import Rank, Round
from memshift.node.policies.rotate_ratio import RotateRatio, rotate_figures

LRU, SWAP_BACKED, TAIL = 1 << 5, 1 << 14, 1 << 16


def rotations(anon=(0, 0), file=(0, 0)):
    counts = {
        "scanned_anon": anon[0],
        "rotated_anon": anon[1],
        "scanned_file": file[0],
        "rotated_file": file[1],
    }
    return rotate_figures({f"recent_{name}": count for name, count in counts.items()})


def idle_round(t=0.0, stopped=(), **percentages):
    figures = {name: idle_figures(100, idle, 0, 0) for name, idle in percentages.items()}
    return Round(t, figures, frozenset(stopped))


def orders(policy, *rounds):
    state, found = None, []
    for seen in rounds:
        actions, state = policy.decide(seen, state)
        found += ["".join(action.order) for action in actions if isinstance(action, Rank)]
    return found


def test_the_idle_ratio_is_the_untouched_share():
    # Figure 5.5: 200 MB in use and 800 MB not.
    figures = idle_figures(anon=1000, idle_anon=800, file=0, idle_file=0)
    assert (figures["idle_ratio"], figures["idle_ratio_anon"], figures["idle_ratio_file"]) == (0.8, 0.8, None)
    assert idle_figures(300, 0, 100, 100)["idle_ratio"] == 0.25


def test_the_rotate_ratio_sums_both_kinds_before_it_divides():
    figures = rotations(anon=(999, 999), file=(3000, 0))
    assert (figures["rotate_ratio"], figures["rotate_ratio_anon"], figures["rotate_ratio_file"]) == (
        4,
        1,
        3001,
    )
    assert rotations()["rotate_ratio"] == 1


def test_the_highest_ratio_is_the_first_victim():
    assert orders(IdleRatio(), idle_round(a=10, b=95, c=40)) == ["bca"]
    wasteful = {"a": rotations(file=(900, 800)), "b": rotations(file=(900, 2)), "c": rotations(anon=(90, 9))}
    assert orders(RotateRatio(), Round(0, wasteful)) == ["bca"]


def test_ties_keep_the_schedules_order_and_a_stopped_tenant_goes_first():
    assert orders(IdleRatio(), idle_round(c=5, a=5, b=5)) == ["cab"]
    assert orders(IdleRatio(), idle_round(a=90, b=0, stopped="b")) == ["ba"]


def test_only_a_new_order_is_a_decision_and_a_monitor_makes_none():
    rounds = [idle_round(a=9, b=1), idle_round(a=8, b=2), idle_round(a=1, b=2)]
    assert orders(IdleRatio(), *rounds) == ["ab", "ba"]
    assert orders(IdleRatio(rank=False), *rounds) == []


def test_readings_are_logged_once_in_each_log_period():
    policy, state, noted = IdleRatio(), None, []
    for t in (0.1, 0.6, 1.05, 1.9, 2.0, 7.5, 7.9):
        actions, state = policy.decide(idle_round(t, a=50), state)
        noted += [(t, action.inputs["idle_ratio"]) for action in actions if isinstance(action, Note)]
    assert noted == [(0.1, 0.5), (1.05, 0.5), (2.0, 0.5), (7.5, 0.5)]


@pytest.mark.parametrize("frames", [32768 + 128, 32768 + 130, 2 * 32768])
def test_the_scanner_counts_each_tenants_idle_pages_and_marks_all_again(tmp_path, frames):
    # frame: flags, the owner's inode, and whether it is marked
    pages = {
        3: (LRU, 7, True),
        4: (LRU, 7, False),
        5: (0, 7, False),  # kernel memory
        6: (LRU, 1, True),
        70: (LRU | SWAP_BACKED, 8, False),
        32768: (LRU | SWAP_BACKED, 8, True),
        **dict.fromkeys(range(32769, 32772), (LRU | SWAP_BACKED | TAIL, 8, False)),
    }
    files = [tmp_path / name for name in ("bitmap", "flags", "owners")]
    marks = sum(1 << frame for frame, page in pages.items() if page[2])
    files[0].write_bytes(marks.to_bytes(frames // 64 * 8, "little"))
    for column, file in enumerate(files[1:]):
        file.write_bytes(struct.pack(f"{frames}Q", *(pages.get(f, (0, 0))[column] for f in range(frames))))
    chunks = frames // 32768 + 1
    output = subprocess.check_output([build_program("idlescan"), *files, "7", "8"], input=b"." * 2 * chunks)
    first, second = [0, 0, 2, 1, 5, 4, 0, 0], [0, 0, 2, 2, 5, 5, 0, 0]
    waits = [[]] * (chunks - 1)
    assert [list(map(int, line.split())) for line in output.splitlines()] == [*waits, first, *waits, second]
