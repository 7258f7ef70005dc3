"""Images, data and kernels, which arrive as archives named KIND-HASH and are unpacked once."""

import hashlib
import os
import time
from pathlib import Path

from memshift.node.helper.system import STATE, Refusal, data_folder, remove, run

KEPT_UNUSED_FOR = 14 * 86400


def folder(name: str) -> Path:
    return (data_folder() if name.startswith("data-") else STATE) / "bundles" / name


def missing(names: list[str]) -> dict[str, str]:
    """Return where to put the archive of each bundle that the node lacks."""
    for name in names:
        folder(name).parent.mkdir(parents=True, exist_ok=True)
        if folder(name).exists():
            os.utime(folder(name))
    return {name: str(_archive(name)) for name in names if not folder(name).exists()}


def append(bundle: str, offset: int, payload: bytes) -> None:
    with _archive(bundle).open("r+b" if offset and _archive(bundle).exists() else "wb") as archive:
        archive.seek(offset)
        archive.write(payload)


def unpack(bundle: str) -> None:
    if folder(bundle).exists():
        return
    draft, digest = folder(bundle).with_suffix(".partial"), hashlib.sha256()
    try:
        with _archive(bundle).open("rb") as archive:
            while chunk := archive.read(1 << 20):
                digest.update(chunk)
        if not digest.hexdigest().startswith(bundle.partition("-")[2]):
            raise Refusal(f"{bundle} arrived damaged")
        remove(draft)
        draft.mkdir()
        run("tar", "--zstd", "--numeric-owner", "-xf", _archive(bundle), "-C", draft)
        os.utime(draft)
        os.sync()
        draft.rename(folder(bundle))
    finally:
        remove(draft, _archive(bundle))


def drop_unused() -> None:
    """Remove old bundles, so that a node that gets a new kernel every night does not fill its disk."""
    # The data folder is the user's choice, and may hold other things.
    for bundle in [*STATE.glob("bundles/*"), *data_folder().glob(f"bundles/data-{'[0-9a-f]' * 32}*")]:
        if time.time() - bundle.stat().st_mtime > KEPT_UNUSED_FOR:
            remove(bundle.rename(bundle.with_suffix(".partial")))


def _archive(name: str) -> Path:
    return folder(name).with_suffix(".archive")
