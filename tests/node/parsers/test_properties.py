"""What holds for every parser, whatever is done to its input."""

import math
import time
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memshift.node.parsers import parser_for, tools
from memshift.node.parsers.files import looks_like

RECORDED = sorted((Path(__file__).parent / "recorded").glob("*/*.txt"))
each_file = pytest.mark.parametrize("file", RECORDED, ids=lambda file: f"{file.parent.name}/{file.stem}")
seeded = settings(derandomize=True, max_examples=25, deadline=None, database=None)

PLACES = st.floats(0, 1)
DEBRIS = st.sampled_from(
    [*'\n\r{}[]",.:-=0 ', "", "nan", "-inf", "null", "9" * 400, "1e999", "\x00", "\ufeff", "\u0663", "\n{\n"]
)
DAMAGE = st.lists(st.tuples(PLACES, st.integers(0, 200), DEBRIS), min_size=1, max_size=8)


def read(tool, *chunks):
    parser = parser_for(tool)
    live = [interval for chunk in chunks for interval in parser.feed(chunk)] + parser.close()
    return live, parser.reports(), parser.origin


def garbled(text, damage):
    for place, length, debris in damage:
        at = int(place * len(text))
        text = text[:at] + debris + text[at + length :]
    return text


def assert_sane(live, reports):
    for intervals in (live, *(report.intervals for report in reports)):
        for interval in intervals:
            figures = (
                interval.start,
                interval.operations,
                interval.errors,
                interval.operations / interval.seconds,
            )
            assert interval.seconds > 0
            assert all(math.isfinite(figure) and figure >= 0 for figure in figures)
            assert all(math.isfinite(ms) and ms > 0 for ms in interval.latency_ms.values())
            assert interval.operations or not interval.latency_ms
    for report in reports:
        assert all(one.end <= following.start for one, following in pairwise(report.intervals))
        figures = (report.throughput, report.goodput, report.errors, *report.latency_ms.values())
        assert all(figure is None or (math.isfinite(figure) and figure >= 0) for figure in figures)
        assert all(map(math.isfinite, report.counters.values()))
        assert report.complete or report.notes


@each_file
@seeded
@given(places=st.lists(PLACES, max_size=30), damage=st.just([]) | DAMAGE)
def test_chunking_changes_nothing(file, places, damage):
    text = garbled(file.read_bytes().decode(), damage)
    edges = [0, *sorted(int(place * len(text)) for place in places), len(text)]
    chunks = [text[start:end] for start, end in pairwise(edges)]
    assert read(file.parent.name, *chunks) == read(file.parent.name, text)


@each_file
def test_one_character_at_a_time_changes_nothing(file):
    text = file.read_bytes().decode()
    assert read(file.parent.name, *text) == read(file.parent.name, text)


@each_file
@seeded
@given(place=PLACES)
def test_a_cut_invents_nothing_and_loses_no_live_interval(file, place):
    text = file.read_bytes().decode()
    whole_live, whole, _ = read(file.parent.name, text)
    live, reports, _ = read(file.parent.name, text[: int(place * len(text))])
    assert_sane(live, reports)
    assert live == whole_live[: len(live)]
    kept = reports[0].intervals if reports else []
    assert sum(each.operations for each in kept) >= sum(each.operations for each in live) - 1e-6
    # `lines` has no summary, so a cut between two lines cannot be seen.
    if reports and reports[0].complete and file.parent.name != "lines":
        assert reports[0].throughput == whole[0].throughput
        assert reports[0].latency_ms == pytest.approx(whole[0].latency_ms, rel=0.02)


@each_file
@seeded
@given(damage=DAMAGE)
def test_garbled_input_gives_sane_figures(file, damage):
    live, reports, _ = read(file.parent.name, garbled(file.read_bytes().decode(), damage))
    assert_sane(live, reports)


@each_file
@pytest.mark.parametrize(
    "stamp",
    ["2026-01-31T10:00:00.123456789Z ", "[2026-01-31 10:00:00] ", "Jan 31 10:00:00 ", "[   12.345678] "],
)
def test_time_stamps_and_windows_line_ends_change_nothing(file, stamp):
    text = file.read_bytes().decode()
    stamped = "".join(f"{stamp}{line}\r\n" for line in text.removesuffix("\n").split("\n"))
    if file.parent.name == "hadoop":
        # This log has no time stamps of its own, so it gains an elapsed time.
        plain, gained = (read("hadoop", each)[1][0].counters for each in (text, stamped))
        assert plain.items() <= gained.items()
    else:
        assert read(file.parent.name, stamped) == read(file.parent.name, text + "\n")


@each_file
def test_only_its_own_parser_reads_a_file(file):
    text = file.read_bytes().decode()
    assert [tool for tool in tools() if read(tool, text)[1]] == looks_like(text) == [file.parent.name]


@pytest.mark.parametrize("tool", tools())
def test_long_repetitive_lines_take_no_long_time(tool):
    opening = next(file for file in RECORDED if file.parent.name == tool).read_text()[:900]
    began = time.process_time()
    for unit in ("1", " ", "1,", "{", "[", '{"a":', "a", "\n", '"', ", "):
        assert_sane(*read(tool, opening + "\n" + unit * 30_000 + "x\n")[:2])
    assert time.process_time() - began < 5
