"""Follows a git branch through a mirror of it, or a package series through its editions."""

from dataclasses import replace

from memshift.images import kernels
from memshift.images.commands import Shell
from memshift.images.kernels.sources import resolve
from memshift.logins import for_git
from memshift.regression.commits import commit_title
from memshift.regression.nightly.history import History, Night
from memshift.spec.kernel import Kernel, Source


def pin(kernel: Kernel, history: History, night: Night) -> None:
    """Record the night's revision, so that a resumed night tests the same kernel."""
    source = kernel.source
    if not source.git:
        night.revision = f"night {night.number} at {night.started}"
        return
    shell = Shell(history.path / night.folder / "fetch.log", f"a mirror of {source.git}")
    shell.run("git", "init", "--quiet", "--bare", history.mirror)
    for stale in history.mirror.rglob("*.lock"):  # A kill left it, since the history is locked.
        stale.unlink()
    # A ref for each night keeps its commit, even where the branch is rebased.
    kept = f"refs/nights/{night.number}"
    url, login = for_git(source.git)
    fetch = ["fetch", "--no-tags", "--update-shallow", "--", url, f"+{source.ref}:{kept}"]
    shell.run("git", "--git-dir", history.mirror, *fetch, env=login | {"GIT_TERMINAL_PROMPT": "0"})
    night.revision = resolve(history.mirror, kept)
    night.title = commit_title(history.mirror, night.revision)


def kernel_of(kernel: Kernel, history: History, night: Night) -> Kernel:
    if kernel.source.git:
        source = Source(git=str(history.mirror), ref=night.revision)
    else:
        source = kernel.source.model_copy(update={"edition": night.revision})
    return replace(kernel, name=f"night {night.number}", source=source)


def release(kernel: Kernel, history: History, night: Night) -> None:
    """Drop an old night's package from the build cache."""
    if kernel.source.package and night.revision:
        kernels.refresh(kernel_of(kernel, history, night))
