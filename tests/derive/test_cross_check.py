import json
from contextlib import nullcontext

import pytest

from memshift.derive.cross_check import check_cpu, ended_by, reconciled
from memshift.derive.raw import runs
from memshift.node.outcomes import Failed
from memshift.node.parsers import Interval
from memshift.node.spec import Program, Tenant

BLOCK = 1 << 16
RUN = {"tenant": "logs", "file": "t0-0.txt", "start": 0, "ended": 12, "stopped": 12}
REPORTED = [Interval(0, 3, 300), Interval(3, 6, 300)]


def test_counts_that_agree_stand():
    assert reconciled(REPORTED, RUN | {"moved_bytes": 601 * BLOCK}, BLOCK, killed=False) == REPORTED


def test_a_tool_that_is_killed_before_its_last_report_gets_the_kernel_s_count():
    *same, tail = reconciled(REPORTED, RUN | {"moved_bytes": 1000 * BLOCK}, BLOCK, killed=True)
    assert same == REPORTED and tail == Interval(6, 12, 400)


@pytest.mark.parametrize(("blocks", "killed"), [(1000, False), (500, False), (500, True)])
def test_any_other_disagreement_fails_the_trial(blocks, killed):
    with pytest.raises(Failed, match=f"reports 600 operations .* the bytes of {blocks}"):
        reconciled(REPORTED, RUN | {"moved_bytes": blocks * BLOCK}, BLOCK, killed)


def test_a_tool_of_unknown_operations_may_stall_but_not_work_in_silence():
    stalled = RUN | {"moved_by_report": 600 * BLOCK, "moved_by_stop": 601 * BLOCK}
    assert reconciled(REPORTED, stalled, 0, killed=True) == REPORTED
    with pytest.raises(Failed, match="nothing for its last 6 s"):
        reconciled(REPORTED, stalled | {"moved_by_stop": 900 * BLOCK}, 0, killed=True)


def test_a_late_last_report_holds_work_from_before_the_stop():
    assert ended_by([*REPORTED, Interval(6, 13.5, 400)], stopped=12) == [*REPORTED, Interval(6, 12, 400)]


def test_work_takes_cpu_time():
    row = {"tenant": "db", "phase": "1", "throughput": 100.0, "cpu_s": 0.0}
    check_cpu(row | {"cpu_s": 0.001}, seconds=10)
    with pytest.raises(Failed, match="no CPU time"):
        check_cpu(row, seconds=10)


@pytest.mark.parametrize(
    ("ending", "credited"),
    [
        ({"status": 143, "lasted": False, "cut_short_by": "died"}, True),
        ({"status": 137, "lasted": True, "cut_short_by": None, "reported_all": True}, False),
    ],
)
def test_only_a_tool_that_was_cut_off_may_have_work_left_to_report(write, tmp_path, ending, credited):
    write("t0-0.txt", "t=1 ops=100\n")
    write(
        "runs.jsonl", json.dumps(RUN | ending | {"end": 12, "origin": 0, "moved_bytes": 200 * BLOCK}) + "\n"
    )
    program = Program("lines", True, None, [], operation_bytes=BLOCK)
    with nullcontext() if credited else pytest.raises(Failed, match="the bytes of 200"):
        (run,) = runs(tmp_path, Tenant("logs", "t0", 0, 0, 0, 1, None, program))
        assert sum(interval.operations for interval in run.intervals) == 200
