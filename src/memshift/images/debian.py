"""Fetches from Debian's archive with mmdebstrap, which knows the mirrors and checks the signatures."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from memshift.images.commands import Shell
from memshift.logins import split_login, without_logins
from memshift.spec import catalogue

# A mirror's address, or a file of apt sources. Kernels need the suite's security archive too.
MIRROR = "MEMSHIFT_DEBIAN_MIRROR"


def mmdebstrap(shell: Shell, suite: str, target: Path, *options: str) -> None:
    mirror = os.environ.get(MIRROR)
    fixed = ["--mode=unshare", "--format=directory", "--architectures=amd64"]
    shell.as_root("mmdebstrap", *fixed, *options, suite, target, *([mirror] if mirror else []))
    shell.reclaim(target)
    _forget_logins(target)


@contextmanager
def logged_in(tree: Path) -> Iterator[None]:
    """Give the mirror's logins to the tree's apt, and remove them before the tree becomes an image."""
    _forget_logins(tree)  # A base tree that memshift 0.1.0 cached may hold some.
    mirror = os.environ.get(MIRROR, "")
    words = (Path(mirror).read_text() if catalogue.is_file(mirror) else mirror).split()
    logins = {url: login for url, login in map(split_login, words) if login}
    lines = [
        f"machine {url} login {quote(user)} password {quote(word)}\n" for url, (user, word) in logins.items()
    ]
    file = tree / "etc/apt/auth.conf.d/memshift.conf"
    try:
        if lines:
            file.touch(0o600)
            file.write_text("".join(lines))
        yield
    finally:
        if lines:
            file.unlink(missing_ok=True)


def _forget_logins(tree: Path) -> None:
    for file in filter(Path.is_file, [tree / "etc/apt/sources.list", *tree.glob("etc/apt/sources.list.d/*")]):
        if (public := without_logins(text := file.read_text())) != text:
            file.write_text(public)


def download(shell: Shell, suite: str, package: str, target: Path, parts: str = "") -> list[Path]:
    """Fetch a package into `target`, with those of its dependencies whose names match `parts`."""
    scratch = target / "apt"
    base, backports, _ = suite.partition("-backports")
    add_backports = f'sed -i "1{{p;s/ {base} / {suite} /}}" "$1/etc/apt/sources.list"'
    names = "|".join(filter(None, [re.escape(package).replace("\\-", "-"), parts]))
    release, hooks = (f"-t {suite}", [f"--setup-hook={add_backports}"]) if backports else ("", [])
    fetch = f"""
        set -e; export APT_CONFIG="$MMDEBSTRAP_APT_CONFIG"; mkdir "$1/debs"; cd "$1/debs"
        apt-get install --simulate --no-install-recommends {release} {package} > plan
        apt-get download $(grep -E '^Inst ({names}) ' plan | tr -d '(' | cut -d' ' -f2,3 | tr ' ' =)
    """
    hooks.append(f"--extract-hook={fetch}")
    mmdebstrap(shell, base, scratch, "--variant=extract", "--include=debian-archive-keyring", *hooks)
    debs = [deb.rename(target / deb.name) for deb in sorted((scratch / "debs").glob("*.deb"))]
    shutil.rmtree(scratch)
    return debs


def unpack(shell: Shell, suite: str, package: str, target: Path, parts: str = "") -> None:
    target.mkdir()
    for deb in download(shell, suite, package, target, parts):
        shell.run("dpkg-deb", "--extract", deb, target)
        deb.unlink()
