"""The store's faults and its guards, with stand-ins for guests, under the sanitizers."""

import os
import random
import resource
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memshift.build.host_cache import build_store
from memshift.node import cache_client, programs
from memshift.node.cgroups import keyed
from memshift.node.host_cache import HostCache, Settings, StoreDied
from memshift.node.outcomes import Unsupported
from memshift.spec.kernel import load_kernel
from memshift.spec.units import MIB

from .model import imbalance
from .stand_in import (
    BOOT,
    CONFIGURE,
    FLUSH,
    GET,
    LANES,
    LAST,
    PAGE,
    PUT,
    REQUESTS,
    RESUME,
    SLOTS,
    TAIL,
    StandIn,
    content,
)

FILE = (1, 12)


def fill(guest, count, salt=0):
    for index in range(count):
        guest.put(1, FILE, index, content(salt + index))
    guest.wait()


def survivors(guest, count, salt=0):
    """How many of the pages come back. None may be wrong."""
    pages = [page for first in range(0, count, 32) for page in guest.get(1, FILE, first, 32)]
    assert all(page in (None, content(salt + index)) for index, page in enumerate(pages))
    return len(pages) - pages.count(None)


def test_the_kernel_and_the_store_hold_the_same_protocol():
    patch = load_kernel("doubledecker-6.12").patches[-1].read_text()
    added = "".join(
        f"+{line}"
        for line in (programs.FOLDER / "doubledecker/protocol.h").read_text().splitlines(keepends=True)
    )

    assert added in patch


@pytest.mark.parametrize(
    "request_",
    [
        struct.pack("<HH", 0, 1),
        struct.pack("<HH", 8, 1),
        struct.pack("<HH", PUT, 256),
        struct.pack("<HHI4Q", PUT, 1, 0, *FILE, 0, 1),
        struct.pack("<HHI4Q", GET, 1, LANES, *FILE, 0, 0),
        struct.pack("<HHI4Q", GET, 1, 0, *FILE, 0, 32),
        struct.pack("<HHI4Q", GET, 1, 0, *FILE, LAST, 0),
        struct.pack("<HHI4Q", FLUSH, 1, 0, *FILE, 1, 0),
        struct.pack("<HH4xII32s", CONFIGURE, 0, 1, 1, b"a"),
        struct.pack("<HH4xII32s", CONFIGURE, 1, 10_001, 1, b"a"),
        struct.pack("<HH4xII32s", CONFIGURE, 1, 1, 1, b""),
        struct.pack("<HH4xII32s", CONFIGURE, 1, 1, 1, b'a"b'),
        struct.pack("<HH4xII48s", CONFIGURE, 1, 1, 1, b"a" * 48),
    ],
    ids=lambda request: request[:12].hex(),
)
def test_a_bad_request_is_reported_and_costs_only_its_own_guest(request_, store, stand_in):
    cache = store(memory=MIB)
    good, faulty = stand_in(cache, "good"), stand_in(cache, "faulty")
    fill(good, 32)
    fill(faulty, 32, salt=100)

    faulty.send_raw(request_)

    assert cache.faults() == ["faulty lost its cached pages for making bad requests (1)"]
    assert (survivors(good, 32), survivors(faulty, 32)) == (32, 0)


