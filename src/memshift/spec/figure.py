"""A figure or a table, as a file defines it."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from memshift.spec.document import Document, Misplaced, Model
from memshift.spec.units import Boolean, Count, Text, matching


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Several = Annotated[list[Text], BeforeValidator(_listed)]
FileName = Annotated[
    Text, matching(r"\w[\w.+-]{0,99}", "names files, so keep to letters, digits and . + - _")
]


class FigureEntry(Model):
    caption: Text = ""
    kind: Literal["lines", "bars", "stacks", "dots", "strips", "table"]
    experiment: Several = []
    measures: Several = Field(min_length=1)
    x: Text
    series: Several = []
    panels: Several = []
    where: dict[str, Several] = {}
    labels: dict[str, Text] = {}
    order: dict[str, Several] = {}
    width: Literal["column", "page"] = "column"
    columns: Count | None = None
    log: Boolean = False
    own_scales: Boolean = False
    percent_of: dict[str, Text] = {}

    @property
    def is_curve(self) -> bool:
        """Whether it has too many points for a table."""
        return self.x in ("t", "latency")

    @property
    def dimensions(self) -> list[str]:
        return [*self.panels, *self.series, self.x]

    @model_validator(mode="after")
    def _uses_each_dimension_once(self) -> Self:
        if len(set(self.dimensions)) < len(self.dimensions):
            raise Misplaced("x, series and panels must name different things", "x")
        if self.kind == "dots" and self.series:
            raise Misplaced("dots have no series: use panels", "series")
        if self.kind == "strips" and not self.series:
            raise Misplaced("strips need a series, which gives their rows", "kind")
        if unused := self.order.keys() - {*self.dimensions}:
            message = f"{min(unused)!r} is not the figure's x, series or panels, so it has no order"
            raise Misplaced(message, "order", min(unused))
        if unused := self.percent_of.keys() - {*self.dimensions}:
            raise Misplaced(
                f"{min(unused)!r} is not the figure's x, series or panels", "percent_of", min(unused)
            )
        return self


class FiguresFile(Model):
    labels: dict[str, Text] = {}
    figures: dict[FileName, FigureEntry] = Field(min_length=1)


def load_figures(path: Path) -> tuple[Document, dict[str, FigureEntry]]:
    """Read a file of figures. The labels at its top apply to all of them."""
    document = Document(path)
    file = document.as_model(FiguresFile)
    return document, {
        name: figure.model_copy(update={"labels": file.labels | figure.labels})
        for name, figure in file.figures.items()
    }
