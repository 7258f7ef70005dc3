"""A tool: a program that Debian does not package. Its folder says where it comes from, and pins it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from memshift.errors import BadInput
from memshift.spec import catalogue
from memshift.spec.contents import Contents, code_in
from memshift.spec.document import Document, Model, unknown
from memshift.spec.units import Text, matching, quote

TOOL_FILE = "tool.yml"
TOOLS = catalogue.ROOT / catalogue.Kind.WORKLOADS / "tools"


Sha256 = Annotated[Text, matching("[0-9a-f]{64}", "is not a SHA-256 checksum")]
CondaFile = Annotated[Text, matching(r"\w[\w.+-]*\.conda", "is not a file such as NAME-VERSION-BUILD.conda")]
Artifact = Annotated[
    Text, matching(r"[\w.-]+(:[\w.-]+){2,4}", "is not GROUP:NAME:VERSION[:TYPE[:CLASSIFIER]]")
]

INCLUDE = "List it under `include` if it is needed."


def _inner(path: str) -> str:
    if Path(path).is_absolute() or ".." in Path(path).parts:
        raise ValueError(f"{quote(path)} leads out of the folder")
    return path


# The files that go with a folder although they would be left out.
Included = list[Annotated[Text, AfterValidator(_inner)]]


def check_included(document: Document, included: list[str]) -> None:
    for index, name in enumerate(included):
        if not (document.path.parent / name).exists():
            raise document.error(("include", index), f"there is no file or folder {name!r}")


class GoProgram(Model):
    module: Annotated[Text, matching(r"\w\S*@v\S+", "is not MODULE@VERSION")]
    sum: Text
    program: Text
    without_imports: Text | None = None
    compiler: dict[CondaFile, Sha256]


class ToolDefinition(Model):
    about: Text
    version: Text | None = None
    packages: list[Text] = []
    conda: dict[CondaFile, Sha256] = {}
    maven: dict[Artifact, Sha256] = {}
    go: GoProgram | None = None
    c: Text | None = None
    c_library: Text | None = None  # becomes lib/NAME.so
    supplied: Text | None = None  # where its makers publish it
    keep: list[Text] = []
    include: Included = []


@dataclass(frozen=True)
class Tool:
    name: str
    folder: Path
    definition: ToolDefinition

    @cached_property
    def contents(self) -> Contents:
        return code_in(self.folder, [Path(name) for name in (TOOL_FILE, *self.definition.include)])


def catalogue_tools() -> list[str]:
    return sorted(file.parent.name for file in TOOLS.glob(f"*/{TOOL_FILE}"))


def load_tool(reference: str, beside: Path = Path()) -> Tool:
    """Load a tool of the catalogue, or a user's folder of the same form."""
    folder = TOOLS / reference if reference in catalogue_tools() else beside / reference
    if not (folder / TOOL_FILE).is_file():
        raise BadInput(unknown("tool", reference, catalogue_tools()))
    document = Document(folder / TOOL_FILE)
    tool = Tool(folder.resolve().name, folder, document.as_model(ToolDefinition))
    check_included(document, tool.definition.include)
    for name in filter(None, ("bin", f"bin/{tool.name}", tool.definition.c, tool.definition.c_library)):
        if why := tool.contents.lacks(Path(name)):
            raise document.error(("include",), f"the tool needs {name}, which is left out ({why}). {INCLUDE}")
    tool.contents.tell(INCLUDE)
    return tool
