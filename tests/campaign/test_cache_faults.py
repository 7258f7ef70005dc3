"""A cache that is damaged, pruned, or used by two commands. Each test has a cache of its own."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from memshift.errors import CannotRun
from memshift.images import image, manifests
from memshift.images.cache import IMMUTABLE, cached, forget, keep_latest
from memshift.images.commands import Shell, dies_with_parent
from memshift.images.disks import make_disk
from memshift.spec.digest import digest, file_digest

from .stand_in import StandIn

pytestmark = pytest.mark.usefixtures("own_cache")


def fill(folder, shell):
    (folder / "file").write_bytes(b"1" * 100_000)
    (folder / "link").symlink_to("file")


def entry(name, idle_days=0):
    made = cached("tools", digest(name), name, fill)
    os.utime(made.with_suffix(".lock"), (then := time.time() - idle_days * 86400, then))
    return made


@contextmanager
def another_command(name, building=False):
    """It has used the entry and still runs, or is in the middle of building it."""
    wait = "(print(flush=True), input())"
    code = (
        f"from memshift.images.cache import cached; cached('tools', {digest(name)!r}, '', lambda *_: {wait})"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code + f"; {wait}" * (not building)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        assert process.stdout.readline()
        yield
        process.kill()


def rot(file):
    """As a disk does it: the file's status does not show it."""
    with file.open("r+b") as opened:
        opened.write(b"X")
    known = json.loads((manifest := file.with_name(manifests.MANIFEST)).read_text())
    known[file.name][0] = manifests._stamp(file)
    manifest.write_text(json.dumps(known))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda made: os.truncate(made / "file", 10),
        lambda made: (made / "file").write_bytes(b"2" * 100_000),
        lambda made: (made / "link").unlink(),
        lambda made: os.truncate(made / manifests.MANIFEST, 10),
        lambda made: (made / manifests.MANIFEST).unlink(),
    ],
)
def test_a_damaged_entry_is_built_again_when_it_is_next_used(spoil, caplog):
    spoil(entry("a"))
    assert (entry("a") / "link").read_bytes() == b"1" * 100_000
    assert "copy of a is damaged" in caplog.text


def test_a_cache_that_was_copied_is_not_damaged(own_cache, caplog):
    entry("a")
    shutil.copytree(own_cache.rename(own_cache.with_name("old")), own_cache, symlinks=True)
    cached("tools", digest("a"), "a", None)
    assert "damaged" not in caplog.text


class OnAnImage(StandIn):
    """Its image is made as a real one is, from a tiny tree, and never the same twice."""

    def prepare(self, schedule, kernel):
        self.image = image.build_image([])
        self.software_digest = self.image.manifest["sha256"]
        return self


@pytest.fixture
def _tiny_images(monkeypatch, write):
    base = write("base/opt/memshift/versions.json", "{}").parents[2]
    (base / "twin").hardlink_to(write("base/bin/a b", "program"))
    (base / "link").symlink_to("/nowhere")
    monkeypatch.setattr(image, "base_tree", lambda: base)
    monkeypatch.setattr(image, "_provision", lambda _, tree, __: (tree / "log").write_text(str(time.time())))
    monkeypatch.setattr(Shell, "reclaim", lambda *_: None)


@pytest.mark.usefixtures("_tiny_images")
@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("root.img", lambda file: os.truncate(file, 4096)),
        ("root.img", rot),
        ("tree/log", lambda file: file.write_text("other")),
        ("tree/link", lambda file: file.unlink()),
    ],
)
def test_a_damaged_image_is_found_and_restored_so_that_its_trials_stand(run, command, name, spoil):
    out = run(first := OnAnImage(), repeats=1).folder
    spoil(first.image.folder / name)
    for words in (["verify", out], ["cache", "verify"]):
        done = command(*words)
        assert done.exit_code == 1 and str(first.image.folder / name) in done.stdout
    assert len(run(second := OnAnImage(), repeats=2).trials) == 6 and len(second.seeds) == 3
    assert file_digest(second.image.disk) == first.software_digest
    assert command("verify", out).exit_code == command("cache", "verify").exit_code == 0


