"""Each incident does its harm by its own mechanism, and has a cure. All run on both LRUs.

With `-s`, the tests print the rows of results/reference/measurements/incidents.csv.
"""

from dataclasses import dataclass

import pandas as pd
import pytest

from memshift.analysis.objectives.base import COLLAPSE

pytestmark = [pytest.mark.guest, pytest.mark.slow]

MIB = 1 << 20
LRUS = ("mglru", "classic")
TIERED = "kubelet:reservation=tiered"


@dataclass
class Outcome:
    """One policy's trials. Each value has an entry for each LRU."""

    isolation: pd.Series
    cells: pd.DataFrame

    def total(self, tenant, column):
        return self.cells[self.cells.tenant == tenant].groupby("lru")[column].sum().loc[list(LRUS)]

    def last(self, tenant):
        """Return the tenant's last phase."""
        return self.cells[self.cells.tenant == tenant].groupby("lru").last().loc[list(LRUS)]

    def goodput(self, tenant):
        return self.total(tenant, "achieved") / self.total(tenant, "offered")

    def row(self, tenant):
        slowest = self.cells[self.cells.tenant == tenant].groupby("lru").mean_ms.max()
        columns = [
            (self.isolation, ".2f"),
            (self.goodput(tenant), ".0%"),
            (slowest, ".2f"),
            (self.total(tenant, "read_bytes") / MIB, ".1f"),
        ]
        return ["; ".join(format(values[lru], form) for lru in LRUS) for values, form in columns]


def with_breaches(results):
    return results.phases.merge(results.counters[["trial", "phase", "tenant", "events.low"]], how="left")


@pytest.fixture
def incident(trials):
    """Runs an incident with its controls, checks that `ample` is clean, and gives each policy's outcome."""

    def run(name, victim, *policies):
        everyone = ["ample", "partition", *policies]
        runs = {
            lru: trials(f"incidents/{name}", everyone, kernel=f"debian-6.12-{lru}", target="uml", jobs=1)
            for lru in LRUS
        }
        cells = pd.concat(with_breaches(results).assign(lru=lru) for lru, results in runs.items())
        scores = pd.concat(results.scores().assign(lru=lru) for lru, results in runs.items()).set_index("lru")
        outcomes = {
            policy: Outcome(scores[scores.policy == policy].isolation, cells[cells.policy == policy])
            for policy in everyone
        }
        for policy in everyone[1:]:
            print("\n" + ",".join([name, victim, policy, *outcomes[policy].row(victim)]), end="")
        ample = outcomes["ample"]
        assert ample.goodput(victim).min() > 0.99 and ample.last(victim).mean_ms.max() < 0.2
        assert not ample.cells.killed.any()
        return [outcomes[policy] for policy in everyone[1:]]

    return run


def check_cache_is_lost_and_kept(harmed, *spared):
    """The database reads its data again, and collapses on at least one LRU, unless it is spared."""
    worst = harmed.isolation.idxmin()
    assert harmed.isolation[worst] < COLLAPSE and harmed.total("db", "refaults")[worst] > 0
    for outcome in spared:
        assert outcome.isolation.min() >= COLLAPSE and outcome.total("db", "read_bytes").max() < MIB


def test_a_backup_displaces_the_databases_cache(incident):
    partition, kubelet, tiered = incident("backup", "db", "kubelet", TIERED)
    check_cache_is_lost_and_kept(kubelet, partition, tiered)
    # It finds the database's 48 MiB in the cache, and is charged for what it reads of the rest.
    assert kubelet.total("backup", "read_bytes").between(330 * MIB, 350 * MIB).all()
    assert kubelet.last("backup").file_bytes.min() > 32 * MIB


