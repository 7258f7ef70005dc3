"""All that is derived from a reproduction's folder: its verdicts and its figures."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from memshift.errors import BadInput
from memshift.papers import definition, pages
from memshift.papers.definition import Paper
from memshift.papers.drawings import draw_paper
from memshift.papers.evidence import Reproduction
from memshift.papers.plan import RECORD, read_record
from memshift.papers.verdicts import Judgement, judge
from memshift.store.files import write_csv, write_whole

FIGURES = "figures"


def papers_in(folder: Path) -> dict[str, str]:
    """Where each is defined: the catalogue's papers, run or not, and any of the user's own."""
    found = {file.parent.name: read_record(file.parent)["paper"] for file in folder.glob(f"*/{RECORD}")}
    catalogued = {name: name for name in definition.names()}
    return catalogued | found if found.keys() & catalogued else found


def write_claims(
    out: Path, papers: dict[Paper, list[Judgement]], records: dict[Paper, dict[str, Any]]
) -> None:
    profile = next(record["profile"] for record in records.values() if record)
    everything = [each for judgements in papers.values() for each in judgements]
    out.mkdir(parents=True, exist_ok=True)
    write_csv(out / "claims.csv", pages.claims_table(everything, profile))
    write_csv(out / "claim-parts.csv", pages.parts_table(everything))
    write_whole(out / "claims.md", pages.claims_page(papers, records, profile))


@dataclass
class Outputs:
    folder: Path

    @cached_property
    def stored(self) -> dict[Paper, Reproduction]:
        if not (found := papers_in(self.folder)):
            raise BadInput(
                f"{self.folder} holds no reproduction: run `memshift reproduce --out {self.folder}`"
            )
        return {
            definition.load_paper(found[name]): Reproduction.open(self.folder / name)
            for name in sorted(found)
        }

    @cached_property
    def judgements(self) -> dict[Paper, list[Judgement]]:
        return {paper: judge(paper, stored) for paper, stored in self.stored.items()}

    def write_claims(self, out: Path) -> None:
        write_claims(out, self.judgements, {paper: stored.record for paper, stored in self.stored.items()})

    def draw(self, out: Path, only: list[Paper] | None = None) -> dict[str, bool]:
        """Whether each figure could be drawn."""
        return {
            f"{paper.name}/{name}": drawn
            for paper, stored in self.stored.items()
            if only is None or paper in only
            for name, drawn in draw_paper(paper, stored, out / paper.name)
        }
