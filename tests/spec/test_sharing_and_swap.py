"""The keys `files_of`, `own_code` and `pool.swap_to`, before anything is built."""

from pathlib import Path

import pytest

from memshift.campaign.kernel_support import unsupported_trials
from memshift.campaign.plan import make_plan
from memshift.errors import BadInput
from memshift.images import datasets
from memshift.spec.resolving import load_schedule
from memshift.spec.summary import summarise
from memshift.targets import open_target

MIB = 1 << 20
GOOD = """\
pool: {memory: 32MiB, swap: 8MiB}
tenants:
  db: {workload: toucher, data: 64MiB, params: {memory: file}}
  copy: {workload: backup, files_of: db}
phases: [{for: 5s, load: {db: 10/s, copy: 10/s}}]
"""


def load(write, old="", new="", settings=""):
    assert old in GOOD
    return load_schedule(f"{write('s.yml', GOOD.replace(old, new))}{settings}")


def test_shared_files_count_once_and_scale_with_their_owner(write):
    schedule = load(write)
    assert [(each.data, each.own_data) for each in schedule.tenants] == [(64 * MIB, 64 * MIB), (64 * MIB, 0)]
    assert schedule.pool.ample == round((64 + 2 + 8) * 1.25 + 16) * MIB
    assert load(write, settings=":scale=2:order=reversed").tenants[0].data == 128 * MIB
    assert "on the files of db" in summarise(str(schedule.file))


def test_own_code_is_memory_that_the_tenant_needs_and_another_disk(write):
    plain, own = load(write), load(write, "data: 64MiB", "data: 64MiB, own_code: true")
    assert own.tenants[0].memory("overhead") == plain.tenants[0].memory("overhead") + 8 * MIB
    assert own.pool.ample > plain.pool.ample
    assert datasets.data_disk_key(own) != datasets.data_disk_key(plain)


def test_a_swap_file_is_the_default(write):
    assert load(write, "8MiB}", "8MiB, swap_to: file}").describe() == load(write).describe()
    assert load(write, "8MiB}", "8MiB, swap_to: zram}").describe()["pool"]["swap_to"] == "zram"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("files_of: db", "files_of: bd", "'bd'"),
        ("files_of: db", "files_of: copy", "'copy' has no files of its own"),
        ("files_of: db", "files_of: db, data: 65MiB", "'db' has only 64MiB"),
        ("files_of: db", "files_of: db, machine: other", "another machine"),
        ("files_of: db", "files_of: db, input: s.yml", "drop this key"),
        (", files_of: db", "", "'data' is missing"),
        ("backup", "mariadb", "is a server"),
        ("backup", "fio-randread, own_code: true", "outside the pool"),
        ("memory: file", "memory: code, writes: 10%", "toucher needs memory"),
        ("swap: 8MiB", "swap_to: zram", "give the pool 'swap'"),
        ("swap: 8MiB", "swap: 8MiB, swap_to: disk", "zswap"),
    ],
)
def test_a_mistake_is_named(write, old, new, words):
    with pytest.raises(BadInput, match=words):
        load(write, old, new)


@pytest.mark.parametrize(
    ("wanted", "words"),
    [
        ({"other": 1}, "'other', which is not among them"),
        ({"file": 2 * MIB}, "needs 2MiB in 'file', which has 1MiB"),
        ({"file": 0}, "keeps no data in files"),
    ],
)
def test_the_owner_must_have_the_files_that_the_tool_expects(write, wanted, words):
    wanted = {Path(name): size for name, size in wanted.items()}
    with pytest.raises(BadInput, match=words):
        datasets._check_shared(load(write).tenants[1], wanted, {Path("file"): MIB})


def test_a_kernel_without_zswap_is_refused_with_the_remedy(write):
    kernel = write("cloud.yml", "source: {package: linux-image-6.12-cloud-amd64, suite: bookworm}")
    schedule = load(write, "8MiB}", "8MiB, swap_to: zswap}")
    plan = make_plan([str(schedule.file)], ["stock"], [str(kernel)], 1, 1)
    (reason,) = set(unsupported_trials(plan, open_target("guest")).values())
    assert "cloud flavour" in reason and "use the kernel debian-6.12" in reason


@pytest.mark.parametrize(("kind", "clock"), [("file", "virtual"), ("zswap", "cpu"), ("zram", "cpu")])
def test_compression_gets_the_clock_that_gives_it_a_price(write, kind, clock):
    assert open_target("uml").clock(load(write, "8MiB}", f"8MiB, swap_to: {kind}}}")) == clock
