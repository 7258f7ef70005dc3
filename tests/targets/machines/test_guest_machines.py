"""Several guests in one trial, under ordinary policies."""

import pytest

from memshift.spec.units import MIB

pytestmark = pytest.mark.guest

# The pool would hold both tenants' data, but `small` has only a quarter of it.
PAIR = """
    pool: {memory: 24MiB, disk: 4MiB/s}
    tenants:
      a: {machine: small, workload: toucher, data: 8MiB, share: 6MiB, params: &file {memory: file}}
      b: {machine: large, workload: toucher, data: 8MiB, params: *file}
    phases:
      - {for: 3s, load: &both {a: 1500/s, b: 1500/s}, scored: false}
      - {name: steady, for: 2s, load: *both}
      - {name: squeezed, for: 2s, load: *both, pool: 8MiB}
    """


@pytest.mark.parametrize("clock", ["virtual", pytest.param("wall", marks=pytest.mark.slow)])
def test_each_machine_has_its_part_of_the_pool_and_no_more(trials, clock):
    results = trials(PAIR, ["stock"], clock=clock)
    rows = results.phases.set_index(["phase", "tenant"])
    assert dict(rows["machine"]["steady"]) == {"a": "small", "b": "large"}
    assert 5 * MIB < rows["footprint_bytes"]["steady", "a"] <= 6 * MIB
    assert rows["footprint_bytes"]["steady", "b"] > 8 * MIB
    assert rows["read_bytes"]["steady", "b"] < MIB < rows["read_bytes"]["steady", "a"]
    assert rows["achieved"].min() > 0
    last = results.samples[results.samples["t"] == 7].set_index("tenant")["footprint_bytes"]
    assert last["a"] <= 2 * MIB < last["b"] <= 6 * MIB
    assert 0 < results.trials["cpu_busy"].item() <= 1
    assert ("host_wait" in results.trials) == (clock == "wall")


@pytest.mark.slow
def test_guests_that_lack_a_knob_say_so_and_none_waits_for_ever(trials):
    results = trials(PAIR.replace(", pool: 8MiB", ""), ["doubledecker"], expect="unsupported")
    assert "use the kernel doubledecker-6.12" in results.trials["reason"].item()
