"""The manual hangs together, and says what the product has."""

import pkgutil
import re
from pathlib import Path

import pytest
import typer
from ruamel.yaml import YAML

import memshift
from memshift.cli import app
from memshift.images.commands import PACKAGES

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        file, _, anchor = link.partition("#")
        yield (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)


def test_every_page_can_be_reached_from_the_readme():
    reached = [PAGES[0]]
    for page in reached:
        reached += {file for file, _ in links(page) if file in PAGES and file not in reached}
    assert set(reached) == set(PAGES)


def test_the_index_lists_every_page():
    assert {file for file, _ in links(ROOT / "docs/README.md")} >= set(PAGES[1:]) - {ROOT / "docs/README.md"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_files_and_python_names_that_a_page_mentions_exist(page):
    text, bases = page.read_text(), (ROOT, ROOT / "src/memshift")
    folders = "|".join(folder.name for base in bases for folder in base.glob("[a-z]*/"))
    # A capital marks a placeholder, and results/ holds the reader's own campaigns.
    paths = re.findall(rf"[` ]((?!results/)(?:{folders})/[a-z0-9_./-]+)[` ]", prose(page))
    assert [path for path in paths if not any((base / path).exists() for base in bases)] == []
    imports = re.findall(r"from (memshift\S*) import (.*)", text)
    names = [f"{module}.{name}" for module, names in imports for name in names.split(", ")]
    for name in [*names, *re.findall(r"\bmemshift(?:\.[a-z_]+)+", text)]:
        pkgutil.resolve_name(name)


def test_the_table_of_commands_is_whole():
    table = (ROOT / "docs/running.md").read_text().partition("## Commands")[2].partition("\n\n| Option")[0]
    assert set(typer.main.get_command(app).commands) <= set(re.findall(r"`([a-z]+)", table))


def test_the_citation_names_this_release_and_every_paper():
    citation = YAML(typ="safe").load(ROOT / "CITATION.cff")
    assert citation["version"] == memshift.__version__
    cites = [YAML(typ="safe").load(file)["cite"] for file in sorted(ROOT.glob("analysis/*/paper.yml"))]
    for reference, cite in zip(citation["references"], cites, strict=True):
        assert reference["title"] in cite and str(reference["year"]) in cite
        assert all(" ".join(author.values()) in cite for author in reference["authors"])


def test_the_manual_and_the_makefile_install_all_that_doctor_looks_for():
    def packages(file, opening):
        return set(re.search(f"{opening}(.*)", (ROOT / file).read_text().replace("\\\n", ""))[1].split())

    installed = packages("Makefile", "GUEST_PACKAGES :=")
    assert packages("docs/running.md", "sudo apt-get install") == installed
    # Every Debian has the first two, and gcc brings the third.
    assert set(" ".join(PACKAGES.values()).split()) - installed == {"dpkg", "util-linux", "binutils"}
