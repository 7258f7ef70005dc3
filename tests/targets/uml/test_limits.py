"""What the target refuses before anything is built, and which clock it chooses."""

import pytest

from memshift.campaign.kernel_support import unsupported_trials
from memshift.campaign.plan import make_plan
from memshift.errors import BadInput
from memshift.images.cache import entry_path
from memshift.images.kernels import packaged
from memshift.images.kernels.uml import with_source
from memshift.spec.kernel import load_kernel
from memshift.spec.resolving import load_schedule
from memshift.targets import open_target

SCHEDULE = """
pool: {memory: 64MiB%s}
tenants: {a: {workload: toucher, data: 8MiB}}
phases: [{for: 2s, load: {a: %s}}]
"""


def refusal(write, kernel="extends: lean-6.12", policy="stock", pool="", clock=None):
    write("vmlinux", "\x7fELF")
    write("smp.config", "CONFIG_SMP=y\n")
    files = write("s.yml", SCHEDULE % (pool, "10/s")), write("k.yml", kernel)
    plan = make_plan([str(files[0])], [policy], [str(files[1])], 1, 1)
    return unsupported_trials(plan, open_target("uml", clock=clock)).get(plan.trials[0].names)


@pytest.mark.parametrize(
    ("trial", "lack", "remedy"),
    [
        ({"kernel": "source: {image: vmlinux}"}, "only as a binary", "--target guest"),
        (
            {"kernel": "source: {package: linux-image-rt-amd64, suite: x}"},
            "only as a binary",
            "--target guest",
        ),
        ({"kernel": "{extends: lean-6.12, settings: {huge_pages: always}}"}, "huge pages", "--target guest"),
        ({"kernel": "{extends: lean-6.12, cmdline: transparent_hugepage=madvise}"}, "huge", "--target guest"),
        ({"kernel": "{extends: lean-6.12, config: [smp.config]}"}, "several CPUs", "--clock wall"),
        ({"kernel": "extends: debian-6.12-zswap"}, "CPU time on zswap", "--clock cpu"),
        ({"policy": "stock+instruments/cpu:cores=1"}, "shares out CPUs", "--clock wall"),
        ({"policy": "stock+instruments/cpu:quota=10%"}, "shares out CPU time", "--clock cpu"),
        ({"kernel": "{extends: lean-6.12, cmdline: 'quiet disk=w:notes.txt'}"}, "disk=", "drop it"),
        ({"kernel": "{extends: lean-6.12, cmdline: clock=cpu}"}, "clock=", "drop it"),
        ({"pool": ", instruction: 4ns"}, "the time of an instruction", "--target guest"),
    ],
)
def test_a_trial_that_needs_what_it_lacks_is_refused_with_what_would_do(write, trial, lack, remedy):
    said = refusal(write, **trial)
    assert lack in said and remedy in said


@pytest.mark.parametrize(
    "trial",
    [
        {},
        {"kernel": "extends: debian-6.12"},
        {"kernel": "{extends: lean-6.12, settings: {huge_pages: never}}"},
        {"kernel": "extends: debian-6.12-zswap", "clock": "cpu"},
        {"policy": "stock+instruments/cpu:quota=10%", "clock": "cpu"},
    ],
)
def test_other_trials_are_taken(write, trial):
    assert refusal(write, **trial) is None


def test_only_the_policy_that_suspends_jobs_is_refused_on_a_queue():
    plan = make_plan(["batch-queue"], ["preempt", "stock"], ["debian-6.12"], 1, 1)
    (said,) = unsupported_trials(plan, open_target("uml")).values()
    assert "CRIU" in said and "--target guest" in said


def test_a_refusal_comes_before_anything_is_built_or_stored(cli, write, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMSHIFT_CACHE", str(tmp_path / "cache"))
    write("s.yml", (SCHEDULE % ("", "10/s")) + "cache: {memory: 16MiB}\n")
    done = cli("run", "s.yml", "--target", "uml", "--out", "out", cwd=tmp_path)
    assert done.returncode == 2 and "has a host cache" in done.stderr and "--target guest" in done.stderr
    assert not (tmp_path / "out").exists() and not (tmp_path / "cache/kernels").exists()


@pytest.mark.parametrize("option", [{"clock": "wall"}, {"cpus": 2}])
def test_it_has_no_wall_clock_and_one_cpu(option):
    with pytest.raises(BadInput, match="--target uml"):
        open_target("uml", **option)


@pytest.mark.parametrize(
    ("pool", "load", "clock"),
    [
        ("", "10/s", "virtual"),
        ("", "{clients: 2, think: 1ms}", "virtual"),
        ("", "max", "cpu"),
        (", device: none, disk: 1MiB/s", "10/s", "virtual"),
        (", device: none", "10/s", "cpu"),
    ],
)
def test_cpu_time_counts_where_nothing_else_would_set_the_pace(write, pool, load, clock):
    assert open_target("uml").clock(load_schedule(str(write("s.yml", SCHEDULE % (pool, load))))) == clock


@pytest.mark.parametrize("workload", ["mysql", "mariadb", "redis", "redis-ycsb", "mongodb", "cassandra"])
def test_cpu_time_counts_for_a_paced_server(write, workload):
    file = write("s.yml", (SCHEDULE % ("", "20/s")).replace("toucher", workload))
    assert open_target("uml").clock(load_schedule(str(file))) == "cpu"


@pytest.mark.parametrize(
    ("kernel", "package"), [("debian-6.12", "linux-source-6.12"), ("debian-latest", "linux-source")]
)
def test_debians_kernels_are_built_from_debians_source(kernel, package):
    built = load_kernel(kernel)
    source = with_source(built).source
    assert (source.package, source.suite) == (package, built.source.suite)


def test_doctor_checks_ptrace_and_asks_for_no_qemu(cli):
    said = cli("doctor", "--target", "uml").stdout
    assert "ptrace" in said and "allowed" in said and "qemu" not in said


def test_a_debian_kernel_older_than_every_patch_is_refused_without_its_source(write, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMSHIFT_CACHE", str(tmp_path / "cache"))
    config = entry_path("kernels", packaged.key(load_kernel("debian-6.1"))) / "config"
    write(config, "#\n# Linux/x86 6.1.195 Kernel Configuration\n")
    assert "are written for Linux 6.12 and 7.3" in refusal(write, kernel="extends: debian-6.1")
