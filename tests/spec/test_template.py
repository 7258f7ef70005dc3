import pytest

from memshift.errors import BadInput
from memshift.spec.formulas import fill
from memshift.spec.resolving import load_schedule

MIB = 2**20
FILE = """
parameters:
  MB: {paper: 1MiB, quick: 64KiB}
  pace: 100/s
  guests: 2
  data: $(256 * MB)
pool: {memory: $(1024 * MB)}
tenants:
  a: &tenant {workload: toucher, data: $data}
  b: *tenant
  guest: {<<: *tenant, count: $guests, weight: $n}
phases:
  - repeat: 3
    rotate: [a, b]
    phases:
      - {name: turn $turn, for: 2s, load: {a: $pace, guest: $(n * pace)}}
"""


@pytest.fixture
def load(write):
    return lambda settings="", text=FILE: load_schedule(f"{write('mine.yml', text)}{settings}")


def test_a_profile_picks_its_values(load):
    quick, paper = load(), load(":profile=paper")
    assert (quick.name, quick.pool.memory, quick.tenants[0].data) == ("mine", 64 * MIB, 16 * MIB)
    assert (paper.name, paper.pool.memory, paper.tenants[0].data) == (
        "mine:profile=paper",
        1024 * MIB,
        256 * MIB,
    )


def test_equal_schedules_get_one_name(load):
    assert load(":profile=quick:pace=100.0/s:MB=65536B").name == "mine"
    assert load(":pace=5/s:guests=1").name == load(":guests=1:pace=5/s").name == "mine:guests=1:pace=5/s"


def test_loads_rotate_and_counted_tenants_are_numbered(load):
    schedule = load()
    assert {each.name: each.weight for each in schedule.tenants} == {"a": 1, "b": 1, "guest1": 1, "guest2": 2}
    assert {phase.name: [each.offered for each in phase.load.values()] for phase in schedule.phases} == {
        "turn 1": [100, 0, 100, 200],
        "turn 2": [0, 100, 100, 200],
        "turn 3": [100, 0, 100, 200],
    }
    assert [each.name for each in load(":guests=0").tenants] == ["a", "b"]


def test_a_file_without_parameters_keeps_its_dollar_signs(load):
    text = """
    pool: {memory: 8MiB}
    tenants: {$a: {workload: toucher, data: 2MiB}}
    phases: [{name: $5 a day, for: 1s, load: {$a: max}}, {name: $turn, for: 1s}]
    """
    assert [phase.name for phase in load(text=text).phases] == ["$5 a day", "$turn"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$(size / time)", "1048576B/s"),
        ("$(3 * time + time / 2)", "7s"),
        ("$(round(pace / 3))", "33/s"),
        ("$(ceil(time * 0.6))", "2s"),
        ("$(percent(part / 2))", "12.5%"),
        ("$('max' if size > 0 else pace)", "max"),
        ("$(max(time, 0 * time))", "2s"),
        ("$(1 - part) costs $$5 at $pace", "0.75 costs $5 at 100/s"),
    ],
)
def test_formulas_keep_their_units(text, expected):
    assert fill(text, {"size": "2MiB", "time": "2s", "pace": "100/s", "part": "25%"}) == expected


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("$(256 * MB)", "$(256 * GB)", "mine.yml:5: unknown name 'GB'"),
        ("$(256 * MB)", "$(MB + pace)", "mine.yml:5: 65536B and 100/s have different units"),
        ("$(256 * MB)", "$(MB * MB)", "mine.yml:5: the result is no number"),
        ("$(256 * MB)", "$(MB / 0)", "mine.yml:5: 'MB / 0' cannot be calculated"),
        ("$(256 * MB)", "$(MB.value)", "mine.yml:5: a formula cannot hold"),
        ("$(256 * MB)", "$(256 * MB", "mine.yml:5: .* lacks a '\\)'"),
        ("$(256 * MB)", "5s", "mine.yml:8: data: '5s' is not a size"),
        ("{paper: 1MiB, quick: 64KiB}", "{paper: 1MiB}", "mine.yml:2: MB: give one value, or one each"),
        ("for: 2s", "for: 2.5s", "mine.yml:15: for: '2.5s' is not a whole number"),
        ("[a, b]", "[a, c]", "mine.yml:13: unknown tenant 'c'"),
        ("repeat: 3", "repeat: 1e9", "expands to more than 200,000 values"),
        ("repeat: 3", "repeat: many", "mine.yml:12: repeat: 'many' is not a number"),
        ("{a: $pace,", "{guest1: max,", "mine.yml:15: tenant 'guest1' is given two loads"),
        ("for: 2s", "for: 2s, pool: 1GiB", "mine.yml:15: the pool starts at pool.memory"),
        ("$(1024 * MB)}", "$(1024 * MB), disk_sharing: turns}", "mine.yml:6: there is no cap to share"),
    ],
)
def test_a_mistake_names_its_line(load, old, new, complaint):
    with pytest.raises(BadInput, match=complaint):
        load(text=FILE.replace(old, new))


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        (":pase=5/s", "unknown parameter 'pase': did you mean 'pace'"),
        (":profile=huge", "unknown profile 'huge'"),
        (":pace", "not of the form NAME=VALUE"),
        (":pace=1/s:pace=2/s", "given twice"),
    ],
)
def test_a_wrong_setting_is_refused(load, settings, complaint):
    with pytest.raises(BadInput, match=complaint):
        load(settings)


def test_a_schedule_without_profiles_takes_none():
    with pytest.raises(BadInput, match="unknown parameter 'profile'"):
        load_schedule("wake-up:profile=paper")


def test_a_counter_cannot_hide_a_parameter(load):
    named = FILE.replace("guests: 2", "guests: 2\n  n: 7")
    with pytest.raises(BadInput, match="the counter 'n' hides the parameter"):
        load(text=named)
    assert len(load(text=named.replace(", weight: $n", "").replace("$(n * pace)", "$pace")).tenants) == 4
