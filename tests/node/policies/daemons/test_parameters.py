"""What the daemons refuse before anything boots, and how they declare their scaling."""

import pytest

from memshift.build.programs import policy_programs
from memshift.errors import BadInput
from memshift.spec.policy import load_policy
from memshift.spec.resolving import load_schedule

PROACTIVE = ("senpai", "oomd", "oomd-immediate", "tmo", "damon", "contention")
PROACTIVE += ("katalyst-psi", "katalyst-refault")


@pytest.mark.parametrize(
    ("reference", "complaint"),
    [
        ("senpai:interval=0", "interval must be more than 0"),
        ("senpai:max_size=1MiB", "max_size must be at least"),
        ("senpai:speedup=5000", "at least 1 ms"),
        ("senpai:pressure=0", "at least 1 µs"),
        ("senpai:shrink=0", "shrink must be more than 0"),
        ("oomd:max_probe=0%", "max_probe must be above 0%"),
        ("oomd:io_pressure=1%", "io_pressure has no effect without immediate_backoff"),
        ("oomd-immediate:coeff_probe=3", "coeff_probe has no effect with immediate_backoff"),
        ("tmo:memory_pressure=0%", "memory_pressure must be above 0%"),
        ("tmo:swap_limit=0", "swap_limit must be more than 0"),
        ("damon:min_age=1s:speedup=100", "ages count in 0.1 s"),
        ("damon:max_regions=5", "max_regions must be from 10"),
        ("damon:aggregate=1ms", "aggregate must be from 0.005"),
        ("contention:rrt=0%", "rrt must be above 0%"),
        ("contention:threads=257", "threads must be from 1 to 256"),
        ("contention:block_size=1MiB", "block_size must be from 1 to 4096"),
        ("contention:pg_acc_times=0", "pg_acc_times must be from 1"),
        ("contention:min_chunks=0", "min_chunks must be more than 0"),
        ("idle-ratio:cpu=0%", "cpu must be above 0%"),
        ("rotate-ratio:scan=1KiB", "shrink must be 0 or at least a page"),
        ("katalyst-psi:accuracy=90%", "accuracy has no effect under the law psi"),
        ("katalyst-refault:memory_pressure=1%", "memory_pressure has no effect under the law refault"),
        ("koordinator:wmark_scale=95%", "wmark_scale must be less than wmark_ratio"),
        ("activity-gated:hold=100ms", "hold must be at least 0.25"),
        ("shadow-hits:credit=0", "credit must be more than 0"),
        ("min-ttl:ttl=0s", "ttl must be from 0.001"),
        ("ample+min-ttl", "only a monitor can join it"),
        ("low+koordinator:low_limit=50%", "both set memory.low"),
        ("senpai+oomd", "both set memory.high"),
        ("tmo+oomd-immediate", "both set memory.reclaim"),
        ("high+contention", "both set memory.high"),
        ("dc+idle-ratio", "both set memory.victim_policy"),
        ("damon+idle-ratio:rank=false", "both set the cgroup memshift-daemon"),
    ],
)
def test_bad_input_is_refused(reference, complaint):
    with pytest.raises(BadInput, match=complaint):
        load_policy(reference)


def test_contention_refuses_a_pool_that_kswapd_does_not_serve():
    with pytest.raises(BadInput, match="pressure: machine"):
        load_policy("contention").check_fits(load_schedule("wake-up"))


@pytest.mark.parametrize("name", PROACTIVE)
def test_the_catalogue_keeps_the_true_time_constants_and_declares_its_shrinking(name):
    policy = load_policy(name)
    assert policy.parts[0].scaling().keys() == {"shrink"}
    assert not policy.unscaled.parts[0].scaling()


def test_only_a_policy_with_a_program_brings_one():
    assert not policy_programs(load_policy("low+senpai+damon").mechanisms)
    (path,) = policy_programs(load_policy("ample+idle-ratio").mechanisms)
    assert path.endswith("/memshift/node/programs/idlescan")
