"""Writes a reproduction's verdicts and figures."""

import tempfile
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from memshift.errors import BadInput
from memshift.files import csv_text, write_whole
from memshift.outputs import Output, begins_with, recorded_names
from memshift.papers import claim_tables, definition, pages
from memshift.papers.definition import Paper
from memshift.papers.drawings import draw_figures, draw_own
from memshift.papers.evidence import Reproduction
from memshift.papers.plan import read_record
from memshift.papers.verdicts import Account
from memshift.report.figures import figure_paths
from memshift.results.collection import EXPERIMENTS

FIGURES = "figures"
# The reference results of release 0.1.0 have this in place of trials.
EARLIER_VERDICTS = "verdicts.json"
PAGE = "README.md"
CLAIMS = ("claims.csv", "claim-parts.csv", "claims.md")


def papers_in(folder: Path) -> dict[str, str]:
    """Return where each paper is defined: the catalogue's, whether run or not, and the user's own."""
    found = {file.parent.name: read_record(file.parent)["paper"] for file in folder.glob(f"*/{EXPERIMENTS}")}
    catalogued = {name: name for name in definition.names()}
    return catalogued | found if found.keys() & catalogued else found


def write_claims(draft: Path, accounts: list[Account]) -> None:
    profile = next(each.stored.record["profile"] for each in accounts if each.stored.record)
    everything = [judgement for each in accounts for judgement in each.claims]
    tables = (claim_tables.claims_table(everything, profile), claim_tables.parts_table(everything))
    texts = (*map(csv_text, tables), pages.claims_page(accounts, profile))
    for name, text in zip(CLAIMS, texts, strict=True):
        write_whole(draft / name, text)


def write_page(folder: Path, account: Account, figures: Iterable[str]) -> dict[str, bool]:
    """Draw these figures, and write the paper's page beside them. Return whether each could be drawn."""
    drawn = draw_figures(account.paper, account.stored, figures, folder)
    if account.stored.record:
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(folder / PAGE, pages.paper_page(account, [name for name in drawn if drawn[name]]))
    return drawn


def has_claims(folder: Path) -> bool:
    """Return whether all three files of verdicts begin as memshift's do."""
    starts = (b"id,verdict,reason,profile,", b"id,verdict,test,case,", b"# The papers' claims\n")
    return all(begins_with(folder / name, start) for name, start in zip(CLAIMS, starts, strict=True))


def write_own(campaign: Path, spec: Path, out: Path) -> list[str]:
    """Draw the figures that a user's file describes, and return their names."""
    with tempfile.TemporaryDirectory() as draft:
        names = list(draw_own(campaign, spec, Path(draft)))
        Output("own-figure").publish(Path(draft), out, _paths(out, names))
    return names


def _paths(out: Path, names: Iterable[str]) -> list[Path]:
    return [path for name in names for path in figure_paths(out / name).values()]


@dataclass
class Outputs:
    folder: Path

    @cached_property
    def stored(self) -> dict[Paper, Reproduction]:
        if not (found := papers_in(self.folder)):
            command = f"memshift reproduce --out {self.folder}"
            raise BadInput(f"{self.folder} holds no reproduction: run `{command}`")
        if earlier := next(self.folder.glob(f"*/{EARLIER_VERDICTS}"), None):
            raise BadInput(
                f"{earlier.parent} has the verdicts and tables of memshift 0.1.0, but no trials to draw"
            )
        papers = {name: definition.load_paper(found[name]) for name in sorted(found)}
        return {paper: Reproduction.open(self.folder / name) for name, paper in papers.items()}

    @cached_property
    def accounts(self) -> dict[Paper, Account]:
        return {paper: Account(paper, stored) for paper, stored in self.stored.items()}

    def check(self, papers: Collection[Paper]) -> None:
        """Raise if a file is in the way of `write`, in the reproduction's own folder."""
        names = (f"{each.name}/{name}" for each in papers for name in each.figures)
        figures = [
            *_paths(self.folder / FIGURES, names),
            *(self.folder / FIGURES / each.name / PAGE for each in papers),
        ]
        self._output(self.folder).check([*(self.folder / name for name in CLAIMS), *figures])

    def write(self, out: Path | None = None, only: list[Paper] | None = None) -> dict[str, bool]:
        """Write the verdicts and the figures, all or none. Return whether each figure could be drawn."""
        out, below = (out, Path()) if out else (self.folder, Path(FIGURES))
        if self._is_earlier(out):
            only = None  # Otherwise the other papers' figures would be left without a record.
        with tempfile.TemporaryDirectory() as draft:
            write_claims(Path(draft), list(self.accounts.values()))
            drawn = {
                f"{paper.name}/{name}": has_trials
                for paper, account in self.accounts.items()
                if only is None or paper in only
                for name, has_trials in write_page(draft / below / paper.name, account, paper.figures).items()
            }
            self._output(out).publish(Path(draft), out, _paths(out / below, drawn))
        return drawn

    def _is_earlier(self, out: Path) -> bool:
        """Return whether the folder holds the verdicts and figures of 0.1.0, which have no record."""
        return out == self.folder and has_claims(out) and not recorded_names(out)

    def _output(self, out: Path) -> Output:
        earlier = self._is_earlier(out)
        return Output("figure", inherited=lambda _: earlier)
