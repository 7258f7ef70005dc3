"""Each measure that is more than a column, on a case worked out by hand."""

import math

import pandas as pd
import pytest

from memshift.analysis import tidy
from memshift.analysis.measures import MEASURES, TrialData

MIB = 2**20
BUSY, RARE = ({"state": "active", "rate": rate, "working_set": 1.0} for rate in (100, 2))


def trial(phases, tenants, columns, /, events=(), pool=100 * MIB, **tables):
    """`columns` gives each tenant's value in each second."""
    start, described, rows = 0, [], []
    for number, phase in enumerate(phases, start=1):
        described.append({"name": str(number), "start": start, "scored": True, "load": {}} | phase)
        for second in range(start, start := start + phase["duration"]):
            labels = {"t": second + 1, "phase": str(number), "scored": described[-1]["scored"]}
            for name in tenants:
                rows.append(
                    labels | {"tenant": name} | {key: own[name][second] for key, own in columns.items()}
                )
    schedule = {"phases": described, "tenants": tenants, "pool": {"memory": pool}}
    tables = {"samples": pd.DataFrame(rows), "phases": pd.DataFrame(columns=["phase", "tenant"])} | tables
    return TrialData({}, schedule, {}, tables.__getitem__, lambda: list(events), None)


def value(name, data, **where):
    table = MEASURES[name].rows(data).assign(trial="only")
    selection = {key: [level] for key, level in where.items()}
    return tidy.per_trial(table, selection, [], MEASURES[name].additive)["value"].item()


def mib(*sizes):
    return [size * MIB for size in sizes]


def test_seconds_are_averaged_tenants_summed_and_warm_up_left_out():
    phases = [{"duration": 1, "scored": False}, {"duration": 3}]
    rates = {"a": [999, 1, 20, 9], "b": [999, 4, 4, 4]}
    data = trial(phases, {"a": {}, "b": {}}, {"throughput": rates})
    assert value("throughput", data) == 14
    assert value("throughput", data, phase="1", tenant="a") == 999
    assert value("median_throughput", data, tenant="a") == 9
    assert value("lowest_throughput", data, tenant="a") == 9
    assert value("work", data) == pytest.approx(42e-6)


@pytest.mark.parametrize(("workload", "lowest"), [("fio-randread", 40), ("mysql", 110), ("mine", 110)])
def test_a_dip_as_a_phase_begins_counts_unless_the_client_is_new(workload, lowest):
    phases = [
        {"duration": 1, "load": {"a": BUSY, "b": RARE}},
        {"duration": 3, "load": {"a": BUSY, "b": BUSY}},
    ]
    rates, capped = [100, 40, 160, 110], [100, 40, 100, 100]
    columns = {"throughput": {"a": rates, "b": rates}, "goodput": {"a": capped, "b": capped}}
    data = trial(phases, {name: {"workload": workload} for name in "ab"}, columns)
    assert [value("lowest_throughput", data, phase="2", tenant=name) for name in "ab"] == [lowest, 110]
    assert value("median_goodput", data, phase="2", tenant="a") == 100


def test_an_unknown_footprint_is_not_taken_for_zero():
    data = trial(
        [{"duration": 2}], {"a": {}, "b": {}}, {"footprint_bytes": {"a": mib(1, 3), "b": mib(math.nan, 5)}}
    )
    assert value("footprint", data) == 8


@pytest.fixture
def timed():
    """One slow second holds few requests, so the phase's own p99 is far from the mean of its seconds'."""
    columns = {
        "p99_ms": {"a": [0.5, 66, 0.5, 2], "b": [1, 1, 1, 1]},
        "mean_ms": {"a": [0.1, 10, 0.1, 1], "b": [1, 1, 1, 1]},
        "throughput": {"a": [995, 10, 995, 1000], "b": [0, 0, 0, 1000]},
    }
    rows = [("1", "a", 0.73, 0.15, "histogram"), ("2", "a", 2, 1, "histogram"), ("2", "b", 1, 1, "seconds")]
    phases = pd.DataFrame(rows, columns=["phase", "tenant", "p99_ms", "mean_ms", "percentiles_from"])
    return trial([{"duration": 3}, {"duration": 1}], {"a": {}, "b": {}}, columns, phases=phases)


