"""An archive may come from anyone."""

import hashlib
import os
import shutil
import stat
import struct
import subprocess
import warnings
import zipfile
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memshift.campaign.artifacts import archive as archives
from memshift.campaign.artifacts.archive import CHECKSUMS, min_limit, open_archive, pack
from memshift.errors import BadInput


@pytest.fixture
def forge(tmp_path):
    """Writes an archive whose checksums are right, whatever else it holds."""

    def forge(*entries, mode=stat.S_IFREG | 0o644, method=zipfile.ZIP_DEFLATED, sums=None):
        right = "".join(f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in entries)
        with (
            zipfile.ZipFile(tmp_path / "forged.zip", "w") as packed,
            warnings.catch_warnings(action="ignore"),
        ):
            for name, content in entries:
                entry = zipfile.ZipInfo(name)
                entry.external_attr, entry.compress_type = mode << 16, method
                packed.writestr(entry, content)
            packed.writestr(CHECKSUMS, right if sums is None else sums)
        return tmp_path / "forged.zip"

    return forge


def unpack(archive, **options):
    with open_archive(archive, **options) as opened:
        opened.unpack(archive.parent / "out")
    return archive.parent / "out"


def restate_size(archive, size):
    """Of the first entry, in the index."""
    content = bytearray(archive.read_bytes())
    struct.pack_into("<L", content, content.index(b"PK\x01\x02") + 24, size)
    archive.write_bytes(content)
    return archive


def test_files_come_back_and_ordinary_tools_can_check_them(write, tmp_path):
    members = {"a/é b.txt": write("one", "text"), "run": write("two", "#!/bin/sh"), "empty": tmp_path}
    members["run"].chmod(0o4777)
    pack(members, tmp_path / "1.zip")
    members["run"].touch()
    pack(members, tmp_path / "2.zip")
    assert (tmp_path / "1.zip").read_bytes() == (tmp_path / "2.zip").read_bytes()
    out = unpack(tmp_path / "1.zip", limit=min_limit(tmp_path / "1.zip"))
    assert (out / "a/é b.txt").read_text() == "text" and (out / "empty").is_dir()
    assert stat.S_IMODE((out / "run").stat().st_mode) == 0o755
    subprocess.run(["sha256sum", "--check", "--quiet", CHECKSUMS], cwd=out, check=True)


@pytest.mark.parametrize(
    "name", ["../x", "a/../../x", "{tmp}/x", "a\\..\\x", "./x", "a//x", "\x1b[2J", "x" * 300]
)
def test_a_name_that_is_not_a_plain_path_is_refused(forge, tmp_path, name):
    with pytest.raises(BadInput, match="not a plain path"):
        unpack(forge((name.format(tmp=tmp_path), b"x")))
    assert [path.name for path in tmp_path.iterdir()] == ["forged.zip"]


@pytest.mark.parametrize("kind", [stat.S_IFLNK, stat.S_IFCHR, stat.S_IFBLK, stat.S_IFIFO, stat.S_IFSOCK])
def test_links_and_devices_are_refused(forge, kind):
    with pytest.raises(BadInput, match="a link or a device"):
        unpack(forge(("x", b".."), mode=kind | 0o777))


def test_no_set_id_bit_is_kept(forge):
    assert stat.S_IMODE((unpack(forge(("x", b""), mode=0o6777)) / "x").stat().st_mode) == 0o755


@pytest.mark.parametrize(("other", "said"), [("x", "there twice"), ("x/y/z", "both a file and a folder")])
def test_entries_that_collide_are_refused(forge, other, said):
    with pytest.raises(BadInput, match=said):
        unpack(forge(("x", b"1"), (other, b"2")))


@pytest.mark.parametrize(
    ("sums", "said"),
    [
        (f"{'0' * 64}  x\n", "'x' fails its checksum"),
        ("", "'x' has no checksum"),
        ("0  x\n0  y\n", "'y' is missing"),
    ],
)
def test_a_changed_added_or_missing_file_is_named(forge, sums, said):
    with pytest.raises(BadInput, match=said):
        unpack(forge(("x", b"1"), sums=sums))


def test_one_that_is_too_large_is_refused_from_its_index_alone(forge, cli, tmp_path):
    bomb = restate_size(forge(("x", b"0"), ("y", b"0")), 0xFFFF_FFF0)
    done = cli("rerun", bomb, "--out", tmp_path / "out", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 2 and "beyond the limit of 4,294,967,296 bytes" in done.stderr
    assert "pandas" not in done.stderr and not (tmp_path / "out").exists()


def test_a_size_that_is_understated_yields_no_more(forge, tmp_path):
    with pytest.raises(BadInput, match="not a whole archive"):
        unpack(restate_size(forge(("x", bytes(8 << 20))), 100))
    assert (tmp_path / "out/x").stat().st_size <= 100


def test_a_method_that_zipfile_does_not_bound_is_refused(forge):
    with pytest.raises(BadInput, match="another method"):
        unpack(forge(("x", b"0"), method=zipfile.ZIP_BZIP2))


def test_a_huge_index_is_not_even_read(forge, monkeypatch):
    monkeypatch.setattr(archives, "CHUNK", 1 << 16)
    with pytest.raises(BadInput, match="too many files"):
        unpack(forge(*((f"{number:0200}", b"") for number in range(600))), limit=1 << 24)


def test_empty_files_and_unnamed_folders_count(forge):
    with pytest.raises(BadInput, match="beyond the limit"):
        unpack(forge(*((f"{number}/{'d/' * 60}x", b"") for number in range(10))), limit=1 << 20)


@settings(max_examples=300, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_any_damage_is_refused_or_changes_no_file(forge, tmp_path, data):
    archive = forge(("a/x", b"one" * 9), ("y", b"two"))
    content = bytearray(archive.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    archive.write_bytes(content[: data.draw(st.just(None) | st.integers(0, len(content)))])
    shutil.rmtree(tmp_path / "out", ignore_errors=True)
    with suppress(BadInput):
        out = unpack(archive)
        assert ((out / "a/x").read_bytes(), (out / "y").read_bytes()) == (b"one" * 9, b"two")
