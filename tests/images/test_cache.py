import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memshift.errors import CannotRun
from memshift.images.cache import cached
from memshift.images.disks import copy_out, make_disk
from memshift.images.image import image_key
from memshift.spec.workload import load_workload


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMSHIFT_CACHE", str(tmp_path / "cache"))


def test_an_entry_is_built_once_however_many_ask():
    builds = []

    def build(folder, shell):
        builds.append(folder)
        shell.run("sleep", "0.2")

    with ThreadPoolExecutor(4) as pool:
        entries = set(pool.map(lambda _: cached("things", "key", "a thing", build), range(4)))
    assert len(builds) == len(entries) == 1


def test_two_commands_build_an_entry_once(tmp_path):
    script = f"echo built >> {tmp_path}/builds; sleep 1"
    code = (
        "from memshift.images.cache import cached\n"
        f"cached('things', 'key', '', lambda folder, shell: shell.run('sh', '-c', {script!r}))"
    )
    commands = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(2)]
    assert [command.wait() for command in commands] == [0, 0]
    assert (tmp_path / "builds").read_text() == "built\n"


def test_a_failed_build_shows_its_first_error_and_leaves_only_its_log(tmp_path):
    def build(folder, shell):
        (folder / "half").touch()
        shell.run("sh", "-c", "echo CC error.o; echo 'a.c:1: error: first'; echo 'make: *** Error 2'; exit 2")

    with pytest.raises(CannotRun, match=r"a\.c:1: error: first") as failure:
        cached("things", "key", "a thing", build)
    assert "Error 2" in Path(str(failure.value).rpartition("The log is ")[2]).read_text()
    assert list(cached("things", "key", "a thing", lambda *_: None).iterdir()) == []


def test_a_killed_build_takes_its_programs_along_and_poisons_nothing(tmp_path):
    pid_file = tmp_path / "pid"
    script = f"touch {{folder}}/half; sleep 60 & echo $! > {pid_file}; wait"
    code = (
        "from memshift.images.cache import cached\n"
        f"cached('things', 'key', '', lambda folder, shell: shell.run('sh', '-c', f{script!r}))"
    )
    builder = subprocess.Popen([sys.executable, "-c", code])
    assert eventually(lambda: pid_file.exists() and pid_file.read_text())
    builder.kill()
    builder.wait()
    assert eventually(lambda: not Path(f"/proc/{int(pid_file.read_text())}/cwd").exists())
    assert list(cached("things", "key", "a thing", lambda *_: None).iterdir()) == []


def eventually(condition):
    return any(condition() or time.sleep(0.05) for _ in range(600))


def test_an_image_is_keyed_by_its_files_and_their_modes_but_not_by_commands(write):
    def key(command):
        file = write("mine/workload.yml", f"about: Mine.\nload: {{command: {command}, parser: lines}}")
        return image_key([load_workload(str(file))])

    script = write("mine/bin/run", "echo")
    plain = key("one")
    assert key("two") == plain
    script.chmod(0o755)
    assert key("one") != plain


def test_a_disk_gives_back_what_went_in(write, tmp_path):
    write("in/raw/file", "content")
    make_disk(tmp_path / "disk.img", "label", 0, tmp_path / "in")
    copy_out(tmp_path / "disk.img", "/raw", tmp_path)
    assert (tmp_path / "raw/file").read_text() == "content"
