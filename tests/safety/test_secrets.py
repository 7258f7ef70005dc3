"""Dummy secrets reach no result, log, cache or archive."""

import base64
import hashlib
import json
import shutil
import subprocess
import tarfile
import zipfile
import zlib
from pathlib import Path

import pytest

from memshift.errors import MemshiftError
from memshift.images import debian
from memshift.images.commands import Shell
from memshift.images.kernels import build_kernel
from memshift.logins import for_git, without_logins
from memshift.outputs import RECORD
from memshift.results.folder import CampaignFolder
from memshift.spec.kernel import load_kernel
from memshift.targets.lab.inventory import read_inventory
from tests.campaign.artifacts.test_rerun import Node

from .conftest import SECRET, leaks

SCHEDULE = """
pool: {memory: 64MiB}
tenants: {a: {workload: ., data: 1MiB, input: ../words}}
phases: [{for: 3s, load: {a: 100/s}}]
"""
RUN = ["run", "own/shop/day.yml", "--policy", "own/gentle.yml", "--kernel", "own/linux.yml", "--repeats", "1"]


def git(folder, *words):
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b", *words], cwd=folder, check=True)


@pytest.fixture
def own(write, tmp_path, monkeypatch):
    """A workload with its schedule, its tool and its input, a policy and a kernel. Each holds secrets."""
    node = Node()
    monkeypatch.setattr("memshift.targets.open_target", lambda *_, **__: node)
    load = "load: {command: 'tick {{ rate }}', parser: lines}"
    write("own/shop/workload.yml", f"about: A shop.\ntools: [../clock]\ntakes_input: true\n{load}")
    write("own/shop/day.yml", SCHEDULE)
    write("own/clock/tool.yml", "about: A clock.")
    write("own/gentle.yml", "about: Mine.\ncommand: daemon/main\nfiles: [daemon]")
    write("own/linux.yml", f"source: {{git: 'https://me:{SECRET}@127.0.0.1:1/linux', ref: main}}")
    write("own/shop/lab", f"node ansible_become_password={SECRET}")
    for folder in ("shop", "clock", "daemon", "words"):
        write(f"own/{folder}/main", "code")
        write(f"own/{folder}/.env", f"TOKEN={SECRET}")
        write(f"own/{folder}/deep/.env.local", f"TOKEN={SECRET}")
        git(tmp_path / "own" / folder, "init", "-q")
        git(tmp_path / "own" / folder, "remote", "add", "origin", f"https://me:{SECRET}@127.0.0.1:1/repo")
        if folder != "words":
            write(f"own/{folder}/.gitignore", "*.ini")
            write(f"own/{folder}/hosts.ini", f"node ansible_become_password={SECRET}")
    return node


def packed_files(index):
    return json.loads(index)["policies"]["gentle"]["mechanisms"][0]["params"]["files"]


def test_planted_secrets_are_in_no_result_log_or_archive(own, command, caplog, tmp_path):
    said = [command(*RUN, "--out", "results/day"), command("export", "results/day")]
    said += [command("rerun", "results/day.zip", "--trust", "--out", "results/again")]
    assert [each.code for each in said] == [0, 0, 0], said
    assert not leaks(tmp_path / "results") and SECRET not in f"{said}{caplog.text}"
    assert list(packed_files(Path("results/day/campaign.json").read_text())) == ["daemon/main"]
    assert ".env (may hold secrets)" in caplog.text and "hosts.ini (ignored by git)" in caplog.text
    assert "Rerun: identical" in said[2].out
    for name in (
        "workloads/shop/main",
        "tools/clock/main",
        "inputs/1/words/main",
        "kernel.yml",
        "daemon/main",
    ):
        assert name in said[1].out


