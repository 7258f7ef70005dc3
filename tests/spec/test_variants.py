import json
from typing import get_args, get_origin, get_type_hints

import pytest

from memshift.campaign.artifacts.sources import keep_sources, source_file
from memshift.campaign.plan import load_suite
from memshift.errors import BadInput
from memshift.spec.catalogue import Kind, entries
from memshift.spec.device import PRESETS
from memshift.spec.document import Model
from memshift.spec.resolving import load_schedule
from memshift.spec.schedule_file import ScheduleFile
from memshift.spec.template import open_schedule
from memshift.spec.units import PositiveSize, Size
from memshift.spec.variants import SIZES

MIB = 2**20
SERVICES = """
pool: {{memory: {0}00MiB, ample: {0}000MiB, swap: {0}0MiB, disk: 16MiB/s, iops: 500}}
cache: {{memory: {0}MiB, ssd: {0}0MiB, tenants: {{a: {{memory: 3, ssd: 5}}}}}}
tenants:
  a: {{workload: fio-randread, data: {0}0MiB, share: {0}0MiB, params: {{block: 8KiB}}, slo: {{latency: 5ms}}}}
  b: {{workload: fio-randread, data: {0}0MB, weight: 2}}
phases:
  - {{for: {1}s, load: {{a: 100/s}}}}
  - {{for: {1}min, load: {{b: {{rate: 50/s, working_set: 50%}}}}, pool: {0}0MiB, cache: {{ssd: {0}MiB}}}}
"""
JOBS = """
objective: makespan
typical: {1}0s
pool: {{memory: {0}00MiB}}
tenants:
  a: {{workload: toucher-job, data: {0}0MiB, job: {{arrives: {1}s, rate: 9/s, min: {0}0MiB, max: {0}00MiB}}}}
phases:
  - {{for: {1}00s}}
"""
PLAIN = """
pool: {memory: 30MiB}
tenants:
  a: {workload: toucher, data: 20MiB, share: 15MiB}
  b: {workload: toucher, data: 10MiB, share: 15MiB}
phases:
  - {for: 5s, load: {a: 100/s}}
  - {for: 2s, load: {b: 100/s}}
"""


@pytest.fixture
def load(write):
    return lambda settings="", text=PLAIN: load_schedule(f"{write('mine.yml', text)}{settings}")


@pytest.mark.parametrize("text", [SERVICES, JOBS])
@pytest.mark.parametrize(
    ("settings", "size", "time"),
    [(":scale=4", 8, 8), (":scale=0.5", 1, 1), (":stretch=3", 2, 6), (":scale=2:stretch=0.5", 4, 2)],
)
def test_a_variant_equals_the_schedule_written_at_that_size(load, text, settings, size, time):
    varied, by_hand = load(settings, text.format(2, 2)), load("", text.format(size, time))
    assert (varied.describe(), varied.typical) == (by_hand.describe(), by_hand.typical)


def test_every_schedule_of_the_catalogue_scales():
    for name in entries(Kind.SCHEDULES):
        plain, doubled = load_schedule(name), load_schedule(f"{name}:schedule.scale=2")
        assert (doubled.pool.memory, doubled.duration) == (2 * plain.pool.memory, 2 * plain.duration)
        assert [tenant.data for tenant in doubled.tenants] == [2 * tenant.data for tenant in plain.tenants]


def test_a_fraction_rounds_phases_and_keeps_the_shares_within_the_pool(load):
    schedule = load(":scale=0.7")
    assert [phase.duration for phase in schedule.phases] == [4, 1]
    assert 0.999 * 21 * MIB < sum(tenant.share for tenant in schedule.tenants) <= schedule.pool.memory


def test_reversed_tenants_swap_slots_and_keep_their_loads(load):
    plain, turned = load(), load(":order=reversed")
    assert [(tenant.name, tenant.slot) for tenant in turned.tenants] == [("b", "t0"), ("a", "t1")]
    assert turned.phases == plain.phases


def test_rotation_moves_the_first_tenant_to_the_end(load):
    three = PLAIN.replace("30MiB}", "40MiB}").replace(
        "phases:", "  c: {workload: toucher, data: 5MiB}\nphases:"
    )
    assert [tenant.name for tenant in load(":order=rotated", three).tenants] == ["b", "c", "a"]


@pytest.mark.parametrize("device", [*PRESETS, "none"])
def test_a_device_is_as_if_the_file_named_it(load, device):
    by_hand = load("", PLAIN.replace("30MiB}", f"30MiB, device: {device}}}"))
    assert load(f":device={device}").pool == by_hand.pool


def test_think_times_and_the_sample_period_stay(load):
    text = "sample_period: 2s" + PLAIN.replace("a: 100/s", "a: {clients: 4, think: 1ms}")
    plain, scaled = load("", text), load(":scale=4", text)
    assert (scaled.sample_period, scaled.phases[0].load) == (2, plain.phases[0].load)


