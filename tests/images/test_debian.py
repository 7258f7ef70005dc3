"""Builds that outlive a release on the mirror, with real apt against a stand-in for Debian's services."""

import hashlib
import io
import tarfile

import pytest

from memshift.errors import BadInput, CannotRun
from memshift.images import debian, debian_snapshot
from memshift.images.commands import Shell
from memshift.images.image import build_image
from memshift.images.kernels import compiled, packaged, refresh, sources
from memshift.spec import catalogue
from memshift.spec.kernel import UNPINNED, Source, load_kernel
from memshift.spec.resolving import load_schedule

from .debian_stand_in import Debian, signing_keys

OLD, NEW = "6.12.1-1~deb12u1", "6.12.2-1"
PACKAGE = "linux-source-6.12"


@pytest.fixture(scope="module")
def keys():
    with signing_keys() as folder:
        yield folder


@pytest.fixture
def services(keys, tmp_path, monkeypatch):
    stand_in = Debian(tmp_path / "debian", keys)
    monkeypatch.setenv(debian.ARCHIVE, f"{stand_in.address}/archive")
    monkeypatch.setenv(debian_snapshot.VARIABLE, f"{stand_in.address}/snapshot")
    monkeypatch.delenv(UNPINNED, raising=False)
    yield stand_in
    stand_in.close()


@pytest.fixture
def site(services, write, tmp_path, monkeypatch):
    """The stand-in is the mirror too. As on Ubuntu, its key is in a keyring that apt does not read."""
    monkeypatch.setattr(debian, "KEYRING", services.keys / "current.gpg")
    monkeypatch.setattr(debian, "OLD_KEYRING", services.keys / "removed.gpg")
    areas = {"debian": "bookworm", "debian-security": "bookworm-security"}
    lines = [f"deb {services.address}/mirror/{area} {areas[area]} main\n" for area in areas]
    monkeypatch.setenv(debian.MIRROR, str(write("own.list", "".join(lines))))
    monkeypatch.setenv("MEMSHIFT_CACHE", str(tmp_path / "cache"))
    services.publish("mirror/debian", "bookworm")
    return services


def tarball(version):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name in ("Kconfig", "Makefile"):
            (member := tarfile.TarInfo(f"linux/{name}")).size = len(version)
            archive.addfile(member, io.BytesIO(version.encode()))
    return packed.getvalue()


def release(site, version):
    return site.package(PACKAGE, version, {f"usr/src/{PACKAGE}.tar.xz": tarball(version)})


def pinned(version, content=None):
    sha256 = hashlib.sha256(tarball(content or version)).hexdigest()
    return Source(package=PACKAGE, suite="bookworm", version=version, sha256=sha256)


def fetched(source):
    with sources.snapshot(source) as snapshot:
        return (snapshot.folder / "Makefile").read_text()


def test_a_pinned_release_comes_from_the_mirror_while_that_has_it(site):
    site.publish("mirror/debian-security", "bookworm-security", release(site, OLD), release(site, NEW))
    assert fetched(pinned(OLD).unpinned) == NEW and fetched(pinned(OLD)) == OLD
    assert not site.asked("snapshot") and not site.asked("archive")
    site.requests.clear()
    assert fetched(pinned(NEW)) == NEW and not site.requests  # It shares the current release's copy.


def test_after_an_update_it_comes_from_the_snapshot_service_and_is_checked(site):
    site.publish("mirror/debian-security", "bookworm-security", release(site, NEW))
    with pytest.raises(CannotRun, match=f"(?s)the mirror has no {PACKAGE} {OLD}.*404.*{UNPINNED}=1"):
        fetched(pinned(OLD))
    file = site.keep(release(site, OLD))
    assert fetched(pinned(OLD)) == OLD
    with pytest.raises(BadInput, match="has the sha256"):
        fetched(pinned(OLD, content="other"))
    file.write_bytes(release(site, NEW).read_bytes())
    with pytest.raises(CannotRun, match="its checksum is"):
        fetched(pinned(OLD, content=NEW))


