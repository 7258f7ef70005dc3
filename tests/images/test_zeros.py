import os
import subprocess

from memshift.images.commands import program
from memshift.images.disks import clear_marks, copy_out, make_disk, mark_zeros

PAGE = 4096


def test_blocks_of_zeros_get_a_place_on_the_disk_and_keep_their_content(tmp_path):
    (folder := tmp_path / "content/t0").mkdir(parents=True)
    content = bytes(3 * PAGE) + os.urandom(PAGE) + bytes(PAGE + 100)
    (file := folder / "file").write_bytes(content)
    file.chmod(0o444)
    before = file.stat()
    assert mark_zeros(folder)
    assert (file.stat().st_mtime_ns, file.stat().st_mode) == (before.st_mtime_ns, before.st_mode)
    make_disk(image := tmp_path / "disk.img", "data", 0, folder.parent)
    clear_marks(image)
    blocks = subprocess.check_output([program("debugfs"), "-R", "blocks /t0/file", image], text=True)
    assert len(blocks.split()) == 6
    copy_out(image, "/t0", tmp_path)
    assert (tmp_path / "t0/file").read_bytes() == content
