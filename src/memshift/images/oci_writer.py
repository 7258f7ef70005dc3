"""Writes a root file system as an OCI image archive of one layer."""

import hashlib
import json
import tarfile
from pathlib import Path

from memshift.images.oci import add_entry, as_root
from memshift.spec.digest import file_digest


def as_image(root: Path, paths: list[Path], scratch: Path) -> Path:
    """Pack a root file system as an OCI image, so that its links are never unpacked on a user's machine."""
    layer, image = scratch / "layer", scratch / "image"
    with tarfile.open(layer, "w") as packed:
        packed.add(root.resolve(), ".", recursive=False, filter=as_root)
        for path in paths:
            packed.add(path, f"./{path.relative_to(root)}", recursive=False, filter=as_root)
    with tarfile.open(image, "w") as packed:

        def blob(kind: str, document: object) -> dict[str, object]:
            content = json.dumps(document).encode()
            checksum = hashlib.sha256(content).hexdigest()
            add_entry(packed, f"blobs/sha256/{checksum}", content)
            return _descriptor(kind, checksum, len(content))

        checksum = file_digest(layer)
        packed.add(layer, f"blobs/sha256/{checksum}", filter=as_root)
        files = {"type": "layers", "diff_ids": [f"sha256:{checksum}"]}
        config = blob("config.v1+json", {"os": "linux", "architecture": "amd64", "rootfs": files})
        layers = [_descriptor("layer.v1.tar", checksum, layer.stat().st_size)]
        manifest = blob("manifest.v1+json", {"schemaVersion": 2, "config": config, "layers": layers})
        add_entry(packed, "index.json", json.dumps({"schemaVersion": 2, "manifests": [manifest]}).encode())
        add_entry(packed, "oci-layout", b'{"imageLayoutVersion": "1.0.0"}')
    return image


def _descriptor(kind: str, checksum: str, size: int) -> dict[str, object]:
    return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": f"sha256:{checksum}", "size": size}
