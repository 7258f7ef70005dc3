"""`lend` and `memshift-lend` on real kernels."""

import re

import pytest

from memshift.node import INSTALLED_IN

pytestmark = pytest.mark.guest

MIB = 1 << 20
# `busy` uses its share, `owner` rests and comes back, and `borrower` needs most of what `owner` holds.
SCHEDULE = """
pool: {memory: 108MiB, disk: 32MiB/s, pressure: %s}
tenants:
  busy: {workload: toucher, data: 32MiB, share: 36MiB, params: &loop {memory: file, block: 512KiB}}
  owner: {workload: toucher, data: 32MiB, share: 36MiB, params: *loop}
  borrower: {workload: toucher, data: 56MiB, params: {memory: file, order: random, block: 512KiB}}
phases:
  - {name: loading, for: 6s, load: &all {busy: 40/s, owner: 40/s, borrower: 300/s}}
  - {name: resting, for: 8s, load: &rest {busy: 40/s, borrower: 300/s}}
  - {name: lent, for: 3s, load: *rest}
  - {name: recalling, for: 3s, load: *all}
  - {name: back, for: 3s, load: *all}
"""


@pytest.mark.parametrize(
    ("target", "kernel", "pressure"),
    [
        ("uml", "debian-6.12-classic", "limit"),
        ("uml", "debian-6.12-mglru", "machine"),
        pytest.param("guest", "debian-6.12", "limit", marks=pytest.mark.slow),
    ],
)
def test_it_guards_lends_and_recalls_where_stock_and_min_do_not(trials, target, kernel, pressure):
    results = trials(SCHEDULE % pressure, ["lend", "min", "stock"], kernel, target=target, jobs=1)
    cells = results.phases.set_index(["policy", "tenant", "phase"]).sort_index()
    lend = cells.loc["lend"]
    assert lend.achieved["borrower", "lent"] > 295 > 240 > cells.achieved["min", "borrower", "lent"]
    assert lend.footprint_bytes["owner", "lent"] < 20 * MIB < 31 * MIB < lend.footprint_bytes["owner", "back"]
    hurt = (
        cells.drop(index="borrower", level="tenant").query("phase == 'back'").groupby("policy").refaults.sum()
    )
    assert hurt["lend"] < 256 < 2560 < hurt["stock"]
    assert lend.refaults["busy"].sum() < 512 and not results.trials.oom_kills.any()


def test_a_watermark_boost_kills_nobody_in_a_pool_that_the_shares_fill(trials):
    results = trials("random:seed=1012", ["lend", "lend:caution=1000"], "debian-6.12-mglru", target="uml")
    assert not results.trials.oom_kills.any()


SCRIPT = f"""
lend() {{ PYTHONPATH=/{INSTALLED_IN} exec python3 -m memshift.node.lending "$POOL" "$@"; }}
knobs() {{ echo "$1:" $(cat memory.min memory.low t?/memory.min t?/memory.low); }}
for tenant in t0 t1 t2; do echo 36M > $tenant/memory.low; done; echo 108M > memory.low
knobs before
for tenant in busy owner borrower; do start $tenant loading; done; sleep 4
lend --dry-run & sleep 3; knobs dry; kill $!; wait
lend & sleep 6; knobs running
mkdir brief; sleep 5; rmdir brief
kill -STOP $(cat t1/cgroup.procs); sleep 8
echo "lent: $(cat t1/memory.current) $(cat t2/memory.current)"
kill -KILL $!; wait; knobs killed
(lend --restore); knobs restored
lend & sleep 2; kill $!; wait $!; echo "status: $?"; knobs stopped
"""


def test_the_daemon_lends_on_a_real_subtree_and_leaves_it_as_it_was(cli, tmp_path):
    (tmp_path / "pool.yml").write_text(SCHEDULE % "limit")
    done = cli("shell", tmp_path / "pool.yml", "--target", "uml", input=SCRIPT)
    said = {
        key: list(map(int, rest.split())) for key, rest in re.findall(r"(?m)^(\w+): ([\d ]+)", done.stdout)
    }
    assert said["before"] == said["dry"] == said["restored"] == said["stopped"] != said["killed"], done.stdout
    assert min(said["running"]) > 35 * MIB and said["status"] == [0]
    owner, borrower = said["lent"]
    assert owner < 20 * MIB < 55 * MIB < borrower
    assert "dry run: 't0' protects 35 MiB with memory.min" in done.stdout
