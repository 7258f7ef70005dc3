import pytest

from memshift.errors import BadInput
from memshift.regression.patches import read_patches

PATCH = "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-/* Jörg */\n+/* Jürgen */\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_patch_from_windows_becomes_utf_8(tmp_path, encoding):
    (file := tmp_path / "a.patch").write_bytes(PATCH.replace("\n", "\r\n").encode(encoding))
    assert read_patches(file) == [PATCH.encode()]


def test_bytes_that_are_not_utf_8_stay_as_the_source_has_them(tmp_path):
    (file := tmp_path / "a.patch").write_bytes(content := PATCH.encode("latin-1") + "+/* é */\n".encode())
    assert read_patches(file) == [content]


def test_a_patch_that_is_cut_within_a_character_is_refused(tmp_path):
    (file := tmp_path / "a.patch").write_bytes(PATCH.encode("utf-16")[:-1])
    with pytest.raises(BadInput, match=r"a\.patch: .*truncated"):
        read_patches(file)