def test_a_device_replaces_the_pools(write):
    path = write("mine.yml", PLAIN.replace("30MiB}", "30MiB, device: {latency: 2ms}}"))
    template = open_schedule(f"{path}:device=ssd")
    assert (template.name, template.document.content["pool"]["device"]) == ("mine:device=ssd", "ssd")


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        (":scale=1.0:stretch=1:order=written:device=ssd", "mine"),
        (":stretch=2:schedule.scale=4.0:order=reversed", "mine:order=reversed:scale=4:stretch=2"),
        (":scale=.50", "mine:scale=0.5"),
    ],
)
def test_equal_variants_have_one_name(load, settings, name):
    assert load(settings).name == name


def test_a_parameter_named_scale_keeps_its_meaning(load):
    text = "parameters: {scale: 1, MB: 1MiB}" + PLAIN.replace("data: 20MiB", "data: $(20 * scale * MB)")
    own, both = load(":scale=3", text), load(":scale=3:schedule.scale=2", text)
    assert (own.name, own.tenants[0].data, own.duration) == ("mine:scale=3", 60 * MIB, 7)
    assert (both.tenants[0].data, both.duration) == (120 * MIB, 14)
    assert both.name == "mine:scale=3:schedule.scale=2"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (":scale=0", "scale is a number above 0, such as 4 or 0.5, and not '0'"),
        (":scale=-2", "scale is a number above 0"),
        (":stretch=4x", "stretch is a number above 0"),
        (":scale=2:schedule.scale=2", "'scale' is given twice"),
        (":order=reverse", "did you mean 'reversed'"),
        (":device=hd", "did you mean 'hdd'"),
        (":scael=2", "did you mean 'scale'"),
        (":scale=0.25", r"mine.yml:7: a phase lasts at least 1 s, and '2s' becomes 0.5 s \(with scale=0.25"),
        (":scale=0.05:stretch=20", r"mine.yml:3: the share .* is under 1MiB \(with scale=0.05, stretch=20\)"),
        (":stretch=1e9", "beyond the limit of 30 days"),
    ],
)
def test_a_bad_setting_is_refused(load, settings, message):
    with pytest.raises(BadInput, match=message):
        load(settings)


def test_a_fault_of_the_file_is_quoted_as_it_was_written(load):
    with pytest.raises(BadInput, match=r"mine\.yml:4: data: '10 megs' is not a size"):
        load(":scale=2", PLAIN.replace("10MiB", "10 megs"))


def test_an_input_cannot_be_scaled(load):
    with pytest.raises(BadInput, match=r"mine\.yml:4: tenant 'b' reads an input of your own"):
        load(":scale=2", PLAIN.replace("data: 10MiB", "data: 10MiB, input: mine.yml"))


def test_the_copy_that_export_takes_is_the_variant(write, tmp_path):
    suite = load_suite([f"{write('mine.yml', PLAIN)}:scale=2:order=reversed"], [])
    keep_sources(tmp_path, suite.schedules, [])
    (schedule,) = suite.schedules
    kept = load_schedule(str(source_file(tmp_path, Kind.SCHEDULES, schedule.name)))
    assert json.dumps(kept.describe()) == json.dumps(schedule.describe())


def test_plan_takes_a_scale(cli, write, tmp_path):
    done = cli("plan", write("mine.yml", PLAIN), "--scale", "4", "--json", cwd=tmp_path)
    assert {trial["schedule"] for trial in json.loads(done.stdout)["trials"]} == {"mine:scale=4"}


def size_keys(kind, path=()):
    """The path of every size that a value of this type can hold."""
    if kind in (Size, PositiveSize):
        yield ".".join(path)
    elif isinstance(kind, type) and issubclass(kind, Model):
        hints = get_type_hints(kind, include_extras=True)
        for name in kind.model_fields:
            yield from size_keys(hints[name], (*path, name))
    else:
        inner = (*path, "*") if get_origin(kind) in (dict, list) else path
        for argument in get_args(kind):
            yield from size_keys(argument, inner)


def test_no_size_of_the_file_format_is_left_unscaled():
    assert set(size_keys(ScheduleFile)) == set(SIZES)


@pytest.mark.parametrize(
    ("written", "settings", "memory", "time"),
    [
        ("{memory: 32, time: 360}", "", 32, 360),
        ("{memory: 32, time: 360}", ":scale=4", 8, 90),
        ("{memory: 32, time: 360}", ":scale=2:stretch=3", 16, 60),
        ("{memory: 32}", ":stretch=4", 32, 0.25),
    ],
)
def test_a_variant_stands_for_the_same_real_node(load, written, settings, memory, time):
    schedule = load(settings, f"real: {written}{PLAIN}")
    assert (schedule.real.memory, schedule.real.time) == (memory, time)
    assert schedule.describe() == load(settings).describe()
