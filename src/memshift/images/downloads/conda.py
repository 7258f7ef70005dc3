"""Fetches conda-forge's packages with the conda project's library. Each file is pinned, so none is solved."""

import asyncio
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from memshift.errors import CannotRun
from memshift.images.downloads import require_checksum
from memshift.spec.digest import file_digest

CHANNEL = "conda-forge"
PLATFORM = "linux-64"


def unpack(packages: Mapping[str, str], target: Path) -> None:
    """Unpack packages over each other. Their programs find their libraries by relative paths."""
    from rattler.package_streaming import extract

    for name, sha256 in packages.items():
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            archive = Path(scratch, name)
            _download(name, archive)
            require_checksum(name, sha256, file_digest(archive))
            extract(archive, target)
            shutil.rmtree(target / "info")


def _download(name: str, file: Path) -> None:
    from rattler import Channel, Client
    from rattler.networking import RetryMiddleware
    from rattler.package_streaming import download_to_path

    address = f"{Channel(CHANNEL).base_url}{PLATFORM}/{name}"
    try:
        asyncio.run(download_to_path(Client([RetryMiddleware()]), address, file))
    except Exception as error:  # the library's errors share no narrower class
        raise CannotRun(f"cannot download {name} from {CHANNEL}: {error}") from None
