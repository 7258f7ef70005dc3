"""Packs a tool for a node: what its source gives, and its folder's own files, as one archive."""

import shutil
from pathlib import Path

from memshift.errors import BadInput, CannotRun
from memshift.images.cache import cached
from memshift.images.commands import Shell
from memshift.images.downloads import conda, go, maven, supplied
from memshift.spec.code_digest import code_digest
from memshift.spec.digest import digest, file_digest
from memshift.spec.tool import TOOL_FILE, Tool

# A disk's bytes steer the guest, so an archive must not depend on who made it, or when.
PACK = ["tar", "--create", "--sort=name", "--mtime=@0", "--owner=0", "--group=0", "--numeric-owner"]


def tool_key(tool: Tool) -> str:
    return digest(tool.name, tool.contents, tool.definition.supplied and supplied.find(tool))


def tool_digest(tool: Tool) -> str:
    """Hash what the tool does. Unlike its key in the cache, this leaves out comments."""
    files = {str(file): code_digest(tool.folder / file) for file in tool.contents.files}
    return digest(tool.name, files, tool.definition.supplied and supplied.find(tool))


def tool_version(tool: Tool) -> str:
    """Return the pinned version, or else a hash of the user's program or of our source."""
    if tool.definition.supplied:
        return f"sha256:{file_digest(supplied.find(tool))}"
    return tool.definition.version or f"sha256:{tool_digest(tool)}"


def origin(tool: Tool) -> str | None:
    """Return where this machine would get the tool, or None for a script. Raise if it cannot get it."""
    source = tool.definition
    if source.supplied:
        return str(supplied.find(tool))
    compiled = source.c or source.c_library
    for wanted, client, packages in ((source.maven, "mvn", "maven"), (compiled, "cc", "gcc libc6-dev")):
        if wanted and not shutil.which(client):
            raise CannotRun(f"{tool.name} needs {client}: install it with `sudo apt-get install {packages}`")
    ways = {"conda": "from conda-forge", "maven": "from Maven", "go": "built with Go", "c": "compiled"}
    ways["c_library"] = ways["c"]
    return next((f"{way} on first use" for key, way in ways.items() if getattr(source, key)), None)


def tool_archive(tool: Tool) -> Path:
    def build(folder: Path, shell: Shell) -> None:
        origin(tool)
        tree = folder / "tree"
        shutil.copytree(_obtained(tool), tree, symlinks=True)
        tool.contents.copy_to(tree)
        (tree / TOOL_FILE).unlink()
        (tree / "bin").mkdir(exist_ok=True)
        for program in (tree / "bin").iterdir():
            program.chmod(0o755)  # a wheel may have lost the mode
        if source := tool.definition.c:
            shell.run("cc", "-O2", "-static", "-pthread", "-o", f"bin/{tool.name}", source, "-lm", cwd=tree)
        if source := tool.definition.c_library:
            (tree / "lib").mkdir(exist_ok=True)
            shell.run("cc", "-O2", "-shared", "-fPIC", "-o", f"lib/{tool.name}.so", source, cwd=tree)
        shell.run(*PACK, "--mode=a+rX", "--file", folder / "tool.tar", ".", cwd=tree)
        shutil.rmtree(tree)

    return cached("tools", tool_key(tool), f"the tool {tool.name}", build) / "tool.tar"


def _obtained(tool: Tool) -> Path:
    """Fetch the tool's programs. They have their own cache entry, so editing a script downloads nothing."""
    source = tool.definition

    def build(folder: Path, shell: Shell) -> None:
        tree = folder / "tree"
        tree.mkdir()
        if source.conda:
            conda.unpack(source.conda, tree)
        if source.maven:
            maven.unpack(shell, source.maven, tree)
        if source.go:
            go.build(shell, source.go, tree)
        if source.supplied:
            supplied.copy(shell, tool, tree)
        if source.keep:
            _prune(tool, tree)

    pins = source.model_dump(include={"conda", "maven", "go", "keep"})
    key = digest(pins, source.supplied and [tool.name, supplied.find(tool)])
    return cached("downloads", key, f"the programs of {tool.name}", build) / "tree"


def _prune(tool: Tool, tree: Path) -> None:
    whole = tree.rename(tree.with_name("whole"))
    for pattern in tool.definition.keep:
        found = list(whole.glob(pattern))
        if not found:
            raise BadInput(f"{tool.folder / TOOL_FILE}: keep: nothing matches {pattern!r}")
        for path in found:
            kept = tree / path.relative_to(whole)
            kept.parent.mkdir(parents=True, exist_ok=True)
            path.rename(kept)
    shutil.rmtree(whole)
