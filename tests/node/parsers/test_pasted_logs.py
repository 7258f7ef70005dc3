"""Output that was indented, or that has lost its start, as logs in tickets and from `tail` are."""

import random
import re
from pathlib import Path

import pytest

from memshift.node.parsers import parser_for

HERE = Path(__file__).parent
TOOLS = {"fio": "fio", "memtier": "memtier_benchmark", "cassandra": "cassandra-stress", "lines": "lines"}
LOGS = [(file.parent.name, file) for file in sorted(HERE.glob("recorded/*/*.txt"))]
LOGS += [(TOOLS[file.name.partition("-")[0]], file) for file in sorted(HERE.glob("cases/*"))]
each_log = pytest.mark.parametrize(("tool", "file"), LOGS, ids=lambda each: getattr(each, "stem", each))


def parsed(tool, text):
    parser = parser_for(tool, from_start=False)
    parser.feed(text)
    parser.close()
    return parser


def read(tool, text):
    return parsed(tool, text).reports()


def figures(report):
    totals = {"throughput": report.throughput, "goodput": report.goodput, "errors": report.errors}
    return {name: value for name, value in (totals | report.latency_ms).items() if value is not None}


def agrees(part, whole):
    """Each figure is the same or absent. Tools round the ones that they print twice differently."""
    known = figures(whole)
    return all(known.get(name) == pytest.approx(value, rel=0.01) for name, value in figures(part).items())


def tried(interval):
    return interval.operations + interval.errors


def tried_within(intervals, start, end):
    overlaps = ((each, min(each.end, end) - max(each.start, start)) for each in intervals)
    return sum(tried(each) * overlap / each.seconds for each, overlap in overlaps if overlap > 0)


def has_true_intervals(part, whole, shift):
    if not whole.intervals or not part.intervals:
        return not part.intervals
    if any("times count from" in note for note in part.notes):
        shift = whole.intervals[-1].end - part.intervals[-1].end
    # Times are rounded, and memtier_benchmark's progress lines lag behind its JSON.
    slack = 0.03 * max(map(tried, whole.intervals)) + 1
    return all(
        abs(tried(each) - tried_within(whole.intervals, each.start + shift, each.end + shift)) <= slack
        for each in part.intervals
    )


@each_log
@pytest.mark.parametrize("margin", [" ", "    ", "\t", " \t  "])
@pytest.mark.parametrize("stamp", ["", "2026-01-31T10:00:00Z "])
def test_indentation_changes_nothing(tool, file, margin, stamp):
    lines = re.split(r"\r\n?|\n", file.read_bytes().decode())
    plain = read(tool, "".join(f"{stamp}{line}\n" for line in lines))
    assert plain
    assert read(tool, "".join(f"{margin}{stamp}{line}\n" for line in lines)) == plain
    assert read(tool, "".join(f"{stamp}{margin}{line}\n" for line in lines)) == plain
    # A selection often begins after its first line's margin.
    assert read(tool, "".join(f"{margin}{stamp}{line}\n" for line in lines).lstrip()) == plain


@each_log
def test_a_lost_start_invents_no_interval_and_changes_no_figure_in_silence(tool, file):
    text = file.read_bytes().decode()
    whole = parsed(tool, text)
    runs = whole.reports()
    draw = random.Random(file.name)
    line_starts = [found.end() for found in re.finditer("[\r\n]", text)]
    cuts = draw.sample(line_starts, min(len(line_starts), 60)) + draw.choices(range(len(text)), k=60)
    for cut in cuts:
        rest = parsed(tool, text[cut:])
        # Only its first document shows that a fio was held, so the rest counts from the end of the hold.
        shift = rest.origin - whole.origin if file.stem == "held" and rest.origin else 0
        for part in rest.reports()[:1]:
            if tool == "lines" and len(part.intervals) == 1 and part.complete:
                # Nothing tells the last line of a log from a program's only one.
                assert "the only line" in part.notes[0]
                continue
            true = [run for run in runs if has_true_intervals(part, run, shift)]
            assert true, f"cut at {cut}"
            is_said = part.notes and not part.complete
            assert is_said or any(agrees(part, run) for run in true), f"cut at {cut}"


@each_log
def test_a_whole_log_reads_as_it_does_in_a_trial(tool, file, reports):
    text = file.read_bytes().decode()
    assert (read(tool, text) == reports(tool, text)) == (file.stem != "cassandra-tail-only")
