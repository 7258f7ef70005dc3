"""Builds stubs of the libraries that a workload's programs link and never call.

Debian's fio links 63 libraries, most of them for Ceph and Gluster. Loading those takes an emulated guest a
second for each load.
"""

from pathlib import Path

from memshift.errors import BadInput
from memshift.images.cache import cached
from memshift.images.commands import Shell, capture
from memshift.images.image import Image
from memshift.node.containers import STUB_LIBRARIES
from memshift.spec.digest import digest
from memshift.spec.schedule import Schedule

LIBRARIES = "usr/lib/x86_64-linux-gnu"
REFUSAL = """
#include <stdio.h>
#include <unistd.h>

void memshift_refuse(void)
{
	dprintf(2, "memshift: %s was called, so take it out of the workload's unused_libraries\\n", LIBRARY);
	_exit(127);
}
"""
FLAGS = ["-O2", "-shared", "-fPIC", "-s", "-nostartfiles", "-Wl,-z,noseparate-code,-z,norelro"]


def stub_libraries(schedule: Schedule, image: Image) -> dict[str, bytes]:
    """Return the stubs by their paths in the guest. Each tenant gets those that its workload names."""
    files = {}
    for tenant in schedule.tenants:
        for name in tenant.workload.definition.unused_libraries:
            if not (library := image.tree / LIBRARIES / name).is_file():
                raise BadInput(f"{tenant.workload.file}: unused_libraries: there is no /{LIBRARIES}/{name}")
            files[str(STUB_LIBRARIES.relative_to("/") / tenant.slot / name)] = build_stub(
                library
            ).read_bytes()
    return files


def build_stub(library: Path) -> Path:
    """Build a library with the same functions and versions, each of which exits with a message."""

    def build(folder: Path, shell: Shell) -> None:
        output = capture("nm", "--dynamic", "--defined-only", "--with-symbol-versions", library)
        if output.returncode:
            raise BadInput(f"unused_libraries: {library.name} is not a library: {output.stderr.strip()}")
        symbols = [line.split()[1:] for line in output.stdout.splitlines()]
        defaults = {name.partition("@@")[0] for _, name in symbols if "@@" in name}  # they serve a bare name
        functions = [name for kind, name in symbols if kind in "TWi" and name not in defaults]
        versions = [name.partition("@")[0] for kind, name in symbols if kind == "A"]
        (folder / "library.c").write_text(REFUSAL + "".join(map(_alias, functions, range(len(functions)))))
        (folder / "versions").write_text("".join(f"{name} {{}};\n" for name in versions))
        options = [*FLAGS, f'-DLIBRARY="{library.name}"', f"-Wl,-soname,{library.name}"]
        options += ["-Wl,--version-script,versions"] if versions else []
        shell.run("gcc", *options, "-o", "library.so", "library.c", cwd=folder)

    key = digest(library.name, library, Path(__file__))
    return cached("stub-libraries", key, f"a stub for {library.name}", build) / "library.so"


def _alias(function: str, serial: int) -> str:
    name = f"memshift_{serial}" if "@" in function else function
    version = f"; .symver {name}, {function}" if "@" in function else ""
    return f'__asm__(".globl {name}; .set {name}, memshift_refuse{version}");\n'
