"""Input beyond a limit is refused, in little memory. docs/running.md states the limits."""

import gzip
import lzma
import os
import resource
import subprocess
import tarfile

import pytest

from memshift.analysis.phase_table import read_phase_table
from memshift.campaign.plan import load_suite, make_plan
from memshift.errors import BadInput
from memshift.images import unpacking
from memshift.images.kernels.sources import snapshot
from memshift.images.roots import root_archive
from memshift.papers.definition import Paper
from memshift.regression.nightly.config import Config
from memshift.spec import document
from memshift.spec.document import Document
from memshift.spec.figure import load_figures
from memshift.spec.kernel import load_kernel
from memshift.spec.policy import load_policy
from memshift.spec.resolving import load_schedule
from memshift.spec.summary import summarise
from memshift.spec.tool import load_tool
from memshift.spec.workload import load_workload
from memshift.targets.grid5000.profile import load_profile

HEAD = "pool: {memory: 64GiB}\ntenants:\n  a: {workload: fio-randread, data: 1MiB}\n"
PHASE = "{for: 1s, load: {a: max}}"
LAUGHS = "l0: &l0 [a, a]\n" + "".join(f"l{n + 1}: &l{n + 1} [*l{n}, *l{n}]\n" for n in range(60))


@pytest.fixture(autouse=True)
def _bounded(monkeypatch, tmp_path):
    """Without its limit, each of these would take all the machine's memory or disk."""
    monkeypatch.setenv("MEMSHIFT_CACHE", str(tmp_path / "cache"))
    with open("/proc/self/statm") as status:  # noqa: PTH123
        size = int(status.read().split()[0]) * resource.getpagesize()
    caps = {resource.RLIMIT_AS: size + (2 << 30), resource.RLIMIT_FSIZE: 1 << 30}
    before = {kind: resource.getrlimit(kind) for kind in caps}
    for kind, cap in caps.items():
        resource.setrlimit(kind, (cap, before[kind][1]))
    yield
    for kind, limits in before.items():
        resource.setrlimit(kind, limits)


@pytest.mark.parametrize(
    ("name", "load"),
    [
        ("schedule.yml", lambda file: load_schedule(str(file))),
        ("policy.yml", lambda file: load_policy(str(file))),
        ("kernel.yml", lambda file: load_kernel(str(file))),
        ("workload.yml", lambda file: load_workload(str(file))),
        ("tool.yml", lambda file: load_tool(str(file.parent))),
        ("paper.yml", lambda file: Paper("mine", file.parent).full),
        ("claims.yml", lambda file: Paper("mine", file.parent).claims),
        ("figures.yml", load_figures),
        ("nightly.yml", Config),
        ("reservation.yml", lambda file: load_profile(str(file))),
    ],
)
def test_every_kind_of_yaml_file_has_the_limits(write, name, load):
    with pytest.raises(BadInput, match="expands to more than 200,000 values"):
        load(write(name, LAUGHS))
    (file := write(name, "")).write_text("phases:\n" + f"  - {PHASE}\n" * 1_000_000)
    with pytest.raises(BadInput, match="limit of 1 MiB"):
        load(file)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a: [" + "1," * 400_000 + "]", "200,000 values"),
        ("a: " + "[" * 400_000, "nests too deeply"),
        ("a: &a [*a]", "refers to itself"),
        (f"a: &a {'x' * 8000}\nb: &b [{'*a,' * 100}]\nc: [{'*b,' * 100}]", "more than 16 MiB"),
        (f"a: &a {{? {'x' * 8000}: 1}}\nb: &b [{'*a,' * 100}]\nc: [{'*b,' * 100}]", "more than 16 MiB"),
    ],
    ids=["long", "deep", "endless", "long texts", "long keys"],
)
def test_other_shapes_of_yaml_are_bounded(write, text, said):
    with pytest.raises(BadInput, match=said):
        Document(write("file.yml", text))


def test_a_file_at_the_limit_of_values_is_read_and_one_beyond_it_is_not(write, monkeypatch):
    monkeypatch.setattr(document, "MAX_VALUES", 19)
    text = "a: &a {b: [1, 2], c: &c x}\nd: [*a, *c, {e: *a, f: null}]\n"
    with pytest.raises(BadInput, match=r"file.yml:2: the file expands"):
        Document(write("file.yml", text))
    monkeypatch.setattr(document, "MAX_VALUES", 20)
    assert Document(write("file.yml", text)).content["d"][1] == "x"


@pytest.mark.parametrize(
    ("rest", "said"),
    [
        (f"phases: [{{repeat: 1000000, phases: [{PHASE}]}}]", "200,000 values"),
        (f"phases: [{{repeat: 1000, phases: [{{repeat: 1000, phases: [{PHASE}]}}]}}]", "200,000 values"),
        (f"  b: {{count: 1e9, workload: fio-randread, data: 1MiB}}\nphases: [{PHASE}]", "200,000 values"),
        (
            f"  b: {{count: 999, workload: fio-randread, data: 1MiB}}\n"
            f"phases: [{{repeat: 999, phases: [{PHASE}]}}]",
            "limit of 200,000 loads",
        ),
        ("phases: [{for: 1000000h, load: {a: max}}]", "limit of 30 days"),
        (f"phases: [{PHASE}]\nparameters: {{p: ''}}\nabout: {'$p' * 11_000}", "10,000 formulas"),
    ],
    ids=["phases", "nested", "tenants", "loads", "duration", "formulas"],
)
def test_a_schedule_cannot_grow_without_bound(write, rest, said):
    with pytest.raises(BadInput, match=rf"mine\.yml:\d+: .*{said}"):
        load_schedule(str(write("mine.yml", HEAD + rest)))


