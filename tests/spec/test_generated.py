"""`random:seed=N`."""

import pytest

from memshift.errors import BadInput
from memshift.spec.digest import digest
from memshift.spec.generated import schedule_content
from memshift.spec.resolving import load_schedule
from memshift.spec.sizing import SAFE_SIZE

SEEDS = range(1, 101)


@pytest.fixture(scope="module")
def schedules():
    return [load_schedule(f"random:seed={seed}") for seed in SEEDS]


def rests(schedule):
    """Yield each rest's length in reload times."""
    for tenant in schedule.tenants:
        loads = [(phase, phase.load[tenant.name]) for phase in schedule.phases]
        resting = [phase for phase, load in loads if load.state == "idle" or load.working_set < 1]
        if resting:
            assert resting[-1] is not schedule.phases[-1], "it must come back"
            yield (resting[-1].end - resting[0].start) / (tenant.data / schedule.pool.disk)


def test_the_seeds_cover_the_stated_ranges(schedules):
    assert {len(each.tenants) for each in schedules} == set(range(3, 9))
    lengths = [length for each in schedules for length in rests(each)]
    assert 1 <= min(lengths) < 1.2 and 90 < max(lengths) <= 101
    assert {(each.pool.pressure, each.pool.swap > 0) for each in schedules} == {
        (pressure, swap) for pressure in ("limit", "machine") for swap in (False, True)
    }
    params = [tenant.params for each in schedules for tenant in each.tenants]
    assert {each["memory"] for each in params} == {"file", "mapped", "anonymous"}
    assert {each["order"] for each in params} == {"random", "zipf", "hot-cold", "sequential"}
    assert {each["writes"] for each in params} == {0, 0.05}


def test_each_is_contended_and_large_enough(schedules):
    for schedule in schedules:
        assert sum(tenant.data for tenant in schedule.tenants) > schedule.pool.memory
        assert sum(tenant.share for tenant in schedule.tenants) == schedule.pool.memory
        assert min(min(tenant.data, tenant.share) for tenant in schedule.tenants) >= SAFE_SIZE
        assert len(list(rests(schedule))) >= 2 or len(schedule.tenants) < 5


def test_a_seed_means_the_same_schedule_in_every_release():
    assert digest([schedule_content(seed) for seed in range(1001, 1061)])[:16] == "d3ec4f28cf254894"


@pytest.mark.parametrize(
    ("reference", "name"),
    [("random", "random:seed=1"), ("random:seed=007", "random:seed=7"), ("random:seed=0", "random:seed=0")],
)
def test_the_name_tells_the_seed(reference, name):
    assert load_schedule(reference).name == name


def test_a_long_seed_keeps_its_digits():
    assert load_schedule(f"random:seed={2**64 + 1}").name == f"random:seed={2**64 + 1}"


def test_it_takes_the_settings_of_every_schedule():
    small, large = load_schedule("random:seed=5"), load_schedule("random:seed=5:scale=2")
    assert large.name == "random:scale=2:seed=5"
    assert (large.pool.memory, large.phases[-1].end) == (2 * small.pool.memory, 2 * small.phases[-1].end)


@pytest.mark.parametrize("seed", ["x", "1.5", "-1"])
def test_a_seed_is_a_whole_number(seed):
    with pytest.raises(BadInput, match="random:seed"):
        load_schedule(f"random:seed={seed}")


def test_a_drawn_schedule_takes_no_other_keys(tmp_path):
    (tmp_path / "mine.yml").write_text("drawn_from: 3\npool: {memory: 1GiB}\n")
    with pytest.raises(BadInput, match=r"mine.yml:2: .* takes no 'pool'"):
        load_schedule(str(tmp_path / "mine.yml"))
