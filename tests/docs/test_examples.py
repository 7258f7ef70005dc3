"""The manual's examples. What needs no guest is run; the rest is taken as far as its plan."""

import re
import shlex
import shutil
import textwrap
from pathlib import Path

import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from memshift.cli import app
from memshift.spec.document import Document
from memshift.spec.figure import load_figures

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
CAMPAIGN = ROOT / "tests/store/format-1"
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```", re.DOTALL | re.MULTILINE)
NAMED = re.compile(r"# ([\w-]+\.(?:yml|ini))\n")
WITHOUT_A_GUEST = {"check", "compare", "export", "list", "new", "report", "schema", "score", "verify"}
# Options of `run` that would reach another machine, or that `plan` does not have.
NOT_PLANNED = {
    "target",
    "inventory",
    "limit",
    "modules",
    "reservation",
    "dry_run",
    "replace",
    "silence",
    "out",
}
# The reader's results are those of an earlier release, which `plan` would refuse to add to.
FRESH_FOLDER = ("--out", "results/fresh")


def blocks(page, *languages):
    found = FENCE.findall(page.read_text())
    return [textwrap.dedent(text) for _, language, text in found if language in languages]


def examples(*languages):
    return [
        pytest.param(page, text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, text in enumerate(blocks(page, *languages), start=1)
    ]


def commands_in(language, text, program):
    """Yield the words after `program`, wherever this block of code runs it."""
    text = text.replace("\\\n", "")
    lines = {"console": re.findall(r"^\$ (.*)", text, re.MULTILINE), "sh": text.splitlines()}
    for line in lines.get(language, []):
        for command in re.split(r" && | \| ", line):
            if re.match(rf"(\S*/)?{program} ", command):
                yield shlex.split(command, comments=True)[1:]


def steps(page):
    """Return the language and text of each block of code in turn. Indented lines count as a last script."""
    fenced = [(language, textwrap.dedent(text)) for _, language, text in FENCE.findall(page.read_text())]
    indented = re.findall(r"^    (\S.*)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return [*fenced, ("sh", "\n".join(indented))]


def commands(page, program):
    return [words for step in steps(page) for words in commands_in(*step, program)]


def memshift(*words):
    done = CliRunner().invoke(app, list(words), catch_exceptions=False)
    assert done.exit_code == 0, done.output


def is_schedule(text):
    return bool(re.search(r"^pool:", text, re.MULTILINE) and re.search(r"^phases:", text, re.MULTILINE))


@pytest.fixture
def reader(tmp_path, monkeypatch, write):
    """A folder with what the manual takes its reader to have."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MEMSHIFT_CACHE", str(tmp_path / "cache"))
    for name in ("demo", "mine", "before", "after", "reference/laniel2020"):
        shutil.copytree(CAMPAIGN, tmp_path / "results" / name)
    for name in ("mine.csv", "your-own-phase-table.csv"):
        write(name, blocks(ROOT / "docs/scores.md", "csv")[0])
    write("rates.csv", blocks(ROOT / "docs/loads.md", "csv")[0])
    for name in ("linux/Makefile", "extra.config", "one.patch", "folder-of-patches/1.patch", "node.lsmod"):
        write(name, "")
    for name in ("trimd", "trimd.conf", "shop.tar", "corpora/wikipedia/text", "my-change.patch"):
        write(name, "stand-in")
    (tmp_path / "tests").symlink_to(ROOT / "tests")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(commands(page, "memshift"))], ids=lambda p: p.stem
)
def test_commands(page, reader, write):
    """Follow the page as its reader would, who saves each named example before the next command."""
    for language, text in steps(page):
        if named := NAMED.match(text):
            write(named[1], text)
        for words in commands_in(language, text, "memshift"):
            _follow(words)


def _follow(words):
    if words[0].startswith("--"):
        assert any(words[0] in option.opts for option in typer.main.get_command(app).params)
    elif words[0] == "plan":
        memshift(*words, *FRESH_FOLDER)
    elif words[0] in WITHOUT_A_GUEST or "--plan" in words:
        memshift(*words)
    elif words[0] == "run":
        arguments = _parsed(words)
        out = arguments["out"]
        _plan(arguments)
        if out and not Path(out).exists():
            # A stored campaign stands in for the trials, so that the next commands have results to read.
            shutil.copytree(CAMPAIGN, out)
    else:
        _parsed(words)


def _parsed(words):
    """The command's arguments. It raises where the command line would refuse them."""
    command, words = typer.main.get_command(app), list(words)
    while words and words[0] in getattr(command, "commands", {}):
        command = command.commands[words.pop(0)]
    assert command.name != typer.main.get_command(app).name, f"there is no command {words[0]}"
    return command.make_context(command.name, words).params


def _plan(arguments):
    schedules, options = arguments.pop("schedules") or (), []
    for name, given in arguments.items():
        values = given if isinstance(given, list | tuple) else [given]
        options += [f"--{name}={value}" for value in values if value and name not in NOT_PLANNED]
    memshift("plan", *schedules, *options, *FRESH_FOLDER)


def test_make_has_the_targets_and_variables_that_the_manual_names():
    makefile = (ROOT / "Makefile").read_text()
    words = {word for page in PAGES for command in commands(page, "make") for word in command}
    words |= {word for page in PAGES for word in re.findall(r"`make ([a-z-]+)[` ]", page.read_text())}
    assert "demo" in words
    for word in words - {"tinyconfig", "olddefconfig", "bindeb-pkg"}:  # the kernel's own
        name, is_variable, _ = word.partition("=")
        assert (f"$({name})" if is_variable else f"\n{name}:") in makefile


@pytest.mark.parametrize(("page", "text"), examples("yaml"))
def test_definitions(page, text, reader, write):
    if re.match(r"\w+: {workload:", text):
        text = "tenants:\n" + textwrap.indent(text, "  ")
    keys = set(Document(write("mine.yml", text)).content)
    if "figures" in keys:
        assert load_figures(Path("mine.yml"))[1]
    elif keys & {"experiments", "claims"}:
        for part in blocks(page, "yaml"):
            if named := NAMED.match(part):
                write(f"paper/{named[1]}", part)
        memshift("reproduce", "./paper", "--plan")
    elif "load" in keys:
        memshift("check", str(write("workload.yml", text)))
    elif "tenants" in keys and not is_schedule(text):
        first = next(iter(Document(Path("mine.yml")).content["tenants"]))
        rest = f"pool: {{memory: 16GiB}}\nphases: [{{for: 1s, load: {{{first}: max}}}}]\n"
        memshift("check", str(write("mine.yml", text + rest)))
    else:
        memshift("check", "mine.yml")


@pytest.mark.parametrize(("page", "text"), examples("python"))
def test_python(page, text, reader, write):
    for words in commands(page, "memshift"):
        if words[0] == "run" and (out := _parsed(words)["out"]):
            shutil.copytree(CAMPAIGN, out, dirs_exist_ok=True)
    phases = pd.read_csv(CAMPAIGN / "phases.csv")
    stream = (ROOT / "tests/node/parsers/recorded/fio/stall.txt").read_text().splitlines(keepends=True)
    exec(compile(text, str(page), "exec"), {"base_phases": phases, "new_phases": phases, "stream": stream})
