"""The modelled disk, as fio measures it in real guests."""

import json

import pytest

from memshift.spec.resolving import load_schedule

pytestmark = pytest.mark.guest

MEASURE = """
pool: {memory: 128MiB, device: %s}
tenants:
  reader: {workload: fio-pattern, data: 256MiB, params: {pattern: direct-random, block: 4KiB}}
  stream: {workload: fio-pattern, data: 256MiB, params: {pattern: direct, block: 256KiB, depth: 32}}
phases:
  - {name: latency, for: 2s, load: {reader: 50/s}}
  - {name: bandwidth, for: 2s, load: {stream: max}}
  - {name: both, for: 1s, load: {reader: 20/s, stream: max}}
"""
CUSTOM = "{latency: 2ms, bandwidth: 100MB/s, depth: 32}"


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("device", "kernel"),
    [
        ("cloud", "debian-6.12"),
        *(slow(device, "debian-6.12") for device in ("nvme", "ssd", "hdd", CUSTOM)),
        *(slow("ssd", kernel) for kernel in ("debian-5.10", "debian-6.1", "debian-latest", "lean-6.12")),
    ],
)
def test_fio_measures_the_data_sheet_and_a_stream_delays_its_neighbour(trials, write, device, kernel):
    schedule = write("measure.yml", MEASURE % device)
    wanted, results = load_schedule(str(schedule)).pool.device, trials(schedule, ["stock"], kernel=kernel)
    cells = results.phases.set_index(["phase", "tenant"])
    alone, beside = (cells.loc[(phase, "reader"), "mean_ms"] for phase in ("latency", "both"))
    bandwidth = cells.loc[("bandwidth", "stream"), "throughput"] * (256 << 10)
    print(f"{device} on {kernel}: {alone:.4f} ms, {bandwidth / 1e6:.0f} MB/s, and {beside:.2f} ms beside it")
    assert alone == pytest.approx((wanted.latency + wanted.seek) * 1000, rel=0.1)
    assert bandwidth == pytest.approx(wanted.bandwidth, rel=0.1)
    assert beside > 2 * alone
    assert "modelled" in json.loads(next(results.folder.glob("trials/*/trial.json")).read_text())["disk"]


def test_swap_waits_for_the_same_disk(trials):
    results = trials(
        """
        pool: {memory: 8MiB, swap: 32MiB, device: {latency: 5ms, bandwidth: 200MB/s}}
        tenants: {heap: {workload: toucher, data: 12MiB, params: {order: random}}}
        phases: [{for: 3s, load: {heap: 50/s}}]
        """,
        ["stock"],
    )
    assert results.phases["major_faults"].item() > 10
    assert results.phases["p95_ms"].item() >= 5 * 0.97


@pytest.mark.slow
def test_blocks_of_zeros_are_read_from_the_disk(trials, cli, tmp_path):
    assert cli("new", "workload", "shop", cwd=tmp_path).returncode == 0
    (tmp_path / "zeros.yml").write_text("""
        pool: {memory: 12MiB, swap: 0, disk: 8MiB/s}
        tenants: {a: {workload: ./shop, data: 16MiB}}
        phases:
          - {for: 2s, load: {a: 1000/s}, scored: false}
          - {for: 2s, load: {a: 1000/s}}
    """)
    phases = trials(tmp_path / "zeros.yml", ["partition"]).phases
    assert phases["read_bytes"].item() == pytest.approx(16 << 20, rel=0.1)
    assert phases["achieved"].item() < 500
