"""Tools are pinned and checked, and a missing one is never replaced. Nothing here uses the network."""

import hashlib
import os
import subprocess
import tarfile

import pytest

from memshift.errors import BadInput, CannotRun
from memshift.images.downloads import conda, maven
from memshift.images.tools import tool_archive, tool_key, tool_version
from memshift.spec.tool import load_tool

pytestmark = pytest.mark.usefixtures("empty_cache")

JAR = hashlib.sha256(b"jar\n").hexdigest()


@pytest.fixture
def mvn(write, monkeypatch):
    """Stands in for Maven, and hands over one artifact."""
    script = write("bin/mvn", "#!/bin/sh\necho jar > library-1.0.jar\n")
    script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{script.parent}:{os.environ['PATH']}")
    monkeypatch.setattr("memshift.images.commands.SEARCH_PATH", os.environ["PATH"])


def packed(tool):
    with tarfile.open(tool_archive(tool)) as archive:
        return {each.name: (each.mode, archive.extractfile(each).read()) for each in archive if each.isfile()}


@pytest.mark.usefixtures("mvn")
def test_a_tool_holds_its_downloads_and_its_own_scripts(write):
    write("own/bin/run", "script")
    file = write("own/tool.yml", f"about: mine\nmaven: {{'org.example:library:1.0': {JAR}}}")
    files = packed(load_tool(str(file.parent)))
    assert files == {"./bin/run": (0o755, b"script"), "./lib/library-1.0.jar": (0o644, b"jar\n")}


@pytest.mark.usefixtures("mvn")
def test_an_artifact_with_another_checksum_is_refused(shell, tmp_path):
    (target := tmp_path / "tree").mkdir()
    with pytest.raises(CannotRun, match=f"its checksum is {JAR}"):
        maven.unpack(shell, {"org.example:library:1.0": "0" * 64}, target)
    assert not list(target.rglob("*.jar"))


def test_a_conda_package_with_another_checksum_is_not_unpacked(monkeypatch, tmp_path):
    monkeypatch.setattr(conda, "_download", lambda _, file: file.write_text("jar\n"))
    with pytest.raises(CannotRun, match=f"its checksum is {JAR}"):
        conda.unpack({"a-1-0.conda": "0" * 64}, tmp_path / "tree")
    assert not (tmp_path / "tree").exists()


def test_a_download_without_a_checksum_is_refused(write):
    file = write("own/tool.yml", "about: mine\nconda: {a-1-0.conda: latest}")
    with pytest.raises(BadInput, match=r"tool.yml:2: .*'latest' is not a SHA-256 checksum"):
        load_tool(str(file.parent))


@pytest.mark.parametrize("name", ["filebench", "memtier_benchmark"])
def test_doctor_says_where_a_missing_tool_is_published(cli, name, tmp_path):
    environment = {key: value for key, value in os.environ.items() if key != f"MEMSHIFT_{name.upper()}"}
    report = cli("doctor", env=environment | {"PATH": str(tmp_path)}).stdout
    (line,) = (line for line in report.splitlines() if line.split()[1] == name)
    assert line.startswith("note")
    assert load_tool(name).definition.supplied in line


def test_a_supplied_program_is_part_of_the_images_identity(write, monkeypatch):
    tool, program = load_tool("filebench"), write("filebench", "one build")
    monkeypatch.setenv("MEMSHIFT_FILEBENCH", str(program))
    before = tool_key(tool), tool_version(tool)
    program.write_text("another build")
    assert not {tool_key(tool), tool_version(tool)} & set(before)
    assert packed(tool)["./bin/filebench"] == (0o755, b"another build")


def test_a_supplied_package_gives_its_program(write, monkeypatch, tmp_path):
    control = "Package: fb\nVersion: 1\nArchitecture: all\nMaintainer: nobody\nDescription: a test\n"
    write("package/DEBIAN/control", control)
    write("package/usr/bin/filebench", "packaged")
    subprocess.run(["dpkg-deb", "--build", tmp_path / "package"], check=True, capture_output=True)
    for variable in ("MEMSHIFT_FILEBENCH", "MEMSHIFT_MEMTIER_BENCHMARK"):
        monkeypatch.setenv(variable, str(tmp_path / "package.deb"))
    assert packed(load_tool("filebench"))["./bin/filebench"][1] == b"packaged"
    with pytest.raises(CannotRun, match="holds no program named memtier_benchmark"):
        tool_archive(load_tool("memtier_benchmark"))
