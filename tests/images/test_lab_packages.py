"""Packages for lab nodes, from Debian's source. A full build takes hours, so its steps are tried apart."""

import subprocess

import pytest

from memshift.images.commands import Shell
from memshift.images.kernels import build_debs, build_kernel, compiled, kconfig
from memshift.images.kernels.build_tree import BuildTree
from memshift.images.kernels.sources import snapshot
from memshift.spec.kernel import load_kernel

pytestmark = pytest.mark.slow


def tree_with(kernel, folder):
    build_tree = BuildTree(folder, Shell(folder / "log", "a test"), stamp="test")
    with snapshot(kernel.source) as source, build_tree.guarded():
        build_tree.update_source(source, kernel.patches)
    return build_tree


def test_debian_s_full_config_takes_the_series_and_is_trimmed_to_a_node(write, tmp_path):
    kernel, base = load_kernel("memshift-6.12"), build_kernel(load_kernel("debian-6.12")).folder / "config"
    modules = write("lsmod", "Module Size Used by\nnvme 1 0\nigb 1 0\next4 1 0\n")
    build_tree = tree_with(kernel, tmp_path)
    compiled.configure_for_lab(build_tree, base, modules, compiled.lab_options(kernel, base))
    found = {name: option.value for name, option in kconfig.read_options(build_tree.config).items()}
    assert (found["CONFIG_MEMCG_VICTIM"], found["CONFIG_IGB"], found["CONFIG_BLK_DEV_NVME"]) == (
        "y",
        "m",
        "m",
    )
    assert found["CONFIG_XFS_FS"] == "n" and "CONFIG_DEBUG_INFO_BTF" not in found


def test_a_package_holds_a_kernel_named_after_its_inputs(write, tmp_path):
    kernel = load_kernel("lean-6.12")
    build_tree = tree_with(kernel, tmp_path)
    build_tree.make("tinyconfig")
    extra = write("extra", "CONFIG_64BIT=y\nCONFIG_PROC_FS=y\nCONFIG_MODULES=y\n")
    kconfig.merge(build_tree.config, kconfig.read_options(extra))
    build_tree.make("olddefconfig")
    (deb,) = build_debs(kernel, base_config=build_tree.config)
    content = subprocess.run(
        ["dpkg-deb", "--contents", deb], capture_output=True, text=True, check=True
    ).stdout
    assert "-memshift-" in deb.name and f"boot/vmlinuz-{deb.name.split('_')[0][12:]}" in content


def test_a_packaged_kernel_gives_debian_s_own_package():
    assert [deb.name[:17] for deb in build_debs(load_kernel("debian-6.12"))] == [
        "linux-image-6.12-",
        "linux-image-6.12.",
    ]
