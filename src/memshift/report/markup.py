"""Tables and pages as Markdown, LaTeX and HTML. `terminal` shows the same tables in a terminal."""

import base64
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from memshift.report.text import printable


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    labels: int = 1  # how many columns are aligned left, before those with numbers

    def markdown(self) -> str:
        lines = [f"| {' | '.join(map(escape_markdown, row))} |" for row in (self.header, *self.rows)]
        lines.insert(1, "|" + "---|" * self.labels + "--:|" * (len(self.header) - self.labels))
        return "\n".join(lines)

    def latex(self, caption: str) -> str:
        """Return the table for a document that uses the package booktabs."""
        from memshift.report import latex  # It would slow the start of every command.

        head, *body = ([*map(printable, row)] for row in (self.header, *self.rows))
        return latex.table(head, body, self.labels, printable(caption))


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*|]|<(?=[\w/!?])|\](?=\()|(?<!\w)_|_(?!\w)", lambda found: f"\\{found[0]}", text)


def markdown_list(items: Iterable[str]) -> str:
    return "\n".join(f"- {escape_markdown(item)}" for item in items if item)


def markdown_page(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def html_page(template: str, **content: Any) -> str:
    """Fill in a template of this package. The page needs no network and runs no script."""
    pages = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    pages.loader = jinja2.PackageLoader(__package__, ".")
    pages.finalize = lambda value: value if isinstance(value, Markup) else printable(value)
    # As an image, a figure keeps its ids and styles to itself.
    pages.filters["image"] = lambda svg: Markup(f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}")
    return pages.get_template(template).render(content)
