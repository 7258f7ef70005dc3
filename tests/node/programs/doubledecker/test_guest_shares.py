"""The thesis's arithmetic and the weights, in real guests."""

import time

import pytest

from memshift.spec.units import MIB

from .model import LEVELS, imbalance
from .stand_in import PAGE

pytestmark = [pytest.mark.guest, pytest.mark.slow]

# Table 5.1 at an eighth of its size: one of its MB is this many bytes.
MB = MIB // 8


def read_once(real_guest, cache):
    """The thesis's workload: one `cat` of 2048 MB in a container of 512. Returns the MB left in the guest."""
    guest = real_guest(cache.add_vm("vm"))
    guest.container("a", 512 * MB)
    guest.run(f"truncate -s {2048 * MB} /data/file")
    guest.run("within a cat /data/file > /dev/null")
    kept = guest.run("sed -n 's/^file //p' /sys/fs/cgroup/a/memory.stat")
    return guest, int(kept) / MB


def in_mb(level):
    return {name: pages * PAGE / MB for name, pages in level.items()}


def test_table_5_1_balances_at_each_level(real_store, real_guest):
    cache = real_store(memory=512 * MB, ssd=1024 * MB, promotion_gap=64 * MB)

    guest, kept = read_once(real_guest, cache)

    seen = cache.settle()
    memory, ssd = (in_mb(seen[level]) for level in LEVELS)
    print(f"{kept=} {memory=} {ssd=}")
    assert (memory["used"], ssd["used"]) == (504, 1008)
    assert memory["puts"] == pytest.approx(2048 - kept, rel=0.01)
    assert ssd["moved_in"] == pytest.approx(2048 - kept - 504, rel=0.01)
    assert kept + memory["used"] + ssd["used"] + ssd["evictions"] == pytest.approx(2048, rel=0.01)

    # Now with every term of the equation at work, and with the guest's own count beside the store's.
    for start in (1300, 900):  # in memory, and on the SSD
        guest.run(f"within a dd if=/data/file of=/dev/null bs={MB} skip={start} count=100 status=none")
    guest.run(f"truncate -s {800 * MB} /data/file")
    seen, own = cache.settle(), guest.counters()
    print({level: in_mb(seen[level]) for level in LEVELS})
    for level in LEVELS:
        assert min(seen[level][term] for term in ("gets", "flushes", "moved_in", "moved_out", "used")) > 0
        assert imbalance(seen[level]) == imbalance(seen["vms"]["vm"]["containers"]["a"][level]) == 0
    assert own["puts"] == seen["memory"]["puts"]
    assert (own["hits"], own["misses"]) == (seen["memory"]["gets"] + seen["ssd"]["gets"], seen["misses"])


def test_a_new_memory_level_is_filled_to_its_lower_threshold(real_store, real_guest):
    cache = real_store(ssd=2048 * MB, promotion_gap=64 * MB)
    _, kept = read_once(real_guest, cache)
    assert in_mb(cache.settle()["ssd"])["used"] == pytest.approx(2048 - kept, rel=0.01)

    cache.change(memory=256 * MB)

    assert in_mb(cache.settle()["memory"])["moved_in"] == 192


# Each file is larger than the whole cache, and is a hole, so that the disk need not hold it.
READER = "fio --name=busy --filename=/data/{0} --size=1G --rw=randread --bs=64k --invalidate=0 --norandommap"


def set_busy(guest, container):
    guest.run(f"truncate -s 1G /data/{container}")
    guest.run(
        f"within {container} {READER.format(container)} --thread --time_based --runtime=1h > /dev/null &"
    )


def await_parts(cache, wanted):
    """Each container must hold its part of both levels, within 10%, in five looks in a row."""
    deadline, looks = time.monotonic() + 180, 0
    while looks < 5:
        time.sleep(0.5)
        seen = cache.counters()
        parts = {
            (owner, level): seen["vms"][owner[0]]["containers"][owner[1]][level]["used"] / seen[level]["size"]
            for owner in wanted
            for level in LEVELS
        }
        near = all(abs(part - wanted[owner]) <= 0.1 * wanted[owner] for (owner, _), part in parts.items())
        looks = looks + 1 if near else 0
        assert time.monotonic() < deadline, parts
    print({key: round(part, 3) for key, part in parts.items()})


def test_weights_split_the_cache_and_an_idle_share_is_lent_and_won_back(real_store, real_guest):
    cache = real_store(memory=24 * MIB, ssd=24 * MIB)
    x, y = real_guest(cache.add_vm("x", 1, 1)), real_guest(cache.add_vm("y", 2, 2))
    for guest in (x, y):
        guest.container("a", "24M", 1, 1)
        guest.container("b", "24M", 3, 3)

    # Everyone else's share is lent to the lightest.
    set_busy(x, "a")
    await_parts(cache, {"xa": 1, "xb": 0, "ya": 0, "yb": 0})

    # The other VM wins its share back, and its light container borrows from its idle one.
    set_busy(y, "a")
    await_parts(cache, {"xa": 1 / 3, "xb": 0, "ya": 2 / 3, "yb": 0})

    set_busy(x, "b")
    set_busy(y, "b")
    await_parts(cache, {"xa": 1 / 12, "xb": 3 / 12, "ya": 2 / 12, "yb": 6 / 12})

    # New weights, from the host and from a guest.
    cache.set_weights("x", 2, 2)
    y.container("a", "24M", 9, 9)
    await_parts(cache, {"xa": 1 / 8, "xb": 3 / 8, "ya": 3 / 8, "yb": 1 / 8})

    # A container that goes away leaves its share to its neighbour.
    y.run("echo 1 > /sys/fs/cgroup/a/cgroup.kill; until rmdir /sys/fs/cgroup/a; do sleep 0.1; done")
    await_parts(cache, {"xa": 1 / 8, "xb": 3 / 8, "ya": 0, "yb": 4 / 8})
    assert cache.faults() == []


def test_the_knob_refuses_bad_values_and_a_guest_without_a_store(real_store, real_guest):
    guest, alone = real_guest(real_store().add_vm("vm")), real_guest([])
    guest.container("a", "max", 1, 3)
    guest.run("mkdir /sys/fs/cgroup/b")
    knob = "/sys/fs/cgroup/b/memory.doubledecker"

    for value in (
        "a 1 1",
        "b",
        "b 1",
        "b 1 1 1",
        "b -1 1",
        "b 1 10001",
        "b/ 1 1",
        f"{'b' * 32} 1 1",
        "b 1x 1",
    ):
        assert "write error" in guest.run(f"! env echo {value} > {knob}"), value

    assert guest.run("cat /sys/fs/cgroup/[ab]/memory.doubledecker").splitlines() == ["a 1 3", "off"]
    assert alone.state() == "no-device"
    assert "No such device" in alone.run(f"mkdir /sys/fs/cgroup/b && ! env echo b 1 1 > {knob}")
