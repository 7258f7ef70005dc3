import pytest

from memshift.errors import BadInput
from memshift.spec import catalogue
from memshift.spec.kernel import load_kernel


@pytest.mark.parametrize("name", catalogue.entries(catalogue.Kind.KERNELS))
def test_the_catalogue_is_valid(name):
    assert load_kernel(name).about


def test_a_variant_adds_to_what_it_extends(write):
    write("mine.config", "CONFIG_X=y\n")
    text = "extends: memshift-6.12\nconfig: [mine.config]\ncmdline: psi=1\nsettings: {swappiness: 0}\n"
    kernel, base = load_kernel(str(write("mine.yml", text))), load_kernel("memshift-6.12")
    assert (kernel.source, kernel.patches, kernel.cmdline) == (base.source, base.patches, "psi=1")
    assert [file.name for file in kernel.config] == ["series.config", "mine.config"]
    assert (kernel.settings.lru, kernel.settings.as_files()) == ("classic", {"/proc/sys/vm/swappiness": "0"})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("about: Nothing.", "needs 'source' or 'extends'"),
        ("extends: mine.yml", "extends itself"),
        ("extends: debian-612", "did you mean 'debian-6.12'"),
        ("source: {tree: ., image: mine.yml}", "exactly one of"),
        ("source: {git: .}", "needs 'ref'"),
        ("source: {tarball: 'http://127.0.0.1/linux.tar'}", "needs 'sha256'"),
        ("source: {tree: ., ref: main}", "'ref' does not go with 'tree'"),
        ("source: {tree: ''}", "no file or folder ''"),
        ("source: {image: .}", "is a folder"),
        ("source: {tree: nowhere}", "no file or folder 'nowhere'"),
        ("source: {package: 'a; reboot', suite: bookworm}", "a; reboot"),
        ("extends: debian-6.12\npatches: [mine.yml]", "built already"),
        ("extends: lean-6.12\npatches: [.]", "holds no .patch file"),
        ("extends: debian-6.12\nsettings: {files: {/etc/passwd: x}}", "under /proc or /sys"),
        ("extends: debian-6.12\nsettings: {swappiness: 201}", "'201'"),
    ],
)
def test_a_wrong_kernel_is_refused(write, text, words):
    with pytest.raises(BadInput, match=words) as refusal:
        load_kernel(str(write("mine.yml", text)))
    assert "mine.yml:" in str(refusal.value)


def test_a_named_setting_overrides_the_parent_s_file(write):
    write("parent.yml", "extends: debian-6.12\nsettings: {files: {/proc/sys/vm/swappiness: 60}}")
    child = load_kernel(str(write("child.yml", "extends: ./parent.yml\nsettings: {swappiness: 10}")))
    assert child.settings.as_files()["/proc/sys/vm/swappiness"] == "10"