def test_a_day_of_minutes_is_well_within_the_limits(write):
    file = write("mine.yml", HEAD + "phases: [{repeat: 1440, phases: [{for: 1min, load: {a: max}}]}]")
    assert load_schedule(str(file)).duration == 86400


@pytest.mark.parametrize(
    ("policy", "repeats", "said"),
    [
        ("stock", 1_000_000, "at most 100,000"),
        (
            "tmo" + "".join(f":{key}={'|'.join(map(str, range(1, 101)))}" for key in "abc"),
            1,
            "at most 10,000",
        ),
        (
            "tmo" + "".join(f":{key}={'|'.join(map(str, range(1, 101)))}" for key in "ab"),
            100,
            "at most 100,000",
        ),
    ],
    ids=["repeats", "sweep", "both"],
)
def test_a_million_trials_are_refused(policy, repeats, said):
    with pytest.raises(BadInput, match=said):
        make_plan(["wake-up"], [policy], ["debian-6.12"], repeats, 1)
    with pytest.raises(BadInput, match=said):  # The suite of `try` gets its kernels later.
        load_suite(["wake-up"], [policy], repeats)


def test_a_paper_cannot_multiply_without_bound(write, tmp_path):
    factors = ", ".join(f"{name}: {list(range(100))}" for name in "abcde")
    write("paper.yml", f"cite: A\nexperiments:\n  e: {{about: A, repeats: 1, vary: {{{factors}}}}}")
    write("claims.yml", f"claims:\n  c: {{experiment: e, says: A, paper: A, tests: a, each: {{{factors}}}}}")
    for part in ("full", "claims"):
        with pytest.raises(BadInput, match=r"\.yml:\d: .*limit of 10,000"):
            getattr(Paper("mine", tmp_path), part)


@pytest.mark.parametrize(
    "command",
    [
        "{{ 9 ** (9 ** 99) }}",
        "{{ 'x' * 10**12 }}",
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% for a in range(99999) %}a long word {% endfor %}",
    ],
)
def test_a_workload_s_command_cannot_grow_without_bound(write, command):
    write("own/workload.yml", f'about: Mine.\nload: {{parser: lines, command: "run {command}"}}')
    with pytest.raises(BadInput, match=r"workload\.yml.*beyond the limit"):
        summarise(str(write("mine.yml", HEAD.replace("fio-randread", "./own") + f"phases: [{PHASE}]")))


def test_an_endless_or_huge_file_is_not_read_to_its_end(write):
    os.truncate(huge := write("huge", ""), 1 << 29 | 1)
    for file in (huge, "/dev/zero"):
        with pytest.raises(BadInput, match="limit of 512 MiB"):
            read_phase_table(file)
        with pytest.raises(BadInput, match=r"limit of 256 MiB|not a plain file"):
            load_kernel(str(write("mine.yml", f"extends: lean-6.12\nconfig: [{file}]")))


def header(size):
    entry = tarfile.TarInfo("linux/huge")
    entry.size = size
    return entry.tobuf()


def zstd(content):
    return subprocess.run(["zstd", "-c"], input=content, capture_output=True, check=True).stdout


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress, zstd])
def test_a_kernel_s_tarball_that_swells_is_refused(write, tmp_path, compress):
    (tmp_path / "linux.tar").write_bytes(compress(header(4 << 40)) + compress(bytes(4 << 20)) * 500)
    source = load_kernel(str(write("mine.yml", "source: {tarball: linux.tar}"))).source
    with pytest.raises(BadInput, match="limit of 100 times its size"), snapshot(source):
        pass
    assert not list(tmp_path.glob("cache/*/*/"))


def test_an_image_that_states_terabytes_is_refused(write, tmp_path):
    (tmp_path / "image.tar").write_bytes(header(4 << 40))
    workload = load_workload(
        str(write("workload.yml", "about: A\nimage: image.tar\nload: {parser: lines, command: a}"))
    )
    with pytest.raises(BadInput, match="limit of 64GiB"):
        root_archive(workload, write("busybox", ""))


@pytest.mark.parametrize("compress", [bytes, gzip.compress, lzma.compress, zstd])
def test_a_sound_archive_comes_back_and_a_short_one_is_named(tmp_path, compress):
    plain = header(3 << 20) + bytes(3 << 20) + bytes(1 << 20)
    (file := tmp_path / "packed").write_bytes(compress(plain))
    assert unpacking.plain_tar(file, tmp_path / "plain", "it").read_bytes() == plain
    os.truncate(file, file.stat().st_size // 2)
    with pytest.raises(BadInput, match="it is not a whole tar archive"):
        unpacking.plain_tar(file, tmp_path / "plain", "it")
