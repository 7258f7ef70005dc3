"""`try` and `bisect` on Linux itself, in guests. `pytest -s` prints the times that the docs give."""

import difflib
import json
import os
import re
import resource
import subprocess
import sys
import time

import pytest

from memshift.images.cache import cached
from memshift.images.kernels import build_kernel
from memshift.images.kernels.sources import archive_key, snapshot
from memshift.regression.suite import DEFAULT_KERNEL
from memshift.spec import catalogue
from memshift.spec.digest import digest
from memshift.spec.kernel import load_kernel

pytestmark = [pytest.mark.guest, pytest.mark.slow, pytest.mark.xdist_group("regression")]

BASE = "memshift-6.12"
FILE = "mm/page_counter.c"
HONOURED = "counter->elow = READ_ONCE(counter->low);"
IGNORED = "counter->elow = 0;"
# The probe before each trial protects 3 MiB, so only the tenants' figures can show this one.
IGNORED_WHEN_LARGE = "counter->elow = counter->low < (8 << 8) ? counter->low : 0;"
# Moves every later address and free page, and adds instructions to each reclaim.
HARMLESS = f'static char spare[1 << 18] __used = {{1}}; asm volatile("nop; nop; nop"); {HONOURED}'
SMALL_FILE = "mm/mmzone.c"
# No guest compiles these, though every Kconfig and Makefile among them is read.
UNBUILT = re.compile(
    r"(Documentation|sound|tools/(perf|testing)|arch/(?!x86|um)\w+|drivers/(gpu|media|staging|scsi|infiniband"
    r"|accel|iio|clk|pinctrl|net/(ethernet|wireless)))/(.*/)?(?!Kconfig|Makefile|Kbuild)[^/]*$"
)
CONTEST = ("--policy", "stock,low", "--target", "guest")
# However busy the host, the trials decide and not the clock.
NO_HURRY = ("--budget", "3h")


@pytest.fixture(scope="module")
def source():
    kernel = load_kernel(BASE)
    build_kernel(kernel)
    with snapshot(kernel.source) as found:
        return found.folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("regression")


def timed(*arguments):
    began, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "memshift", *map(str, arguments), "--json", "--jobs", "2"]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
    print(
        f"{arguments[0]}: {time.monotonic() - began:.0f} s, {cpu:.0f} s of CPU, load {os.getloadavg()[2]:.0f}"
    )
    return done.returncode, json.loads(done.stdout)


def attempt(source, folder, line, budget=NO_HURRY):
    before = (source / FILE).read_text()
    after = before.replace(HONOURED, line)
    lines = difflib.unified_diff(before.splitlines(True), after.splitlines(True), f"a/{FILE}", f"b/{FILE}")
    (folder / "change.patch").write_text("".join(lines))
    code, result = timed(
        "try", folder / "change.patch", "--base", BASE, *CONTEST, "--out", folder / "try", *budget
    )
    print((folder / "try/comparison.txt").read_text())
    worse = {(row["policy"], row["metric"]) for row in result["changes"] if row["verdict"] == "regressed"}
    return code, result["verdict"], worse


def test_try_catches_a_patch_that_ignores_memory_low(source, folder):
    assert attempt(source, folder, IGNORED) == (1, "regressed", {("low", "unsupported")})


def test_try_is_quiet_on_a_harmless_patch(source, folder):
    code, verdict, _ = attempt(source, folder, HARMLESS, budget=())
    assert code == 0 and verdict != "improved"
    assert json.loads((folder / "try/comparison.json").read_text())["detectable"] is not None


def test_try_catches_one_that_the_probe_misses(source, folder):
    code, _, worse = attempt(source, folder, IGNORED_WHEN_LARGE)
    assert code == 1 and {policy for policy, _ in worse} == {"low"}
    rows = json.loads((folder / "try/comparison.json").read_text())["changes"]
    protected = {row["metric"]: row for row in rows if (row["policy"], row["tenant"]) == ("low", "a")}
    assert protected["footprint_bytes"]["verdict"] == "regressed"
    # `try` ends at the first row that it confirms, so the noisier goodput is held to its plain interval.
    assert protected["goodput"]["at_least"] > protected["goodput"]["threshold"]


def test_a_kernel_is_quiet_against_itself_on_other_seeds(cli, folder):
    for seed in (1, 2):
        options = ["--policy", "stock,low", "--kernel", BASE, "--repeats", 4, "--seed", seed]
        assert cli("run", "comeback", *options, "--out", folder / str(seed)).returncode == 0
    done = cli("compare", folder / "1", folder / "2", "--text")
    print(done.stdout)
    assert done.returncode == 0 and "improved" not in done.stdout


def git(repository, *arguments, text=None):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "--git-dir", repository]
    done = subprocess.run([*command, *arguments], input=text, capture_output=True, text=True, check=True)
    return done.stdout.strip()


def sixty_four_commits(patch):
    """Return a repository of Linux whose 43rd commit is the patch. The 32nd, tested first, does not build.

    Each commit changes the kernel. The largest drivers are left out, which more than halves the source.
    """
    kernel = load_kernel(DEFAULT_KERNEL)

    def fill(repository, _):
        git(repository, "init", "-q", "--bare", "-b", "main")
        with snapshot(kernel.source) as source:
            names = "\n".join(name for name in source.files if not UNBUILT.match(name))
            quickly = ["-c", "core.compression=1", "-c", "core.bigFileThreshold=1"]  # into one pack
            inside = ["-C", source.folder, "--work-tree", source.folder]
            git(repository, *quickly, *inside, "update-index", "--add", "--stdin", text=names)
            small = (source.folder / SMALL_FILE).read_text()
        head = git(repository, "commit-tree", "-m", "Linux", git(repository, "write-tree"))
        for number in range(1, 65):
            text = f"{small}static char spare[{number} << 8] __used = {{1}};\n"
            if number == 32:
                text += "#error unfinished\n"
            if number == 43:
                git(repository, "apply", "--cached", text=patch.read_text())
            blob = git(repository, "hash-object", "-w", "--stdin", text=text)
            git(repository, "update-index", "--cacheinfo", f"100644,{blob},{SMALL_FILE}")
            tree = git(repository, "write-tree")
            head = git(repository, "commit-tree", "-p", head, "-m", f"Change {number}", tree)
        git(repository, "update-ref", "refs/heads/main", head)

    return cached(
        "test-repositories", digest(archive_key(kernel.source), patch), "a repository of Linux", fill
    )


def test_bisect_finds_a_real_regression_among_64_commits(folder):
    (patch,) = (catalogue.ROOT / "kernels/regressions").glob("09-*.patch")
    repository = sixty_four_commits(patch)
    code, outcome = timed("bisect", "main~64", "main", "--repo", repository, "--out", folder / "bisect")
    print(outcome["change"])
    assert (code, outcome["result"]) == (0, "found")
    assert outcome["suspects"][0]["commit"] == git(repository, "rev-parse", "main~21")
    assert list(outcome["skipped"]) == [git(repository, "rev-parse", "main~32")]
