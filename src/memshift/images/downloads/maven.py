"""Fetches pinned Maven artifacts with `mvn`, which uses the user's own mirrors."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from memshift.images.commands import Shell
from memshift.images.downloads import require_checksum
from memshift.spec.digest import file_digest

COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy"
FIELDS = ("groupId", "artifactId", "version", "type", "classifier")
PROJECT = """
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>memshift</groupId><artifactId>tool</artifactId><version>1</version>
  <build><plugins><plugin>
    <artifactId>maven-dependency-plugin</artifactId>
    <configuration><artifactItems>{items}</artifactItems></configuration>
  </plugin></plugins></build>
</project>
"""


def unpack(shell: Shell, artifacts: Mapping[str, str], target: Path) -> None:
    """Put jars in `target`/lib, and unpack other archives in `target`."""
    (target / "lib").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        Path(scratch, "pom.xml").write_text(PROJECT.format(items="".join(map(_item, artifacts))))
        shell.run("mvn", "--batch-mode", "--quiet", COPY, f"-DoutputDirectory={scratch}", cwd=Path(scratch))
        for artifact, sha256 in artifacts.items():
            file = Path(scratch, _file_name(artifact))
            require_checksum(artifact, sha256, file_digest(file))
            if file.suffix == ".jar":
                file.rename(target / "lib" / file.name)
            else:
                shell.run("tar", "--extract", "--no-same-owner", "--file", file, cwd=target)


def _fields(artifact: str) -> dict[str, str]:
    return {"type": "jar"} | dict(zip(FIELDS, artifact.split(":"), strict=False))


def _file_name(artifact: str) -> str:
    fields = _fields(artifact)
    stem = "-".join(fields[name] for name in ("artifactId", "version", "classifier") if name in fields)
    return f"{stem}.{fields['type']}"


def _item(artifact: str) -> str:
    elements = "".join(f"<{name}>{value}</{name}>" for name, value in _fields(artifact).items())
    return f"<artifactItem>{elements}</artifactItem>"
