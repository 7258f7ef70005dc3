"""The proactive policies in real guests. Nothing presses on these pools, so `stock` gives nothing back."""

import pytest

pytestmark = [pytest.mark.guest, pytest.mark.xdist_group("proactive-policies")]

SMALL = """
pool: {memory: 40MiB, swap: 64MiB, pressure: machine}
tenants:
  heap: {workload: toucher, data: 12MiB}
  cache: {workload: toucher, data: 12MiB, params: {memory: file}}
phases:
  - {for: 1s, load: {cache: 4000/s}}
  - {for: 3s, load: {heap: {rate: 200/s, working_set: 3%}, cache: {rate: 200/s, working_set: 3%}}}
"""
# Steps large enough to show within three seconds.
QUICK = ["senpai:speedup=20:max_probe=10%", "tmo:speedup=100:reclaim_ratio=1%"]
DAMON = "damon:speedup=100:min_age=50s:quota_time=10%"
OTHERS = [
    "oomd:speedup=100:max_probe=20%",
    "oomd-immediate:speedup=100:max_probe=20%",
    "oomd-immediate:speedup=100:max_probe=20%:probe_with=memory.high",
    DAMON,
]
PROACTIVE = ["senpai", "oomd", "oomd-immediate", "tmo", "damon", "contention"]


@pytest.fixture(scope="module")
def stock(trials, trial_of):
    return trial_of(trials(SMALL, ["stock"]), "stock")


def test_a_load_of_one_second_counts_its_work(stock):
    first = stock.samples.query("offered == 4000")
    assert first["goodput"].item() == pytest.approx(4000, rel=0.15)


def swapped_out_the_heap(trial):
    return trial.mib()["heap"] < 11 and trial.mib(column="swap_bytes")["heap"] > 2


@pytest.mark.parametrize("policy", [*QUICK, *(pytest.param(each, marks=pytest.mark.slow) for each in OTHERS)])
def test_a_policy_takes_cold_pages_that_stock_leaves(trials, trial_of, stock, policy):
    trial = trial_of(trials(SMALL, [policy]), policy)
    assert swapped_out_the_heap(trial), trial.mib()
    assert not swapped_out_the_heap(stock)
    assert trial.events("decision") and all(event["inputs"] for event in trial.events("decision"))
    assert trial.cpu_share(since=0) > 2 * stock.cpu_share(since=0)


def test_contention_makes_kswapd_take_cold_pages(trials, trial_of, stock):
    # Whose pages go is for kswapd to say, and it may come to rest before it reaches the heap.
    policy = "contention:speedup=4:rrt=25%"
    trial = trial_of(trials(SMALL, [policy]), policy)
    assert trial.mib().sum() < stock.mib().sum() - 6
    assert trial.events("decision") and all(event["inputs"] for event in trial.events("decision"))
    assert trial.cpu_share(since=0) > 2 * stock.cpu_share(since=0)


@pytest.mark.slow
def test_each_policy_gives_back_cold_memory(trials):
    results = trials("cold-memory", ["stock", *PROACTIVE, "partition", "ample"])
    given_back = results.scores().set_index("policy")["consolidation"]
    assert abs(given_back["stock"]) < 0.01
    assert (given_back[PROACTIVE].drop("tmo") >= 0.1).all(), given_back
    # TMO takes 0.05% every 6 s, so over half an hour its mean cannot reach a tenth.
    its_law = sum(1 - 0.9995**step for step in range(300)) / 300
    assert given_back["tmo"] == pytest.approx(its_law, abs=0.005)


@pytest.mark.slow
def test_zswap_takes_pages_that_compress_without_a_write_to_disk(trials, trial_of):
    schedule = """
        pool: {memory: 32MiB, swap: 32MiB, disk: 24MiB/s}
        tenants: {a: {workload: toucher, data: 2MiB, params: {compressible: 75%}}}
        phases: [{for: 2s, load: {a: 10/s}}]
    """
    policy = "oomd-immediate:speedup=100:max_probe=80%:min_size=0:memory_pressure=100%:io_pressure=100%"
    packed, plain = (
        trial_of(trials(schedule, [policy], kernel=kernel), policy).samples
        for kernel in ("debian-6.12-zswap", "debian-6.12")
    )
    assert packed["swap_bytes"].max() > 100 << 10
    assert packed["write_bytes"].sum() < plain["write_bytes"].sum() / 4
    # The compressed pages stay in the footprint.
    rest = [each.eval("footprint_bytes - anon_bytes - file_bytes").iloc[-1] for each in (packed, plain)]
    assert rest[0] > rest[1] + packed["swap_bytes"].iloc[-1] / 20


@pytest.mark.parametrize("kernel", ["debian-6.12", pytest.param("debian-latest", marks=pytest.mark.slow)])
def test_damon_finds_the_memory_of_user_mode_linux(trials, trial_of, kernel):
    trial = trial_of(trials(SMALL, [DAMON], target="uml", kernel=kernel), DAMON)
    assert swapped_out_the_heap(trial), trial.mib()
