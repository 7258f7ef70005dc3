import pytest

from .bare_guest import numbers

pytestmark = [pytest.mark.guest, pytest.mark.slow]


def test_ten_minutes_of_churn_leave_lockdep_and_kasan_silent(shell, debug):
    script = """
        zcat /proc/config.gz | grep -cE '^CONFIG_(KASAN|PROVE_LOCKING)=y' | sed s/^/checkers=/
        churn 600
        awk '/debug_locks/ { print "lockdep_alive=" $2 }' /proc/lockdep_stats
    """
    seen = numbers(shell(debug, script, cpus=2, deadline=3600))

    assert (seen["checkers"], seen["lockdep_alive"]) == (2, 1)
    assert min(seen["removals"], seen["switches"]) >= 20
    assert min(seen["kswapd"], seen["direct"]) > 0
    for policy in ("removed", "soft", "order", "dc", "acdc", "sacdc", "memoplight", "weights"):
        assert seen[f"{policy}_bytes"] > 0, policy