@pytest.mark.parametrize("seed", range(3))
def test_a_guest_that_scribbles_on_its_ring_sees_and_harms_no_other(seed, store, stand_in):
    dice, secret = random.Random(seed), 0x5EC2E7 << 32
    cache = store(memory=MIB, ssd=4 * MIB)
    good, faulty = stand_in(cache, "good"), stand_in(cache, "faulty")
    fill(good, 480, secret)  # which is within its share

    for _ in range(6000):
        numbers = [dice.choice([0, 1, 12, 31, dice.randrange(900), LAST - 1, LAST]) for _ in range(4)]
        numbers[3] = dice.choice([numbers[2], numbers[2], numbers[3]])
        header = dice.choice([*range(9), PUT, PUT, GET]), dice.choice([0, 1, 1, 255, 256]), dice.randrange(9)
        faulty.send_raw(struct.pack("<HHI4Q", *header, *numbers))
        match dice.randrange(30):
            case 0:  # while the store may be reading it
                start = dice.randrange(REQUESTS, REQUESTS + SLOTS * 64 - 256)
                os.eventfd_write(faulty.doorbell, 1)
                faulty.memory[start : start + 256] = dice.randbytes(256)
            case 1:
                faulty.move_head(faulty.head + dice.choice([-1, 100, SLOTS + 1, 2**31]))
            case 2 | 3 | 4:
                faulty.configure(dice.choice([1, 255]), dice.choice("ab"), 10_000, dice.randrange(2))
    with pytest.raises(PermissionError):
        os.ftruncate(faulty.memory_file, 0)

    seen = cache.settle()["vms"]["faulty"]
    assert min(seen["bad_requests"], seen["misses"], seen["memory"]["puts"]) > 10
    assert faulty.memory.find(struct.pack("<I", secret >> 32)) < 0
    assert survivors(good, 480, secret) == 480


def test_a_name_serves_one_qemu_at_a_time_and_the_next_starts_empty(store):
    cache = store(memory=MIB)
    cache.add_vm("vm")
    first = StandIn(cache, "vm")
    first.configure(1, "a", 1, 1)
    fill(first, 32)

    with pytest.raises(ConnectionRefusedError):
        StandIn(cache, "vm")
    first.close()
    second = StandIn(cache, "vm")

    assert survivors(second, 32) == 0
    assert cache.counters()["vms"]["vm"]["containers"]["a"]["memory"]["flushes"] == 32
    second.close()


@pytest.mark.parametrize(("op", "faults"), [(BOOT, 0), (RESUME, 1)])
def test_a_guest_that_starts_afresh_finds_nothing(op, faults, store, stand_in):
    cache = store(memory=MIB)
    guest = stand_in(cache, "vm")
    fill(guest, 32)

    guest.send(op)

    assert (survivors(guest, 32), len(cache.faults())) == (0, faults)


def test_a_full_ssd_costs_hits_and_is_reported(store, stand_in):
    cache = store(memory=MIB, ssd=8 * MIB)
    guest = stand_in(cache, "vm")
    resource.prlimit(cache.pid, resource.RLIMIT_FSIZE, (MIB, MIB))

    fill(guest, 1024)

    seen = cache.settle()
    assert seen["faults"] == ["the cache gave up its SSD level: cannot write to the SSD file: File too large"]
    assert seen["ssd"]["moved_in"] > 256
    assert (seen["ssd"]["used"], imbalance(seen["ssd"])) == (0, 0)
    assert survivors(guest, 1024) == seen["memory"]["used"] == 252


@pytest.mark.parametrize("promoting", [False, True])
def test_an_ssd_that_loses_its_content_gives_no_wrong_page(promoting, store, stand_in, ssd_folder):
    cache = store(ssd=2 * MIB, promotion_gap=0)
    guest = stand_in(cache, "vm")
    fill(guest, 256)
    (file,) = [
        link for link in Path(f"/proc/{cache.pid}/fd").iterdir() if link.readlink().parent == ssd_folder
    ]

    os.truncate(file, 0)
    if promoting:
        cache.change(memory=MIB)

    assert survivors(guest, 256) == 0
    assert "cannot read from the SSD file" in cache.faults()[0]


def test_a_dead_store_is_reported_and_leaves_no_file(store, ssd_folder):
    cache = store(ssd=MIB)

    cache.kill()

    assert (cache.counters(), cache.faults()) == (None, ["the cache's store died of signal 9"])
    with pytest.raises(StoreDied):
        cache.change(memory=MIB)
    assert list(ssd_folder.iterdir()) == []


def test_a_slow_ssd_holds_back_its_own_guest_alone(store, stand_in):
    cache = store(memory=MIB, ssd=MIB, mode="exclusive", ssd_latency=0.1)
    slow, quick = stand_in(cache, "slow", 0, 1), stand_in(cache, "quick", 1, 0)
    fill(slow, 200)
    fill(quick, 32)
    start = time.monotonic()
    assert slow.get(1, FILE, 199) == [content(199)]
    assert time.monotonic() - start >= 0.1

    for index in range(199):
        slow.send(GET, 1, FILE, index, index)

    assert survivors(quick, 32) == 32
    assert cache.counters()["ssd"]["gets"] < 200


