import subprocess

import pytest

from memshift.errors import BadInput
from memshift.images.stub_libraries import build_stub

LIBRARY = """
int plain(void) { return 1; }
int older(void) { return 2; }
int newer(void) { return 3; }
__asm__(".symver older, twice@ONE; .symver newer, twice@@TWO");
"""
PROGRAM = """
int plain(void), twice(void);
int main(int count, char **words) { return count > 1 ? plain() + twice() : 0; }
"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMSHIFT_CACHE", str(tmp_path / "cache"))


def test_a_program_starts_with_a_stand_in_and_ends_if_it_calls_it(tmp_path, write):
    def run(*command, libraries=tmp_path):
        options = {"cwd": tmp_path, "env": {"LD_LIBRARY_PATH": str(libraries)}, "capture_output": True}
        done = subprocess.run(command, text=True, check=False, **options)
        return done.returncode, done.stderr

    versions = f"-Wl,--version-script,{write('versions', 'ONE {}; TWO {};')}"
    library = ["-shared", "-fPIC", versions, "-o", "libsome.so", write("library.c", LIBRARY)]
    for words in (library, ["-Wl,-z,now", "-o", "program", write("program.c", PROGRAM), "-L.", "-lsome"]):
        subprocess.run(["gcc", *words], cwd=tmp_path, check=True)
    (empty := tmp_path / "empty").mkdir()
    (empty / "libsome.so").symlink_to(build_stub(tmp_path / "libsome.so"))

    assert run("./program", "call") == (4, "")
    assert run("./program", libraries=empty) == (0, "")
    status, message = run("./program", "call", libraries=empty)
    assert status == 127 and "libsome.so was called" in message


def test_what_is_no_library_is_refused(write):
    with pytest.raises(BadInput, match="is not a library"):
        build_stub(write("libtext.so", "words"))
