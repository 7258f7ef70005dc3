import pytest

from memshift.errors import BadInput
from memshift.node.spec import Load
from memshift.spec import catalogue
from memshift.spec.resolving import load_schedule
from memshift.spec.trial import check_commands, program

MIB = 1 << 20
GOOD = """\
about: A test.
pool: {memory: 168MiB, swap: 0, disk: 24MiB/s}
tenants:
  a: {workload: fio-randread, data: 72MiB, share: 80MiB}
  b: {workload: fio-randread, data: 72MiB}
  c: {workload: fio-randread, data: 72MiB}
phases:
  - {for: 6s, load: {a: 1500/s, b: max}, scored: false}
  - {for: 2s, load: {a: 1500/s, b: stopped}}
  - {for: 8s, load: {a: 1500/s, c: {rate: max, working_set: 1%}}}
"""


def load(write, text):
    return load_schedule(str(write("mine.yml", text)))


def test_shares_and_loads_are_resolved(write):
    schedule = load(write, GOOD)
    assert [tenant.share for tenant in schedule.tenants] == [80 * MIB, 44 * MIB, 44 * MIB]
    assert (schedule.name, schedule.pool.disk, schedule.duration) == ("mine", 24 * MIB, 16)
    assert [(phase.start, phase.scored) for phase in schedule.phases] == [(0, False), (6, True), (8, True)]
    assert [phase.load["b"] for phase in schedule.phases] == [Load("active"), Load("stopped"), Load("idle")]
    assert schedule.phases[2].load["c"] == Load("active", None, 0.01)


def test_an_unchanged_load_keeps_its_process(write):
    schedule = load(write, GOOD)
    (load_run,) = program(schedule.tenants[0], schedule.phases, seed=1).load_runs
    assert (load_run.start, load_run.end) == (0, 16)
    assert "--rate_iops=1500 " in load_run.command and "--bs=65536 " in load_run.command


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("swap: 0", "swop: 0", 2, ["unknown key 'swop'", "did you mean 'swap'"]),
        ("phases:", "phasez:", 7, ["unknown key 'phasez'", "'phases'"]),
        ("b: max", "d: max", 8, ["unknown tenant 'd'"]),
        ("b: {workload: fio-randread", "b: {workload: fio-randred", 5, ["'fio-randred'", "'fio-randread'"]),
        ("  c: {", "  b: {", 6, ["duplicate key 'b'", "line 5"]),
        ("168MiB", "168", 2, ["'168' needs a unit"]),
        ("168MiB", "168M", 2, ["'168M'", "MiB"]),
        ("24MiB/s", "24MiB", 2, ["'24MiB' is not a speed"]),
        ("for: 2s", "for: -2s", 9, ["'-2s' is negative"]),
        ("for: 2s", "for: 1.5s", 9, ["'1.5s'", "whole number of seconds"]),
        ("for: 2s", "for: 2", 9, ["'2' needs a unit"]),
        ("for: 2s, ", "", 9, ["'for' is missing"]),
        ("80MiB", "200MiB", 4, ["'200MiB'", "beyond the pool"]),
        ("80MiB", "168MiB", 5, ["too little for tenant 'b'"]),
        ("b: max", "b: 1500", 8, ["'1500' needs a unit"]),
        ("b: max", "b: stoped", 8, ["unknown load 'stoped'", "did you mean 'stopped'"]),
        ("b: max", "b: 0.5/s", 8, ["whole rates"]),
        ("working_set: 1%", "working_set: 101%", 10, ["'101%'"]),
        ("rate: max,", "rate: idle,", 10, ["no working set"]),
        ("scored: false", "scored: perhaps", 8, ["'perhaps'"]),
        ("swap: 0", "pressure: machin", 2, ["'machin'", "'machine'"]),
        ("share: 80MiB", "params: {blok: 4KiB}", 4, ["'blok'", "'block'"]),
        ("share: 80MiB", "params: {block: 4096}", 4, ["needs a unit"]),
        ("about: A test.", "objective: slo", 1, ["needs a tenant with slo"]),
        ("  b: {", "\tb: {", 5, ["not valid YAML"]),
    ],
)
def test_a_mistake_is_named_with_its_line(write, old, new, line, words):
    assert old in GOOD
    with pytest.raises(BadInput) as refusal:
        load(write, GOOD.replace(old, new))
    assert f"mine.yml:{line}: " in str(refusal.value)
    assert all(word in str(refusal.value) for word in words), refusal.value


@pytest.mark.parametrize(
    "text", ["", "[1, 2]", "just words", "a: &a [*a]", "? [a]\n: 1", "a: 1\n---\nb: 2", "\0"]
)
def test_what_is_no_schedule_is_refused(write, text):
    with pytest.raises(BadInput, match=r"mine\.yml"):
        load(write, text)


@pytest.mark.parametrize(
    ("text", "advice"), [("pool:\n\tmemory: 1MiB", "tabs"), ("```yml\na: 1", "backticks")]
)
def test_a_slip_of_typing_or_pasting_is_named_plainly(write, text, advice):
    with pytest.raises(BadInput, match=advice):
        load_schedule(str(write("mine.yml", text)))


def test_aliases_cannot_expand_without_bound(write):
    levels = ["l0: &l0 [x]"] + [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 10)}]" for n in range(1, 12)]
    with pytest.raises(BadInput, match="expands to more than"):
        load(write, "\n".join(levels))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_files_from_windows_read_alike(write, encoding):
    path = write("mine.yml", GOOD)
    expected = load_schedule(str(path))
    path.write_bytes(GOOD.replace("\n", "\r\n").encode(encoding))
    assert load_schedule(str(path)) == expected


def test_anchors_and_merges_work(write):
    text = GOOD.replace("b: {workload", "b: &b {workload").replace(
        "c: {workload: fio-randread, data: 72MiB}", "c: {<<: *b, data: 8MiB}"
    )
    assert [tenant.data for tenant in load(write, text).tenants] == [72 * MIB, 72 * MIB, 8 * MIB]


@pytest.mark.parametrize("name", ["007", "no", "1.10", "'../$(reboot); <b>'"])
def test_a_name_stays_as_typed_and_out_of_commands(write, name):
    schedule = load(write, GOOD.replace(" c:", f" {name}:"))
    tenant = schedule.tenants[2]
    assert (tenant.name, tenant.slot) == (name.strip("'"), "t2")
    assert "reboot" not in program(tenant, schedule.phases, seed=1).load_runs[0].command


@pytest.mark.parametrize("name", catalogue.entries(catalogue.Kind.SCHEDULES))
def test_the_catalogue_is_valid(name):
    schedule = load_schedule(name)
    check_commands(schedule)
    assert schedule.about
    assert sum(tenant.share for tenant in schedule.tenants) <= schedule.pool.memory
    assert "/" in name or schedule.pool.memory < schedule.pool.ample
