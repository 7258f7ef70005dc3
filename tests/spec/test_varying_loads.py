"""Loads that follow a series, a list of arrivals or a daily cycle."""

import subprocess
import sys
from dataclasses import asdict

import pytest

from memshift.campaign.artifacts import trust_check
from memshift.campaign.artifacts.sources import keep_sources, source_file
from memshift.errors import BadInput
from memshift.node.rests import split_at_rests
from memshift.node.spec import Kernel, Load, TrialSpec
from memshift.spec.catalogue import Kind
from memshift.spec.policy import load_policy
from memshift.spec.resolving import load_schedule
from memshift.spec.summary import summarise
from memshift.spec.trial import program, trial_spec

RATES = """Time,web,backup,late
2026-01-01 00:00:00,10,0,
2026-01-01 01:00:00,30,0,4
2026-01-01 02:00:00,0.5,100,6
2026-01-01 03:00:00,20,0,8
"""
LOG = "time,client\n100.25,alice\n100.5,bob\n102.0,bob\n103.75,eve\n"
WEB = "series: rates.csv, column: web"


@pytest.fixture
def written(write):
    write("rates.csv", RATES)
    write("log.csv", LOG)

    def schedule(*phases, workload="toucher"):
        lines = ["pool: {memory: 64MiB}", f"tenants: {{a: {{workload: {workload}, data: 8MiB}}}}", "phases:"]
        lines += [f"  - {{for: {seconds}s, load: {{a: {{{load}}}}}}}" for seconds, load in phases]
        return str(write("s.yml", "\n".join(lines)))

    return schedule


def offered(reference):
    phases = load_schedule(reference).phases
    return [phase.offered_in("a", second) for phase in phases for second in range(phase.start, phase.end)]


@pytest.mark.parametrize(
    ("keys", "counts"),
    [
        ("speed: 1800", [10, 10, 30, 30, 1, 0, 20, 20]),
        ("speed: 7200, times: 4", [80, 41]),
        ("speed: 3600, from: 1h", [30, 1, 20]),
        ("from: '2026-01-01 00:59:58.5'", [10, 20, 30]),
    ],
)
def test_each_second_gets_the_mean_of_its_part_of_the_series(written, keys, counts):
    assert offered(written((len(counts), f"{WEB}, {keys}"))) == counts


def test_a_load_goes_on_into_the_next_phase_and_another_starts_afresh(written):
    load = f"{WEB}, speed: 3600"
    reference = written((1, load), (1, f"{load}, working_set: 50%"), (2, f"{load}, from: 0"), (1, load))
    assert offered(reference) == [10, 30, 10, 30, 1]
    loads = [phase.load["a"] for phase in load_schedule(reference).phases]
    assert [(load.rate, load.working_set) for load in loads] == [(10, 1), (30, 0.5), (20, 1), (1, 1)]


def test_a_phase_in_which_nothing_is_due_is_idle(written):
    load = "series: rates.csv, column: backup, speed: 3600"
    assert load_schedule(written((2, load), (2, load))).phases[0].load["a"] == Load("idle")


def test_arrivals_keep_their_times_and_cost_one_load_run(written):
    schedule = load_schedule(written((4, "arrivals: log.csv")))
    assert schedule.phases[0].load["a"].curve.lines() == "2 0 250000\n1 750000\n0\n1 500000\n"
    assert len(program(schedule.tenants[0], schedule.phases, seed=1).load_runs) == 1
    spec = trial_spec(schedule, load_policy("stock"), Kernel("6", None, None, "", None, {}), seed=1)
    assert TrialSpec.from_json(asdict(spec)).phases == schedule.phases
    assert offered(written((2, "arrivals: log.csv, speed: 2"))) == [3, 1]
    assert offered(written((4, "arrivals: log.csv, times: 0.5"))) == [1, 1, 0, 0]


def test_a_daily_cycle_runs_from_low_to_high_and_its_bursts_follow_the_seed(written):
    def day(more=""):
        return offered(written((200, f"daily: {{low: 100/s, high: 900/s, day: 100s{more}}}")))

    plain = day()
    assert [plain[0], plain[50], plain[100], sum(plain) / 200] == pytest.approx([100, 900, 100, 500], abs=1)
    assert day(", peak: 25%")[25] == pytest.approx(900, abs=1)
    bursts = ", bursts: {count: 2, times: 3, for: 5s}, seed: "
    extra = [burst / usual - 1 for burst, usual in zip(day(bursts + "7"), plain, strict=True)]
    assert (max(extra), sum(extra)) == pytest.approx((2, 4 * 5 * 2), rel=0.02)
    assert day(bursts + "7") == day(bursts + "7") != day(bursts + "8")


