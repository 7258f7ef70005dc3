import os

from memshift.spec.digest import digest, sparse_digest
from memshift.spec.wrapped import pack


def test_a_linked_folder_counts_and_a_loop_ends(write, tmp_path):
    shared, own = write("common/code", "one"), write("own/main", "").parent
    (own / "lib").symlink_to(shared.parent)
    (own / "loop").symlink_to(own)
    before = digest(own)
    shared.write_text("two")
    assert digest(own) != before
    assert set(pack([own])) == {"own/main", "own/lib/code"}


def test_a_sparse_hash_follows_the_bytes_and_not_the_holes(tmp_path):
    def disk(offset, size=1 << 20, dense=False):
        (file := tmp_path / "disk").write_bytes(bytes(size * dense))
        os.truncate(file, size)
        with file.open("r+b") as opened:
            opened.seek(offset)
            opened.write(b"x")
        return sparse_digest(file)

    assert disk(70_000) == disk(70_000, dense=True)
    others = [
        disk(70_000),
        disk(70_001),
        disk(70_000 + (1 << 16)),
        disk(70_000, 2 << 20),
        disk((1 << 20) - 1),
    ]
    assert len(set(others)) == len(others)