def test_costly_flushes_do_not_hold_another_guest_up(real_store, stand_in):
    cache = real_store(memory=512 * MIB)
    costly, other = stand_in(cache, "costly"), stand_in(cache, "other")
    fill(other, 32)
    page = content(0)
    for index in [*range(200 * SLOTS - 2), LAST]:
        costly.put(1, FILE, index, page)

    # A whole ring of them, each of which walks every page and finds none.
    for _ in range(SLOTS):
        costly.send(FLUSH, 1, FILE, 200 * SLOTS, LAST - 1)
    with ThreadPoolExecutor() as beside:
        beside.submit(cache.counters)
        time.sleep(0.02)
        assert [survivors(other, 32) for _ in range(2)] == [32, 0]
        assert costly.words[TAIL // 4] != costly.head
    assert costly.words[TAIL // 4] == costly.head


def test_a_hit_on_the_ssd_is_read_from_it(store, stand_in):
    cache = store(ssd=MIB)
    guest = stand_in(cache, "vm")
    fill(guest, 32)

    def read_bytes():
        return keyed(Path(f"/proc/{cache.pid}/io").read_text())["read_bytes:"]

    before = read_bytes()
    assert survivors(guest, 32) == 32
    assert read_bytes() - before >= 32 * PAGE


@pytest.mark.parametrize("ssd", [0, 32 * MIB])
def test_a_level_that_shrinks_gives_its_memory_back(ssd, real_store, stand_in):
    cache = real_store(memory=32 * MIB, ssd=ssd)
    fill(stand_in(cache, "vm"), 8192)
    before = cache.settle()["resident_bytes"]

    cache.change(memory=8 * MIB)

    assert before - cache.settle()["resident_bytes"] > 22 * MIB


@pytest.mark.parametrize(
    "fields",
    [
        *({"memory": size} for size in (-1, 1.5, 100, 2**60, 2**90, "1M")),
        *({"upper": part} for part in (0, 1.1, float("nan"))),
        {"mode": "both"},
        {"batch": 0},
        {"ssd_latency": 0.2},
    ],
    ids=str,
)
def test_bad_settings_are_refused_and_change_nothing(fields, store):
    cache = store(memory=MIB)

    with pytest.raises(ValueError, match=r"must|leaves no page|usage"):
        cache.change(**fields)

    assert (cache.settings, cache.counters()["memory"]["size"]) == (Settings(memory=MIB), 256)


@pytest.mark.parametrize(
    "vm", [("",), ("../x",), ("x" * 32,), ("x", -1), ("x", 1, 10_001), ("x", 0.5), ("taken",)]
)
def test_a_bad_vm_is_refused(vm, store):
    cache = store()
    cache.add_vm("taken")

    with pytest.raises(ValueError, match=r"must be|already"):
        cache.add_vm(*vm)

    assert list(cache.counters()["vms"]) == ["taken"]


def test_the_store_refuses_bad_lines_itself(tmp_path):
    lines = [
        "",
        "set",
        "set -1 0 hybrid 1 0 1 0",
        "set 1 0 hybrid 1 0 1 0 0",
        "vm a/b 1 1",
        f"vm {'a' * 31}1 1",
    ]
    command = [build_store(), tmp_path, tmp_path]

    done = subprocess.run(command, input="\n".join([*lines, ""]), capture_output=True, text=True, check=True)

    assert done.stdout.count('{"error":') == len(lines)


@pytest.mark.parametrize(("folder", "why"), [("/dev/shm", "in memory"), ("/no/such/folder", "No such file")])
def test_an_unfit_ssd_folder_is_refused(folder, why):
    with pytest.raises(ValueError, match=why):
        HostCache(build_store(), Settings(ssd=MIB), Path(folder))


def test_joining_needs_the_patch(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_client, "KERNEL", tmp_path / "missing")

    with pytest.raises(Unsupported, match="lacks DoubleDecker"):
        cache_client.join(tmp_path, "a", 1, 1)