@pytest.mark.parametrize(
    ("where", "p99", "name"),
    [
        ({"phase": "1", "tenant": "a"}, 0.73, "p99"),
        ({"tenant": "a"}, 2, "highest p99"),
        ({"tenant": "b"}, 1, "mean of each second's p99"),
        ({"tenant": "a", "t": "2"}, 66, "p99 of a second"),
    ],
)
def test_a_percentile_is_the_phase_table_s_or_is_named_for_what_it_is(timed, where, p99, name):
    assert value("p99_latency", timed, **where) == p99
    table = MEASURES["p99_latency"].rows(timed).assign(trial="only")
    assert tidy.percentile_name(table, {key: [each] for key, each in where.items()}, []).format("p99") == name


def test_a_mean_latency_is_a_mean_over_requests(timed):
    assert value("mean_latency", timed, phase="1", tenant="a") == pytest.approx(0.15)
    assert value("mean_latency", timed) == pytest.approx((2000 * 0.15 + 2000 * 1) / 4000)


def test_a_level_is_bridged_between_readings_and_its_phase_agrees_with_the_table():
    readings = {"footprint_bytes": {"a": mib(math.nan, 2, math.nan, 8), "b": mib(math.nan, 1, math.nan, 1)}}
    phases = pd.DataFrame({"phase": "1", "tenant": ["a", "b"], "footprint_bytes": mib(6, 1)})
    data = trial([{"duration": 4}], {"a": {}, "b": {}}, readings, phases=phases)
    assert value("footprint", data, t="3") == 5 + 1
    assert math.isnan(value("footprint", data, t="1"))
    assert value("footprint", data, tenant="a") == 6


def test_no_interval_of_a_measure_goes_below_zero():
    values = pd.DataFrame({"x": list("aaabbbcc"), "value": [0.1, 0.1, 9, -1, -1, 9, 1, 2]})
    positive, signed, few = tidy.summarise(values, ["x"])["low"]
    assert positive == 0 and signed < -1 and math.isnan(few)


def test_tracking_is_footprint_over_demand():
    phases = [
        {"duration": 3, "load": {"a": BUSY | {"working_set": 0.1}}},
        {"duration": 1, "load": {"a": BUSY}},
    ]
    data = trial(phases, {"a": {"data": 40 * MIB}}, {"footprint_bytes": {"a": mib(20, 10, 10, 38)}})
    assert (value("demand", data), value("tracking", data)) == (13, 1.5)


def test_a_tenant_is_satisfied_when_it_meets_its_objective_or_serves_all_that_is_offered():
    slo = {"latency": None, "statistic": "p99", "throughput": 80}
    columns = {"offered": {"a": [100, 100, 100, 10]}, "throughput": {"a": [99, 85, 70, 10]}}
    data = trial([{"duration": 4}], {"a": {"slo": slo}}, columns | {"p99_ms": {"a": [1] * 4}})
    assert list(MEASURES["colour"].rows(data)["value"]) == [2, 1, 0, 2]
    assert value("satisfied", data) == 75


@pytest.mark.parametrize("rest", [RARE, BUSY | {"working_set": 0.01}])
def test_the_worst_tenant_counts_its_active_phases_only(rest):
    phases = [{"duration": 1, "load": dict.fromkeys("abc", BUSY) | {name: rest}} for name in "abc"]
    goodput = {"a": [100, 50, 60], "b": [90, 2, 100], "c": [100, 100, 2]}
    data = trial(
        phases, dict.fromkeys("abc"), {"goodput": goodput, "pglost": {name: [700, 5, 6] for name in "abc"}}
    )
    assert (value("worst_work", data), value("worst_lost", data)) == (110, 11)


def note(t, tenant=None, **inputs):
    return {"t": t, "kind": "note", "tenant": tenant, "inputs": inputs}


def test_a_phases_last_reading_was_taken_within_it():
    events = [note(t, "a", idle_ratio=ratio) for t, ratio in ((0.5, 0.1), (1.9, 0.8), (2.1, 0.3), (4.2, 1))]
    events.append(note(1.95, "a", idle_ratio={"a": 0.8}) | {"kind": "decision"})
    data = trial([{"duration": 2}, {"duration": 2}], {"a": {}}, {}, events)
    assert [value("last_idle_ratio", data, phase=phase) for phase in "12"] == [0.8, 0.3]