def test_a_built_kernel_of_a_dropped_release_brings_its_parts(site, tmp_path):
    site.publish("mirror/debian-security", "bookworm-security")
    site.keep(site.package("linux-image-amd64", OLD, depends=f"linux-image-6.12.1-amd64 (= {OLD})"))
    needs = f"kmod (= 1), linux-base (>= 4), linux-modules-6.12.1-amd64 (= {OLD})"
    site.keep(site.package("linux-image-6.12.1-amd64", OLD, {"boot/vmlinuz": b""}, needs))
    site.keep(site.package("linux-modules-6.12.1-amd64", OLD, {"boot/modules": b""}))
    source = Source(package="linux-image-amd64", suite="bookworm", version=OLD)
    debian.unpack(Shell(tmp_path / "log", "it"), source, tmp_path / "tree", packaged.PARTS)
    assert {file.name for file in (tmp_path / "tree").glob("*/*")} == {"vmlinuz", "modules"}


@pytest.mark.parametrize("fate", ["removed", "expired"])
def test_a_suite_whose_support_has_ended_comes_from_the_archive(site, fate):
    if fate == "expired":
        site.publish("mirror/debian-security", "bookworm-security", expired=True)
    site.publish("archive/debian-security", "bookworm-security", release(site, OLD), expired=True)
    assert fetched(pinned(OLD).unpinned) == OLD
    assert not site.asked("archive/debian") and not site.asked("snapshot")


def test_a_mirror_that_is_out_of_order_is_reported_and_not_replaced(site):
    site.down = True
    with pytest.raises(CannotRun, match="403"):
        fetched(pinned(OLD))
    assert not site.asked("archive") and not site.asked("snapshot")


def test_the_patched_kernels_are_pinned_unless_the_user_says_otherwise(services, monkeypatch):
    kernels = map(load_kernel, catalogue.entries(catalogue.Kind.KERNELS))
    patched = [kernel for kernel in kernels if kernel.patches]
    assert patched and all(kernel.source.version and kernel.source.sha256 for kernel in patched)
    with pytest.raises(BadInput, match="is pinned to"):
        refresh(patched[0])
    monkeypatch.setenv(UNPINNED, "1")
    current = load_kernel(patched[0].name)
    assert current.source == Source(package=PACKAGE, suite="bookworm")
    assert compiled.tree_path(current, "guest") == compiled.tree_path(patched[0], "guest")


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        (f"package: linux-source, sha256: {'a' * 64}", "goes only with a 'version'"),
        (f"package: linux-image-amd64, version: 1-1, sha256: {'a' * 64}", "of a linux-source package"),
        ("package: linux-source, version: 1-1, edition: a", "does not go with 'version'"),
        ("package: linux-source, version: '1; true'", "version"),
    ],
)
def test_a_pin_that_would_not_hold_is_refused(write, keys, fault):
    with pytest.raises(BadInput, match=fault):
        load_kernel(str(write("own.yml", f"source: {{suite: sid, {keys}}}")))


@pytest.mark.slow
def test_an_image_gets_the_recorded_versions_and_no_other_package(services):
    workloads = load_schedule("wake-up").workloads
    current = build_image(workloads)
    assert {"libc6", "python3", "crun"} < set(current.packages)
    assert build_image(workloads, current.packages) == current and not services.requests

    services.keep(services.package("crun", "0.1", {"usr/bin/crun": b"earlier"}))
    earlier = build_image(workloads, current.packages | {"crun": "0.1", "stranger": "1"})
    assert earlier.packages == current.packages | {"crun": "0.1"}
    assert earlier.manifest["tool_versions"] == current.manifest["tool_versions"] | {"crun": "0.1"}
    assert (earlier.tree / "usr/bin/crun").read_bytes() == b"earlier"
    assert earlier.manifest["sha256"] != current.manifest["sha256"]
