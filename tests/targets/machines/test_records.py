"""What is derived from the files that two guests and their host leave. The files are made up."""

import json
from itertools import product

import pandas as pd
import pytest

from memshift.derive.trials import complete_trial
from memshift.node.spec import LEVELS, Kernel
from memshift.node.start_line import NO_START
from memshift.spec.policy import load_policy
from memshift.spec.resolving import load_schedule
from memshift.spec.trial import trial_spec

PAIR = """
    pool: {memory: 16MiB}
    cache: {memory: 4MiB, ssd: 4MiB}
    tenants:
      a: {machine: one, workload: toucher, data: 4MiB}
      b: {machine: two, workload: toucher, data: 4MiB}
    phases:
      - {for: 4s, load: {a: max, b: max}}
    """
OK = {"status": "ok", "reason": None, "cpus": 1}


def cached(second, leak):
    """Each second memory takes 100 pages, serves 10 and demotes 30. The SSD serves 5 and evicts 1."""
    rates = {
        "memory": {"puts": 100, "gets": 10, "used": 60 - leak},
        "ssd": {"moved_in": 30, "gets": 5, "evictions": 1, "used": 24},
    }
    keys = ("used", "share", "puts", "gets", "flushes", "moved_in", "evictions")
    own = {level: {key: rates[level].get(key, 0) * second for key in keys} for level in LEVELS}
    vms = {"m0": {"containers": {"t0": own | {"misses": second}}}, "m1": {"containers": {}}}
    return {"second": second, "vms": vms}


@pytest.fixture
def derive(write, tmp_path):
    def from_files(reports=(OK, OK), missed=(), answered=5, leak=0, wait=0.0):
        def log(name, rows):
            write(f"raw/{name}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))

        for index, (tenant, idle) in enumerate({"a": 0.9, "b": 0.2}.items()):
            write(f"raw/m{index}/node.json", json.dumps(reports[index]))
            rest = {"tenants": {tenant: {"footprint_bytes": index}}, "pool": {"oom_kills": index + 1}}
            rest |= {"policy_cpu_s": 0, "agent_cpu_s": 0}
            seconds = (second for second in range(5) if (index, second) not in missed)
            log(f"m{index}/counters", ({"second": s, "t": s, "idle_cpu_s": idle * s} | rest for s in seconds))
        log("host/cache", (cached(second, leak) for second in range(answered)))
        write("raw/host/host.json", json.dumps({"facts": {"host_wait": wait}}))
        schedule, kernel = (
            load_schedule(str(write("pair.yml", PAIR))),
            Kernel("6.12", None, None, "", None, {}),
        )
        return complete_trial(tmp_path, trial_spec(schedule, load_policy("doubledecker"), kernel, 1), {})

    return from_files


def test_the_guests_figures_are_joined(derive):
    record = derive(missed=[(1, 2)])
    a, b = record["phases"]
    assert (a["machine"], a["footprint_bytes"], b["machine"], b["footprint_bytes"]) == ("one", 0, "two", 1)
    assert (record["oom_kills"], record["missed_samples"], record["cpu_busy"]) == (3, 1, 0.8)
    assert (a["cache_memory_puts"], a["cache_demotions"], a["cache_ssd_bytes"]) == (400, 120, 60 * 4096)
    assert b["cache_memory_puts"] == 0
    assert (record["policy_cautions"], record.get("cautions")) == ([], None)


@pytest.mark.parametrize(("leak", "expected"), [(0, 0), (10, 0.15)])
def test_the_balance_shows_pages_that_no_counter_explains(derive, leak, expected):
    assert derive(leak=leak)["cache_imbalance"] == expected


def test_a_dead_stores_counters_are_unknown_and_not_zero(derive, tmp_path):
    assert derive(answered=3)["phases"][0]["cache_memory_gets"] is None
    samples = pd.read_parquet(tmp_path / "samples.parquet").set_index(["tenant", "t"])
    assert list(samples["cache_memory_gets"].dropna().index) == sorted(
        product("ab", (1, 2)), key=lambda at: at[1]
    )


def test_the_guest_that_ended_the_trial_gives_the_reason(derive):
    record = derive([{"status": "failed", "reason": NO_START}, {"status": "failed", "reason": "no swap"}])
    assert (record["status"], record["reason"]) == ("failed", "two: no swap")


def test_a_busy_host_and_prices_out_of_order_are_told(derive):
    prices = OK | {"memory_hit_us": 40, "ssd_hit_us": 200, "disk_read_us": 30}
    record = derive([prices, prices | {"disk_read_us": 50}], wait=0.3)
    assert "30% of the time" in record["cautions"][0]
    (caution,) = record["policy_cautions"]
    assert caution.startswith("an SSD hit (200 µs) cost no less than a disk read (40 µs)")