@pytest.fixture
def squeezed():
    """The pool shrinks in second 2, and falls below the data in seconds 3 and 4."""
    phases = [{"duration": 1}, {"duration": 1, "pool": 70 * MIB}, {"duration": 2, "pool": 30 * MIB}]
    tenants = {
        "x-low": {"data": 20 * MIB, "share": 5 * MIB, "weight": 1},
        "x-high": {"data": 40 * MIB, "share": 10 * MIB, "weight": 2},
    }
    usage = {"x-low": mib(20, 20, 15, 4), "x-high": mib(40, 40, 20, 28)}
    events = [note(3.01, soft_pages=90, global_pages=10, soft_calls=3, soft_call_pages=768)]
    events += [note(0.5, soft_pages=10, global_pages=90), note(3.01, "x-low", uncharged_pages=40)]
    events += [note(3.01, "x-high", uncharged_pages=50)]
    rates = {"x-low": [9, 9, 4, 2], "x-high": [9, 9, 1, 1]}
    return trial(phases, tenants, {"footprint_bytes": usage, "throughput": rates}, events)


@pytest.mark.parametrize(("left", "kept"), [(9, 0.45), (19, math.nan)])
def test_gold_that_pays_before_silver_is_empty_has_a_value(left, kept):
    phases = [{"duration": 1}, {"duration": 1, "pool": 30 * MIB}]
    tenants = {"gold": {"weight": 9, "data": 20 * MIB}, "silver": {"weight": 1, "data": 20 * MIB}}
    data = trial(phases, tenants, {"footprint_bytes": {"gold": mib(20, left), "silver": mib(20, 11)}})
    assert MEASURES["gold_kept"].compute(data) == pytest.approx(kept, nan_ok=True)


def test_a_total_counts_late_readings_once_and_has_no_gaps():
    events = [note(at, soft_pages=256) for at in (0.5, 2.1, 2.9)]
    data = trial(
        [{"duration": 1}, {"duration": 3}], {"x": {}}, {"footprint_bytes": {"x": mib(1, 1, 1, 1)}}, events
    )
    rows = MEASURES["soft_reclaimed"].rows(data)
    assert list(rows["value"]) == [1, 1, 3, 3] and rows["phase"].nunique() == 2
    assert MEASURES["lost"].rows(data).empty and MEASURES["usage_ratio"].rows(data).empty


def test_measures_of_a_shrinking_pool(squeezed):
    assert value("ratio_error", squeezed, pair="x") == pytest.approx((2 / 3 + 5) / 2)
    assert value("median_usage_ratio", squeezed, stage="squeezed") == pytest.approx(20 / 15)
    assert [value("median_excess_ratio", squeezed, stage=each) for each in ("calm", "squeezed")] == [2, 1]
    assert value("squeezed_throughput", squeezed, tenant="x-low") == 3
    assert value("unevenness", squeezed) == pytest.approx((5 / 35 + 24 / 32) / 2)
    assert value("gold_kept", squeezed) == 0.7
    assert (value("soft_share", squeezed), value("soft_share_in_excess", squeezed)) == (0.5, 0.9)
    assert (value("loss_balance", squeezed), value("request_size", squeezed)) == (0.8, 1)


def test_preempting_several_jobs_lasts_from_the_first_start_to_the_last_end():
    timings = pd.DataFrame(
        {"operation": ["suspend", "suspend", "resume"], "t": [5, 6, 9], "seconds": [2, 2.5, 1]}
    )
    data = trial([], {}, {}, timings=timings)
    assert value("suspend_time", data) == 3
    assert math.isnan(value("pause_time", data))


def test_the_usable_share_is_read_once_all_containers_swap():
    columns = {
        "swap_bytes": {"a": [0, 1, 1], "b": [0, 0, 1]},
        "file_bytes": {"a": [0] * 3, "b": mib(1, 1, 1)},
    }
    columns["anon_bytes"] = {"a": mib(5, 9, 9), "b": mib(5, 7, 8)}
    data = trial([{"duration": 3}], {name: {"share": 10 * MIB} for name in "ab"}, columns)
    assert value("usable_share", data) == 90
