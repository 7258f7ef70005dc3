"""What the agent sets up and measures, in real guests."""

import json

import pytest

pytestmark = pytest.mark.guest

MIB = 1 << 20


def test_every_fio_workload_holds_its_pace_its_cap_and_its_phases(trials):
    results = trials(
        """
        pool: {memory: 96MiB, disk: 8MiB/s}
        tenants:
          "<b>$(read)": {workload: fio-randread, data: 4MiB}
          scan: {workload: fio-seqread, data: 40MiB}
          write: {workload: fio-randwrite, data: 4MiB}
        phases:
          - {for: 1s, load: {"<b>$(read)": 400/s, scan: max, write: stopped}, scored: false}
          - {for: 2s, load: {"<b>$(read)": 200/s, scan: max, write: 50/s}, scored: false}
          - {name: steady, for: 2s, load: {"<b>$(read)": 200/s, scan: stopped, write: 50/s}}
        """,
        ["stock"],
    )
    steady = results.phases.set_index("tenant")
    assert steady["achieved"].to_dict() == pytest.approx(
        {"<b>$(read)": 200, "scan": 0, "write": 50}, rel=0.06
    )
    assert steady.loc["<b>$(read)", "p99_ms"] > 0 and steady["p99_ms"].isna()["scan"]
    assert steady.loc["<b>$(read)", "file_bytes"] == pytest.approx(4 * MIB, rel=0.1)
    scanning = results.samples.query("tenant == 'scan' and t in (2, 3)")
    assert scanning["read_bytes"].tolist() == pytest.approx([8 * MIB] * 2, rel=0.1)
    assert scanning["throughput"].tolist() == pytest.approx([128] * 2, rel=0.1)
    changes = results.events.query("kind == 'container' and t > 0")
    assert list(zip(changes["tenant"], changes["detail"], strict=True)) == [
        ("write", "started"),
        ("scan", "stopped"),
    ]


MACHINE = """
pool: {memory: 48MiB, swap: %s, pressure: machine}
tenants:
  quiet: {workload: fio-randread, data: 12MiB, share: 32MiB}
  greedy: {workload: fio-randread, data: 80MiB}
phases:
  - {for: 1s, load: {quiet: 1000/s}, scored: false}
  - {for: 3s, load: {greedy: 1000/s}}
"""


def last_footprints(results, policy):
    last = results.samples.query(f"t == 4 and policy == '{policy}'")
    return last.set_index("tenant")["footprint_bytes"] / MIB


def test_whole_machine_pressure_leaves_just_the_pool(trials):
    results = trials(
        MACHINE % "16MiB", ["stock", "unfair:victim=greedy", "unfair"], kernel="debian-6.12-classic"
    )
    for policy in results.trials["policy"]:
        assert last_footprints(results, policy).sum() == pytest.approx(48, rel=0.15)
    quiet = {policy: last_footprints(results, policy)["quiet"] for policy in results.trials["policy"]}
    assert quiet["unfair:victim=greedy"] > 11.5 > quiet["stock"] > quiet["unfair"], quiet
    assert results.phases["refaults"].max() > 0


def test_the_soft_limit_acts_on_linux_5_10(trials):
    results = trials(MACHINE % 0, ["stock", "soft"], kernel="debian-5.10")
    # Global reclaim runs beside the soft limit's, so the quiet tenant may still lose a little.
    assert last_footprints(results, "soft")["quiet"] > 9.5 > last_footprints(results, "stock")["quiet"]
    assert results.trials.set_index("policy").loc["soft", "actions"] > 0


@pytest.mark.parametrize(
    ("policy", "kernel", "words"),
    [
        ("soft", "debian-6.12", "use the kernel debian-5.10"),
        ("dc", "debian-6.12", "use the kernel memshift-6.12"),
        pytest.param("soft", "debian-6.1", "ignores memory.soft_limit_in_bytes", marks=pytest.mark.slow),
    ],
)
def test_a_missing_or_inert_knob_is_unsupported(trials, policy, kernel, words):
    assert words in trials(MACHINE % 0, [policy], kernel=kernel, expect="unsupported").trials["reason"].item()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kernel", "release", "lru"),
    [
        ("debian-6.1", "6.1.", "classic"),
        ("debian-6.1-mglru", "6.1.", "mglru"),
        ("debian-6.12-classic", "6.12.", "classic"),
        ("debian-latest", "7.", "mglru"),
        ("debian-latest-classic", "7.", "classic"),
    ],
)
def test_the_catalogue_s_kernels_run_as_described(trials, kernel, release, lru):
    # MGLRU's kswapd goes below memory.low, so only memory.min holds on all of them.
    results = trials(MACHINE % 0, ["min"], kernel=kernel)
    assert results.trials["kernel_release"].item().startswith(release) and results.trials["lru"].item() == lru
    footprints = last_footprints(results, "min")
    assert footprints["quiet"] > 11.5 and footprints.sum() == pytest.approx(48, rel=0.15)


