"""Opens the campaigns of one or several papers as one, whether they are folders or packed files."""

import shutil
import tempfile
import weakref
from pathlib import Path

from memshift.errors import BadInput
from memshift.records import Index
from memshift.results import packing
from memshift.results.folder import INDEX, CampaignFolder

EXPERIMENTS = "experiments.json"
SPECS = ("schedules", "kernels", "policies", "packages")  # the parts of an index that go by names


def campaigns_of(paper: Path) -> list[Path]:
    """Return the paper's folder if it is a campaign itself, and else the campaigns in it."""
    if (paper / INDEX).exists():
        return [paper]
    return sorted([*(index.parent for index in paper.glob(f"*/{INDEX}")), *paper.glob(f"*{packing.SUFFIX}")])


def open_folder(path: Path) -> CampaignFolder:
    """Open a campaign, a paper's folder, or what `reproduce` or `reference` wrote."""
    records = [*path.glob(EXPERIMENTS), *sorted(path.glob(f"*/{EXPERIMENTS}"))]
    found = [each for record in records for each in campaigns_of(record.parent)]
    return Collection(path, found) if found and not (path / INDEX).exists() else CampaignFolder(path)


def joined(indexes: list[Index]) -> Index:
    """Return one index for all. Where they differ in their target or clock, it names each."""
    texts = {
        key: dict.fromkeys(getattr(each, key) for each in indexes) for key in ("memshift", "target", "clock")
    }
    tables = {
        key: {name: value for each in indexes for name, value in getattr(each, key).items()} for key in SPECS
    }
    trials = [entry for each in indexes for entry in each.trials]
    words = {key: " and ".join(values) for key, values in texts.items()}
    return Index.model_validate({**words, **tables, "seed": indexes[0].seed, "trials": trials})


class Collection(CampaignFolder):
    """It is only read. Each of its `members` is written by the command that runs it."""

    def __init__(self, path: Path, campaigns: list[Path]) -> None:
        super().__init__(path)
        scratch = Path(tempfile.mkdtemp(prefix="memshift-"))
        weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
        self._members = [
            CampaignFolder(each if each.is_dir() else packing.unpack(each, scratch / str(at)))
            for at, each in enumerate(campaigns)
        ]
        self._indexes = [member.read() for member in self._members]
        self._homes: dict[str, CampaignFolder] = {}
        contests: dict[tuple[str, str], Path] = {}
        for campaign, member, index in zip(campaigns, self._members, self._indexes, strict=True):
            for entry in index.trials:
                self._homes[entry.trial] = member
                # Trials of two targets would otherwise be scored against each other.
                if (other := contests.setdefault((entry.schedule, entry.kernel), campaign)) != campaign:
                    raise BadInput(
                        f"{other} and {campaign} both hold {entry.schedule!r}: move one of them away"
                    )

    @property
    def members(self) -> list[CampaignFolder]:
        return self._members

    def read(self, strict: bool = False) -> Index:
        return joined(self._indexes)

    def home(self, trial_id: str) -> CampaignFolder:
        return self._homes[trial_id]

    def trial(self, trial_id: str) -> Path:
        return self.home(trial_id).trial(trial_id)
