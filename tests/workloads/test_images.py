"""A user's root file system or OCI archive becomes one flat archive."""

import json
import subprocess
import tarfile

import pytest

from memshift.errors import BadInput
from memshift.images.roots import root_archive, root_key
from memshift.spec.workload import load_workload

pytestmark = pytest.mark.usefixtures("empty_cache")


@pytest.fixture
def workload(write):
    def load(image):
        text = f"about: mine\nimage: {image}\nload: {{parser: lines, command: run}}"
        return load_workload(str(write("own/workload.yml", text)))

    write("own/script", "beside the definition")
    return load


@pytest.fixture
def unpacked(workload, write, tmp_path):
    def unpack(image):
        (root := tmp_path / "root").mkdir()
        subprocess.run(
            ["tar", "-xf", root_archive(workload(image), write("busybox", "sh"))], cwd=root, check=True
        )
        return root

    return unpack


def test_upper_layers_replace_and_hide_lower_ones(oci_archive, unpacked, tmp_path):
    lower = {"a/kept": "1", "a/gone": "1", "a/changed": "1", "b/old": "1", "c/deep/gone": "1", "d/gone": "1"}
    upper = {"a/.wh.gone": "", "a/changed": "2", "b/new": "2", "b/.wh..wh..opq": "", ".wh.c": "", "d": "2"}
    oci_archive(tmp_path / "own/image.tar", [lower, upper])
    root = unpacked("image.tar")
    files = {str(file.relative_to(root)): file.read_text() for file in root.glob("[abcd]/**/*")}
    assert files == {"a/kept": "1", "a/changed": "2", "b/new": "2"}
    assert (root / "d").read_text() == "2"


def test_a_hard_link_keeps_its_content_when_its_target_goes(oci_archive, unpacked, tmp_path):
    lower = {"z": "old", "a": (tarfile.LNKTYPE, "z"), "b": (tarfile.LNKTYPE, "z")}
    oci_archive(tmp_path / "own/image.tar", [lower, {"z": "new"}])
    root = unpacked("image.tar")
    assert [(root / name).read_text() for name in "abz"] == ["old", "old", "new"]
    assert (root / "a").samefile(root / "b")


def test_the_images_environment_and_the_folders_files_come_along(oci_archive, unpacked, tmp_path):
    oci_archive(tmp_path / "own/image.tar", [{"../outside": "1"}], Env=["PATH=/app", "MODE=a=b"])
    root = unpacked("image.tar")
    variables = json.loads((root / ".memshift/environment.json").read_text())
    assert {"PATH=/app:/.memshift/bin", "MODE=a=b", "HOME=/tmp"} <= set(variables)
    assert [file.name for file in (root / "opt/memshift/workloads/own").iterdir()] == ["script"]
    assert (root / "outside").exists()


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda content: content.replace(b"MODE=fast", b"MODE=slow"), "is damaged"),
        (lambda content: content.replace(b'"manifests"', b'"manifesto"'), "not a whole OCI image archive"),
        (lambda content: content[:700], "not a whole OCI image archive"),
        (lambda _: b"plain text", "not a whole OCI image archive"),
    ],
)
def test_a_damaged_archive_is_refused(oci_archive, unpacked, tmp_path, spoil, complaint):
    archive = oci_archive(tmp_path / "own/image.tar", [{"a": "1"}], Env=["MODE=fast"])
    archive.write_bytes(spoil(archive.read_bytes()))
    with pytest.raises(BadInput, match=complaint):
        unpacked("image.tar")


def test_an_image_for_another_processor_is_refused(oci_archive, unpacked, tmp_path):
    oci_archive(tmp_path / "own/image.tar", [{"a": "1"}], architecture="arm64")
    with pytest.raises(BadInput, match="it is for linux/arm64"):
        unpacked("image.tar")


def test_a_folders_links_and_modes_are_kept_and_hashed(workload, unpacked, write):
    program = write("own/rootfs/usr/bin/run", "program")
    keys = [root_key(workload("rootfs"))]
    program.chmod(0o755)
    keys.append(root_key(workload("rootfs")))
    (program.parents[2] / "bin").symlink_to("usr/bin")
    keys.append(root_key(workload("rootfs")))
    assert len(set(keys)) == 3
    assert (unpacked("rootfs") / "bin/run").stat().st_mode & 0o111