def test_a_campaign_within_its_workloads_folder_resumes_after_a_tag_and_a_new_secret(own, command, write):
    out = Path("own/shop/results/day")
    out.parent.mkdir()
    assert command(*RUN, "--out", out).code == command("export", out).code == 0
    for folder in ("shop", "clock", "daemon", "words"):
        git(f"own/{folder}", "commit", "-qm", "Start", "--allow-empty")
        git(f"own/{folder}", "tag", "v1")
        write(f"own/{folder}/.env", "another")
    assert command(*RUN, "--out", out).code == 0 and len(own.seeds) == 3
    (copy,) = out.glob("sources/schedules/*/workloads/shop")
    assert {file.name for file in copy.rglob("*") if file.is_file()} == {"workload.yml", "day.yml", "main"}


def test_what_an_earlier_release_stored_is_not_exported(own, command, tmp_path):
    assert command(*RUN, "--out", "old").code == 0
    for record in list(Path("old").rglob(RECORD)):
        record.unlink()
    shutil.copytree("own/shop", next(Path("old").glob("sources/*/*/workloads/shop")), dirs_exist_ok=True)
    shutil.copy("own/linux.yml", next(Path("old").glob("sources/*/*/kernel.yml")))
    (next(Path("old").glob("trials/*")) / "notes.txt").write_text(SECRET)
    index = CampaignFolder(Path("old")).read()
    index.kernels["linux"]["source"]["git"] = f"https://me:{SECRET}@127.0.0.1:1/linux"
    secret = {"content": base64.b64encode(zlib.compress(SECRET.encode())).decode(), "executable": False}
    index.policies["gentle"].mechanisms[0].params["files"]["daemon/.env"] = secret
    CampaignFolder(Path("old")).write(index)
    Path("public").mkdir()
    assert command("export", "old", "--out", "public/old.zip").code == 0 and not leaks(tmp_path / "public")
    with zipfile.ZipFile("public/old.zip") as packed:
        assert list(packed_files(packed.read("campaign.json"))) == ["daemon/main"]


def test_export_points_at_a_login_that_it_cannot_take_out(own, command, write):
    write("own/shop/main", "connect redis://me:word@127.0.0.1/0")
    command(*RUN, "--out", "day")
    assert "shop/main (it holds a URL with a login)" in command("export", "day").out


def test_export_lists_nothing_of_the_catalogue(own, command):
    command("run", "wake-up", "--kernel", "lean-6.12", "--repeats", "1", "--out", "demo")
    done = command("export", "demo")
    assert done.code == 0 and "of your own" not in done.out


def test_a_tarball_is_fetched_with_its_login(server, linux, write, tmp_path):
    with tarfile.open(server.folder / "linux.tar", "w") as packed:
        packed.add(linux.path, "linux")
    checksum = hashlib.sha256((server.folder / "linux.tar").read_bytes()).hexdigest()
    url = f"{server.url}/linux.tar?private_token={SECRET}"
    kernel = load_kernel(str(write("own/k.yml", f"source: {{tarball: '{url}', sha256: '{checksum}'}}")))
    assert build_kernel(kernel).identity["release"] == "9.9"
    assert not leaks(tmp_path / "cache") and SECRET not in str(kernel.describe())


def test_a_branch_is_followed_with_its_login(server, linux, simulator, command, write, tmp_path, caplog):
    git(tmp_path, "clone", "-q", "--bare", "linux", server.folder / "linux.git")
    git(server.folder / "linux.git", "update-server-info")
    write("own/small.yml", "source: {tree: ../linux}")
    follow = f"follow: {{git: '{server.url}/linux.git', ref: main}}"
    write("own/test.yml", f"{follow}\nkernel: ./small.yml\nrepeats: 4\nhistory: ../history")
    said = [command("nightly", "own/test.yml"), command("check", "own/test.yml")]
    assert said[0].code == 0 and "baseline" in said[0].out
    assert not leaks(tmp_path / "cache", tmp_path / "history") and SECRET not in f"{said}{caplog.text}"


def test_git_offers_the_login_to_no_other_server(tmp_path, monkeypatch):
    for name, value in for_git(f"http://me:{SECRET}@127.0.0.1:1/linux")[1].items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("GIT_TERMINAL_PROMPT", "0")
    answers = [
        subprocess.run(["git", "credential", "fill"], input=f"url={url}\n", capture_output=True, text=True)
        for url in ("http://127.0.0.1:1/linux", "http://127.0.0.1:2/linux")
    ]
    assert [SECRET in answer.stdout for answer in answers] == [True, False]


