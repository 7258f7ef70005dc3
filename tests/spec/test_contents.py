"""Which of a folder's files go with it."""

import subprocess
import tarfile

import pytest

from memshift.errors import BadInput
from memshift.images.image import image_key
from memshift.images.roots import root_archive
from memshift.images.tools import tool_archive
from memshift.spec.contents import code_in, data_in
from memshift.spec.workload import load_workload
from memshift.spec.wrapped import pack

WORKLOAD = "about: A shop.\nload: {command: /opt/memshift/workloads/shop/build/serve, parser: lines}\n"


def names(contents):
    return set(map(str, contents.files))


def git(folder, *words):
    return subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True, text=True).stdout


def test_the_files_are_those_that_git_would_list(write, tmp_path):
    write(".gitignore", "*.log\n/top\nshop/anchored\n!keep.log\nout/\n!\n")
    write("shop/sub/.gitignore", "!wanted.log\n*.tmp\n")
    for name in [
        "main",
        "a.log",
        "keep.log",
        "top",
        "anchored",
        "forced.log",
        "local",
        "a.tmp",
        "out/x",
        "sub/out",
        "sub/wanted.log",
        "sub/a.tmp",
    ]:
        write(f"shop/{name}", "x")
    git(tmp_path, "init", "-q")
    write(".git/info/exclude", "local\n")
    git(tmp_path, "add", "-f", "shop/forced.log")
    listed = git(tmp_path / "shop", "ls-files", "--cached", "--others", "--exclude-standard").split()
    assert names(code_in(tmp_path / "shop")) == set(listed) - {"sub/.gitignore"} and len(listed) == 8


def test_a_repository_that_ignores_the_whole_folder_takes_nothing_from_it(write, tmp_path):
    git(tmp_path, "init", "-q")
    write(".gitignore", "*\n")
    assert names(code_in(write("shop/main", "x").parent)) == {"main"}


def test_data_goes_whatever_git_ignores_but_never_with_secrets(write, tmp_path):
    write("words/.gitignore", "*")
    write("words/a.txt", "x")
    (tmp_path / "words/settings").symlink_to(write(".env", "x"))
    assert names(data_in(tmp_path / "words")) == {"a.txt"}


def test_a_file_that_a_command_names_is_refused_until_it_is_included(write, tmp_path):
    write("shop/.gitignore", "build/")
    program, _ = write("shop/build/serve", "one"), write("shop/build/junk", "x")
    with pytest.raises(BadInput, match=r"needs build/serve, which is left out \(ignored by git\).*`include`"):
        load_workload(str(write("shop/workload.yml", WORKLOAD)))
    workload = load_workload(str(write("shop/workload.yml", WORKLOAD + "include: [build/serve]")))
    before = image_key([workload])
    program.write_text("two")
    assert names(workload.contents) == {"build/serve"} and image_key([workload]) != before


@pytest.mark.parametrize(("name", "said"), [("../x", "leads out"), ("none", "there is no file")])
def test_only_the_folders_own_files_can_be_included(write, name, said):
    with pytest.raises(BadInput, match=rf"workload\.yml:3: .*{said}"):
        load_workload(str(write("shop/workload.yml", WORKLOAD + f"include: [{name}]")))


def test_a_policy_gets_an_ignored_file_by_listing_it(write):
    folder, program = write("daemon/.gitignore", "main").parent, write("daemon/main", "x")
    with pytest.raises(ValueError, match="needs main, which is left out"):
        pack([folder], "exec ./daemon/main")
    assert "daemon/main" in pack([folder, program], "exec ./daemon/main")


def test_the_archives_for_a_node_lack_what_is_left_out(write, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMSHIFT_CACHE", str(tmp_path / "cache"))
    for name in [
        "shop/main",
        "shop/.env",
        "shop/root/.git/config",
        "shop/root/app/.env",
        "shop/root/.env",
        "clock/.env",
        "clock/bin/tick",
    ]:
        write(name, "x")
    write("clock/tool.yml", "about: A clock.")
    rooted = load_workload(
        str(write("shop/workload.yml", WORKLOAD + "image: root\ninclude: [root/app/.env]"))
    )
    (tool,) = load_workload(str(write("other/workload.yml", WORKLOAD + "tools: [../clock]"))).tools
    found = set()
    for archive in (root_archive(rooted, write("busybox", "x")), tool_archive(tool)):
        with tarfile.open(archive) as packed:
            found |= {entry.name.removeprefix("./") for entry in packed if entry.isfile()}
    ours = {name for name in found if name.startswith(".memshift")}
    assert found - ours == {"app/.env", "opt/memshift/workloads/shop/main", "bin/tick"}
