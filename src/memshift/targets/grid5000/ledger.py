"""What a campaign has asked of Grid'5000, noted before each request so that it survives a kill."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from memshift.errors import BadInput
from memshift.files import read_json, write_json

FOLDER = ".grid5000"


@dataclass
class Ledger:
    folder: Path
    name: str = ""  # It is random, so that no other campaign's job has it.
    holder: str = ""  # The account, the API and the site.
    terms: str = ""  # A hash of what was asked for.
    posts: int = 0  # The number of requests that may have made a job.
    posted_at: float = 0  # The time of the last of them.
    job: int | None = None
    deployment: str | None = None  # The deployment that is under way.
    deployed: list[str] = field(default_factory=list)
    provisioned: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, campaign: Path) -> Self:
        folder = campaign.absolute() / FOLDER
        file = folder / "job.json"
        try:
            return cls(folder, **read_json(file) if file.exists() else {})
        except TypeError:
            raise BadInput(f"{file} was not written by this version of memshift") from None

    def save(self) -> None:
        self.folder.mkdir(exist_ok=True)
        write_json(self.folder / "job.json", {k: v for k, v in asdict(self).items() if k != "folder"})

    def clear(self) -> None:
        """Forget the job and its host keys. A file that a user has put beside them stays."""
        for pattern in ("known_hosts-*", "inventory.yml", ".job.json.partial", "job.json"):
            for file in self.folder.glob(pattern):
                file.unlink()
        with suppress(OSError):
            self.folder.rmdir()
        vars(self).update(vars(Ledger(self.folder)))