def test_against_kswapd_only_memory_min_keeps_all_of_that_cache(incident):
    partition, kubelet, tiered, hard = incident(
        "backup:pressure=machine", "db", "kubelet", TIERED, "kubelet:reservation=hard"
    )
    check_cache_is_lost_and_kept(kubelet, partition, hard)
    # MGLRU passes over a cgroup under memory.low only once, and counts a breach at its second visit.
    lost, breaches = tiered.total("db", "refaults"), tiered.total("db", "events.low")
    assert lost["classic"] == breaches["classic"] == 0
    assert breaches["mglru"] > 0 and 0 < lost["mglru"] < kubelet.total("db", "refaults")["classic"] / 10


def test_a_dirty_writer_stalls_on_stale_counters(incident):
    partition, kubelet, watched = incident(
        "dirty-writer", "writer", "kubelet", "kubelet+kubelet-eviction:period=100ms"
    )
    for limited in (partition, kubelet):
        # On the classic LRU some seeds get it killed as well, when its whole cache is under writeback.
        assert limited.goodput("writer").max() < 0.9 and not limited.last("writer").killed["mglru"]
    # The eviction manager evicts nothing here. It only reads memory.stat, which renews the counters.
    assert watched.goodput("writer").min() > 0.95 and not watched.cells.killed.any()


def test_a_heap_stalls_at_memory_high_and_is_never_killed(incident):
    partition, throttled, kubelet = incident(
        "growing-heap", "app", "kubelet:throttling_factor=0.9", "kubelet"
    )
    app = throttled.last("app")
    assert throttled.isolation.max() < 0.2 and not app.killed.any()
    assert app.footprint_bytes.between(86 * MIB, 92 * MIB).all() and app.major_faults.min() > 100
    assert partition.goodput("app").min() > 0.99 and kubelet.isolation.min() >= COLLAPSE


def test_code_thrashes_while_the_leak_lives(incident):
    partition, kubelet, hard = incident("code-thrash", "web", "kubelet", "kubelet:reservation=hard")
    assert kubelet.isolation.max() < 0.5 and not kubelet.cells.killed.any()
    assert kubelet.last("web").major_faults.min() > 500
    for cured in (partition, hard):
        assert cured.isolation.min() >= COLLAPSE and cured.last("web").major_faults.max() == 0
        assert cured.last("leak").killed.all()


def test_negative_dentries_displace_the_databases_cache(incident):
    partition, kubelet, tiered = incident("dentry-hog", "db", "kubelet", TIERED)
    check_cache_is_lost_and_kept(kubelet, partition)
    # The probe's request is protected too, and memory.low lets a few of the database's pages go.
    assert (tiered.total("db", "refaults") < kubelet.total("db", "refaults") / 10).all()
    probe = kubelet.last("probe")
    assert (probe.footprint_bytes - probe.anon_bytes - probe.file_bytes).min() > 32 * MIB


def test_a_tmpfs_keeps_its_memory_after_its_container(incident):
    partition, kubelet, swapping, high = incident(
        "orphaned-tmpfs", "db", "kubelet", "kubelet:swap=limited", "high"
    )
    for harmed in (kubelet, swapping):
        check_cache_is_lost_and_kept(harmed, partition, high)
        assert harmed.last("loader").dying_bytes.min() > 60 * MIB
    assert high.last("loader").swap_bytes.min() > 30 * MIB


def test_kswapd_swaps_such_a_tmpfs(incident):
    _, swapping = incident("orphaned-tmpfs:pressure=machine", "db", "kubelet:swap=limited")
    assert swapping.last("loader").swap_bytes.max() > 16 * MIB


def test_dying_cgroups_keep_cache_while_the_database_loses_some(incident):
    partition, kubelet, tiered = incident("dying-cgroups", "db", "kubelet", TIERED)
    check_cache_is_lost_and_kept(kubelet, partition, tiered)
    cron = kubelet.last("cron")
    assert cron.dying_cgroups.min() >= 10 and cron.dying_bytes.min() > 32 * MIB


def test_protection_needs_the_parents(incident):
    partition, void = incident("unprotected-parent", "db", "low")
    _, passed_on = incident("unprotected-parent:parent=56MiB", "db", "low")
    check_cache_is_lost_and_kept(void, partition, passed_on)
