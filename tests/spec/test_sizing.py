import pytest

from memshift.spec import catalogue
from memshift.spec.resolving import load_schedule
from memshift.spec.sizing import size_warnings
from memshift.spec.summary import summarise

WAKE_UP = """
pool: {memory: 432MiB, disk: 16MiB/s}
tenants:
  a: {workload: fio-randread, data: 192MiB, share: 208MiB}
  b: {workload: fio-randread, data: 192MiB}
  c: {workload: fio-randread, data: 192MiB}
phases:
  - {name: warm-up, for: 20s, load: {a: 1000/s, b: 1000/s}, scored: false}
  - {name: b quiet, for: 8s, load: {a: 1000/s}}
  - {name: c awake, for: 32s, load: {a: 1000/s, c: 1000/s}}
"""


@pytest.fixture
def warnings(write):
    def of(settings="", old="", new=""):
        assert old in WAKE_UP
        return size_warnings(load_schedule(f"{write('mine.yml', WAKE_UP.replace(old, new))}{settings}"))

    return of


def test_a_large_schedule_has_none(warnings):
    assert warnings() == []


def test_a_small_schedule_is_told_how_much_to_grow(warnings):
    small, tight = warnings(":scale=0.25")
    assert "under 32MiB for 'b' (28MiB), 'c' (28MiB)" in small
    assert "'c' starts the phase 'c awake' with about 12MiB of the pool free" in tight
    assert tight.endswith("A schedule 3 times as large is outside that range.")
    assert warnings(":scale=0.75") == []


def test_large_tenants_can_start_in_too_little_room(warnings):
    (tight,) = warnings("", "432MiB", "396MiB")
    assert "with about 12MiB of the pool free" in tight


def test_a_pool_that_is_full_is_so_at_every_scale(warnings):
    assert warnings("", "432MiB", "384MiB") == []


def test_a_stopped_tenant_leaves_room(warnings):
    (small,) = warnings(":scale=0.25", "load: {a: 1000/s}}", "load: {a: 1000/s, b: stopped}}")
    assert "the share or the data" in small


def test_a_pool_without_contention_has_none(warnings):
    assert warnings(":scale=0.125", "432MiB", "600MiB") == []


def test_a_short_phase_is_told_how_much_to_stretch(warnings):
    (short,) = warnings("", "32s", "10s")
    assert "from 'c awake' on, 'c' is loaded for 10 s, and reading its data takes at least 12 s" in short
    assert "3 times as long" in short
    assert warnings(":stretch=3", "32s", "10s") == []


def test_a_slow_load_is_a_slow_reload(warnings):
    (short,) = warnings("", "c: 1000/s", "c: 32/s")
    assert "takes at least 96 s" in short


def test_a_slow_device_is_a_slow_reload(warnings):
    (short,) = warnings("", "disk: 16MiB/s", "device: {latency: 1ms, bandwidth: 8MiB/s}")
    assert "takes at least 24 s" in short


def test_a_small_working_set_reloads_sooner(warnings):
    assert warnings("", "c: 1000/s", "c: {rate: 32/s, working_set: 10%}") == []


def test_check_shows_them(write, warnings):
    shown = summarise(f"{write('other.yml', WAKE_UP)}:scale=0.25").splitlines()
    assert shown[-2:] == [f"Warning: {text}" for text in warnings(":scale=0.25")]


def test_a_tenant_that_its_neighbours_have_squeezed_wakes_with_too_little(write):
    rotation = (catalogue.ROOT / "schedules/rotation.yml").read_text()
    assert size_warnings(load_schedule("rotation")) == []
    (tight,) = size_warnings(load_schedule(str(write("s.yml", rotation.replace("291MiB", "267MiB")))))
    assert "with about 11MiB of the pool free" in tight