def test_the_same_files_give_the_same_disk_whenever_they_were_read(write, tmp_path):
    file = write("tree/a/file", "content")
    make_disk(tmp_path / "1", "label", 0, tmp_path / "tree")
    os.utime(file, ns=(1, file.stat().st_mtime_ns))
    make_disk(tmp_path / "2", "label", 0, tmp_path / "tree")
    assert file_digest(tmp_path / "1") == file_digest(tmp_path / "2")


@pytest.mark.usefixtures("_tiny_images")
def test_a_trial_whose_image_changed_under_it_is_not_stored(run, tmp_path):
    node = OnAnImage([None, lambda: os.truncate(node.image.disk, 0)])
    with pytest.raises(CannotRun, match="changed while a trial used it"):
        run(node, repeats=1)
    assert len(run(resumed := OnAnImage(), repeats=1).trials) == 3 and len(resumed.seeds) == 2


def test_what_another_command_uses_is_never_taken_away(command):
    used, idle = entry("used"), entry("idle")
    with another_command("used"), another_command("new", building=True):
        shown = json.loads(command("cache", "--json").stdout)["entries"]
        assert sorted(each["in_use"] for each in shown) == [False, True, True]
        assert "running commands use them: 2" in command("cache", "prune", "--all").stdout
        keep_latest("tools", 0)
        assert used.exists() and not idle.exists() and len(list(used.parent.glob("*.partial"))) == 1
        with pytest.raises(CannotRun, match="another memshift is using"):
            forget("tools", used.name)
        (used / "link").unlink()
        with pytest.raises(CannotRun, match="using the damaged"):
            entry("used")
    assert "what a killed build left" in command("cache", "prune").stdout and used.exists()
    command("cache", "prune", "--all")
    assert {file.suffix for file in used.parent.iterdir() if file.stat().st_size} <= {".log"}
    assert not used.exists()


def test_pruning_goes_by_the_last_use_and_then_by_size(command, own_cache, write):
    stranger = write(f"cache/tools/{'0' * 20}/notes", "not ours")
    made = [entry("a", 40), entry("b", 50), entry("c", 20), entry("d", 10)]
    cached("tools", digest("b"), "b", fill)
    assert "tools" in command("cache").stdout and command("cache", "verify").exit_code == 0
    assert (
        command("cache", "prune", "--dry-run").stdout.count("Would remove tools/") == 1 and made[0].exists()
    )
    command("cache", "prune")
    assert [each.exists() for each in made] == [False, True, True, True]
    command("cache", "prune", "--max-size", "250KB")
    assert [each.exists() for each in made] == [False, True, False, True]
    command("cache", "prune", "--all")
    assert stranger.exists()


@pytest.mark.usefixtures("_tiny_images")
def test_pruning_can_spare_a_campaign_s_image(run, command):
    out, other = run(node := OnAnImage(), repeats=1).folder, entry("other")
    command("cache", "prune", "--all", "--keep", out)
    assert node.image.disk.exists() and not other.exists()


def test_keep_spares_and_verify_checks_an_entry_of_every_kind(run, command):
    class Needy(StandIn):
        def prepare(self, schedule, kernel):
            self.entries = [cached(kind, digest(kind), kind, fill) for kind in IMMUTABLE]
            return self

        def run(self, spec, raw, cancel):
            cached("snapshots", digest("late"), "a snapshot", fill)
            return super().run(spec, raw, cancel)

    out = run(node := Needy(), repeats=1).folder
    command("cache", "prune", "--all", "--keep", out)
    assert all(entry.exists() for entry in node.entries)
    for entry in node.entries:
        (entry / "file").write_bytes(b"2")
    forget("snapshots", digest("late"))
    (found,) = json.loads(command("verify", out, "--json").stdout)["campaigns"]
    assert (len(found["faults"]), found["cache_entries_gone"]) == (len(IMMUTABLE), 1)


def test_a_users_folder_in_the_cache_is_never_taken_for_an_entry(own_cache, command):
    (mine := own_cache / "snapshots/mine").mkdir(parents=True)
    keep_latest("snapshots", 0)
    command("cache", "prune", "--all")
    assert mine.exists()


def test_a_program_whose_parent_is_gone_before_it_starts_never_runs():
    command = dies_with_parent("echo", "ran")
    assert subprocess.check_output(command) == b"ran\n"
    assert not subprocess.run(["sh", "-c", '"$@"; :', "sh", *command], capture_output=True, check=True).stdout