@pytest.mark.parametrize(
    "source",
    [
        "{{git: '{url}/none.git', ref: main}}",
        "{{tarball: '{url}/none.tar', sha256: '" + "0" * 64 + "'}}",
        "{{git: '{url}/" + "long" * 20 + "', ref: [main}}",
    ],
)
def test_a_failure_does_not_repeat_the_login(server, linux, write, tmp_path, source):
    with pytest.raises(MemshiftError) as failure:
        build_kernel(load_kernel(str(write("own/k.yml", "source: " + source.format(url=server.url)))))
    assert server.public in str(failure.value) and SECRET not in str(failure.value)
    assert not leaks(tmp_path / "cache")


def test_a_builds_log_holds_no_login(tmp_path):
    Shell(tmp_path / "log", "it").run("echo", f"http://me:{SECRET}@127.0.0.1/debian")
    assert (tmp_path / "log").read_text().count("http://127.0.0.1/debian") == 2 and not leaks(tmp_path)


def test_an_image_has_the_mirrors_login_only_while_it_is_built(write, tmp_path, monkeypatch):
    monkeypatch.setenv(debian.MIRROR, mirror := f"http://me:{SECRET}@127.0.0.1/debian")
    sources = write("etc/apt/sources.list", f"deb {mirror} bookworm main")
    (logins := tmp_path / "etc/apt/auth.conf.d").mkdir()
    with debian.logged_in(tmp_path):
        lent = [file.read_text() for file in logins.iterdir()]
    assert lent == [f"machine http://127.0.0.1/debian login me password {SECRET}\n"]
    assert sources.read_text() == "deb http://127.0.0.1/debian bookworm main" and not leaks(tmp_path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("hosts.ini", f"node ansible_become_password='{SECRET}\n"),
        ("hosts.ini", f"node ansible_become_password= {SECRET}\n"),
        ("hosts.ini", f"[all:vars]\nansible_become_password {SECRET}\n"),
        ("hosts.yml", f"all:\n  vars:\n    ansible_become_password: {SECRET}: x\n"),
        ("hosts.ini", f'node ansible_become_password="{{{{{SECRET}"\n'),
        (
            "hosts.ini",
            f'node ansible_become_password="a{{{{ {SECRET} }}}}"\nother ansible_password={SECRET}\n',
        ),
    ],
)
def test_a_complaint_about_an_inventory_holds_no_password(write, name, text):
    with pytest.raises(MemshiftError, match=name) as failure:
        read_inventory(write(name, text))
    assert SECRET not in str(failure.value)


def test_a_failed_notice_does_not_show_its_command(command, simulator, linux, write, caplog):
    linux.commit("Break", "broken")
    write("small.yml", "source: {tree: linux}")
    write("test.yml", f"follow: {{git: linux, ref: main}}\nkernel: ./small.yml\nnotify: false {SECRET}")
    assert command("nightly", "test.yml").code == 3
    assert "was not sent" in caplog.text and SECRET not in caplog.text


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("https://me:word@host/a", "https://host/a"),
        ("https://token@host:8443/a@b", "https://host:8443/a@b"),
        ("https://me:w@rd@host/a", "https://host/a"),
        ("https://me:wo/rd@host/a", "https://host/a"),
        ("ssh://git:word@host/a", "ssh://git@host/a"),
        ("https://host/a?ref=main&X-Amz-Signature=abc", "https://host/a?ref=main&X-Amz-Signature="),
        *((same, same) for same in ("git@host:a", "ssh://git@host/a", "https://host:1/a@b", "file:///a@b")),
    ],
)
def test_only_the_login_is_taken_out_of_a_url(written, shown):
    assert without_logins(f"from '{written}' by me@here") == f"from '{shown}' by me@here"