@pytest.mark.parametrize("setting", ["stretch=2", "scale=2"])
@pytest.mark.parametrize(
    ("seconds", "load", "within"),
    [
        (4, f"{WEB}, speed: 3600", 0.5),
        (4, "arrivals: log.csv", 0.5),
        # A second in which a burst starts has the cycle's value of its middle.
        (100, "daily: {low: 0, high: 90/s, day: 100s, bursts: {count: 2, for: 9s}}", 2),
    ],
)
def test_longer_phases_play_the_same_curve_at_the_same_rates(written, seconds, load, within, setting):
    reference = written((seconds, load))
    usual, longer = offered(reference), offered(f"{reference}:{setting}")
    means = [(longer[at] + longer[at + 1]) / 2 for at in range(0, len(longer), 2)]
    assert means == pytest.approx(usual, abs=within)


def test_the_id_follows_what_the_load_reads(written, write):
    reference = written((4, f"{WEB}, speed: 3600"))
    before = load_schedule(reference).describe()
    write("rates.csv", RATES.replace(",100,", ",9999,"))
    assert load_schedule(reference).describe() == before
    write("rates.csv", RATES.replace(",10,", ",20,").replace("03:00:00,20,", "03:00:00,10,"))
    assert load_schedule(reference).describe() != before


def test_a_stored_copy_stands_alone_and_holds_no_other_column(written, tmp_path):
    late = "series: rates.csv, column: late, from: 1h, speed: 1000"
    reference = written((2, late), (2, late), (3, "arrivals: log.csv, from: 0.1s"), (2, f"{WEB}, gaps: zero"))
    schedule = load_schedule(f"{reference}:stretch=3")
    keep_sources(tmp_path / "out", [schedule], [])
    for name in ("rates.csv", "log.csv"):
        (tmp_path / name).unlink()
    copy = source_file(tmp_path / "out", Kind.SCHEDULES, schedule.name)
    assert load_schedule(str(copy)).phases == schedule.phases
    assert not any("alice" in file.read_text() for file in copy.parent.glob("*.csv"))
    assert list(trust_check.in_schedule(copy)) == []
    copy.write_text(copy.read_text().replace("load-1.csv", "../../other.csv"))
    with pytest.raises(BadInput, match="lies outside"):
        list(trust_check.in_schedule(copy))


def test_an_oracle_is_told_of_long_rests_only(written):
    def states(speed):
        load = f"series: rates.csv, column: backup, speed: {speed}"
        parts = split_at_rests(load_schedule(written((14400 // speed, load))).phases)
        return [(part.start, part.end, part.load["a"].state) for part in parts]

    assert states(360) == [(0, 20, "idle"), (20, 30, "active"), (30, 40, "idle")]
    assert states(900) == [(0, 16, "active")]


def test_check_says_what_is_offered(written):
    assert "series 1 to 30/s (mean 15.2)" in summarise(written((4, f"{WEB}, speed: 3600")))


@pytest.mark.parametrize(
    ("load", "complaint"),
    [
        (f"{WEB}, speed: 3600", "lasts from 2026-01-01 00:00:00 to .* 04:00:00, but 10 s.*`speed: 1440`"),
        ("series: rates.csv, column: late", "lasts from 2026-01-01 01:00:00.*Change `from`"),
        ("arrivals: log.csv", "lasts from 100.25s to 103.75s, but 10 s"),
        ("series: rates.csv", "has 3 series, so name one"),
        ("series: rates.csv, column: wbe", "no series 'wbe', only 'web'"),
        ("series: absent.csv", "there is no file 'absent.csv'"),
        (f"{WEB}, from: noon", "from: 'noon' is not a time"),
        (f"{WEB}, rate: 5/s", "'series' takes no 'rate'"),
        ("arrivals: log.csv, gaps: zero", "'arrivals' takes no 'gaps'"),
        ("arrivals: log.csv, speed: 0.3, times: 1e6", "over 500,000 arrivals"),
        ("rate: 5/s, speed: 2", "'speed' needs 'series' or 'arrivals'"),
        ("daily: {low: 9/s, high: 5/s, day: 9s}", "'low' is more than 'high'"),
        ("daily: {low: 1/s, high: 5/s, day: 9s, seed: 1}", "there are none"),
        ("daily: {low: 1/s, high: 5/s, day: 9s, bursts: {count: 2, for: 5s}}", "do not fit"),
    ],
)
def test_a_mistake_is_refused_with_its_line(written, load, complaint):
    with pytest.raises(BadInput, match=f"s.yml:4: .*{complaint}"):
        load_schedule(written((10, load)))


def test_a_tool_that_keeps_one_rate_is_refused(written):
    assert load_schedule(written((4, WEB), workload="redis"))
    with pytest.raises(BadInput, match="fio-randread cannot follow a load that varies"):
        load_schedule(written((4, WEB), workload="fio-randread"))


def test_a_schedule_without_a_file_loads_no_pandas(written):
    code = "import sys, memshift.spec.resolving as s; s.load_schedule(sys.argv[1])"
    code += "; sys.exit('pandas' in sys.modules)"
    subprocess.run(
        [sys.executable, "-c", code, written((4, "daily: {low: 0, high: 9/s, day: 4s}"))], check=True
    )
