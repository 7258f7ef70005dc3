"""Reads an OCI image archive, as `podman save --format oci-archive` and `docker save` write it.

Layers are merged entry by entry, so nothing of an image is ever unpacked on the user's own file system.
"""

import copy
import hashlib
import io
import json
import posixpath
import shutil
import tarfile
from pathlib import Path
from typing import IO, Any, cast

from memshift.errors import BadInput
from memshift.images.unpacking import plain_tar, require_size

WHITEOUT = ".wh."
OPAQUE = ".wh..wh..opq"

Entry = tuple[tarfile.TarFile, tarfile.TarInfo]


def unpack(archive: Path, scratch: Path) -> tuple[list[Path], list[str]]:
    """Return the image's layers as plain archives, lowest first, and its environment."""
    with tarfile.open(plain_tar(archive, scratch / "image", archive)) as image:
        manifest = json.load(_member(image, "index.json"))
        while "manifests" in manifest:
            manifest = json.load(_blob(image, _for_this_platform(manifest["manifests"])))
        config = json.load(_blob(image, manifest["config"]))
        if (platform := f"{config['os']}/{config['architecture']}") != "linux/amd64":
            raise ValueError(f"it is for {platform}, not linux/amd64")
        layers = []
        for number, descriptor in enumerate(manifest["layers"]):
            layers.append(_layer(_blob(image, descriptor), scratch / f"layer-{number}", archive))
            require_size(sum(layer.stat().st_size for layer in layers), archive)
    return layers, (config.get("config") or {}).get("Env") or []


def flatten(layers: list[tarfile.TarFile], root: tarfile.TarFile) -> None:
    """Write what is visible through all the layers."""
    visible: dict[str, Entry] = {}
    for layer in layers:
        _apply(layer, visible)
    first_names: dict[Entry, str] = {}
    for name, (layer, member) in sorted(visible.items()):
        entry = as_root(copy.copy(member))
        entry.name = name
        if first_names.setdefault((layer, member), name) != name:
            entry.type, entry.linkname, entry.size = tarfile.LNKTYPE, first_names[layer, member], 0
        root.addfile(entry, layer.extractfile(member) if entry.isfile() else None)


def as_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    """Drop an entry's owner and set-id bits, since a tenant runs as root and the cache is its user's."""
    entry.uid, entry.gid, entry.uname, entry.gname, entry.mtime, entry.pax_headers = 0, 0, "", "", 0, {}
    entry.mode = entry.mode & 0o777 | (0o700 if entry.isdir() else 0o600)
    return entry


def add_entry(tar: tarfile.TarFile, name: str, content: bytes = b"", **fields: Any) -> None:
    """Add an entry from memory. `fields` are those of `TarInfo`, such as its type and mode."""
    entry = tarfile.TarInfo(name)
    for field, value in {"size": len(content), **fields}.items():
        setattr(entry, field, value)
    tar.addfile(entry, io.BytesIO(content))


def _apply(layer: tarfile.TarFile, visible: dict[str, Entry]) -> None:
    own: dict[str, Entry] = {}
    removed, emptied = set(), set()
    for member in layer:
        name = _inside(member.name)
        folder, base = posixpath.split(name)
        if base == OPAQUE:
            emptied.add(folder)
        elif base.startswith(WHITEOUT):
            removed.add(posixpath.join(folder, base.removeprefix(WHITEOUT)))
        elif member.islnk():
            linked = own.get(_inside(member.linkname)) or visible.get(_inside(member.linkname))
            if not linked:
                raise BadInput(f"the image's {name!r} links to {member.linkname!r}, which it does not hold")
            own[name] = linked
        elif name and not member.isdev():
            own[name] = (layer, member)
    # A layer hides only what lies below it, wherever the whiteout stands among its entries.
    emptied |= removed | {name for name, (_, member) in own.items() if not member.isdir()}
    for name in [name for name in visible if name in removed or not emptied.isdisjoint(_parents(name))]:
        del visible[name]
    visible.update(own)


def _parents(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[:depth]) for depth in range(len(parts))]


def _inside(name: str) -> str:
    """Return a path from the image's root, which `..` cannot leave."""
    return posixpath.normpath(f"/{name}").lstrip("/")


def _for_this_platform(manifests: list[dict[str, Any]]) -> dict[str, Any]:
    fitting = [each for each in manifests if each.get("platform", {}).get("architecture", "amd64") == "amd64"]
    if len({each["digest"] for each in fitting}) != 1:
        raise ValueError(f"it holds {len(fitting)} images for linux/amd64, not one")
    return fitting[0]


def _member(image: tarfile.TarFile, name: str) -> IO[bytes]:
    for member in image:
        if _inside(member.name) == name and (content := image.extractfile(member)):
            return content
    raise ValueError(f"it has no {name}")


def _blob(image: tarfile.TarFile, descriptor: dict[str, Any]) -> IO[bytes]:
    algorithm, checksum = descriptor["digest"].split(":")
    blob = _member(image, f"blobs/{algorithm}/{checksum}")
    if hashlib.file_digest(cast(io.BufferedReader, blob), algorithm).hexdigest() != checksum:
        raise ValueError(f"its blob {checksum[:12]} is damaged")
    blob.seek(0)
    return blob


def _layer(blob: IO[bytes], stored: Path, archive: Path) -> Path:
    with stored.open("wb") as file:
        shutil.copyfileobj(blob, file)
    return plain_tar(stored, stored.with_suffix(".tar"), f"a layer of {archive}").replace(stored)