@pytest.mark.slow
def test_a_misspelt_command_line_is_unsupported(trials, write):
    kernel = write("typo.yml", "extends: debian-6.12\ncmdline: transparent_hugepag=never")
    results = trials(MACHINE % 0, ["stock"], kernel=kernel, expect="unsupported")
    assert "'transparent_hugepag=never'" in results.trials["reason"].item()


@pytest.mark.slow
def test_writes_that_would_escape_the_cap_make_soft_unsupported(trials):
    schedule = (MACHINE % "0, disk: 8MiB/s").replace("fio-randread", "fio-randwrite")
    results = trials(schedule, ["soft"], kernel="debian-5.10", expect="unsupported")
    assert "would escape the disk cap" in results.trials["reason"].item()


@pytest.mark.slow
def test_swap_that_bypasses_the_disk_cap_is_unsupported(trials):
    schedule = MACHINE % "16MiB, disk: 8MiB/s, device: none"
    results = trials(schedule, ["stock"], kernel="debian-6.1", expect="unsupported")
    assert "swaps past the tenants' disk cap" in results.trials["reason"].item()


@pytest.mark.parametrize(
    ("kernel", "mode"),
    [
        ("", "never"),
        pytest.param("settings: {huge_pages: always}", "always", marks=pytest.mark.slow),
        pytest.param("cmdline: transparent_hugepage=always", "always", marks=pytest.mark.slow),
    ],
)
def test_huge_pages_do_not_depend_on_the_guest_s_size(trials, write, kernel, mode):
    seen = []
    for ample in ("32MiB", "512MiB"):
        schedule = f"""
            pool: {{memory: 32MiB, ample: {ample}}}
            tenants: {{a: {{workload: toucher, data: 16MiB, params: {{grows: 1}}}}}}
            phases: [{{for: 1s, load: {{a: 1/s}}}}]
        """
        results = trials(schedule, ["stock"], kernel=write("mine.yml", f"extends: debian-6.12\n{kernel}"))
        record = json.loads(next(results.folder.glob("trials/*/trial.json")).read_text())
        seen.append((record["machine_memory_bytes"] > 512 * MIB, record["huge_pages"]))
        assert (results.phases["anon_bytes"].item() > 2 * MIB) == (mode == "always")
    assert seen == [(False, mode), (True, mode)]


def test_the_wall_clock_gives_several_cpus(trials):
    results = trials(MACHINE.replace("1000/s", "100/s") % 0, ["stock"], clock="wall", cpus=2)
    assert results.trials[["clock", "cpus"]].to_numpy().tolist() == [["wall", 2]]
    assert results.phases["achieved"].max() > 0


def test_a_throttled_writer_is_credited_with_all_that_reached_the_disk(trials):
    results = trials(
        """
        pool: {memory: 32MiB, disk: 4MiB/s}
        tenants: {logs: {workload: fio-randwrite, data: 128MiB}}
        phases: [{for: 12s, load: {logs: 150/s}}]
        """,
        ["stock"],
    )
    row = next(results.phases.itertuples())
    assert 40 * MIB < row.write_bytes <= row.throughput * 12 * (64 << 10) < row.write_bytes + 40 * MIB


@pytest.mark.slow
def test_loads_beyond_those_that_wait_start_when_due_and_lose_no_goodput(trials):
    results = trials(
        """
        pool: {memory: 32MiB}
        tenants: {a: {workload: fio-randread, data: 4MiB}}
        phases: [{repeat: 10, phases: [{for: 2s, load: {a: 50/s}}, {for: 2s, load: {a: 100/s}}]}]
        """,
        ["stock"],
    )
    # The start takes 0.2 s of each phase. What stays lost is the 40 ms in which the last load's process ends.
    served = results.phases["achieved"] / results.phases["offered"]
    assert served.tolist() == pytest.approx([1] * 20, abs=0.05)
