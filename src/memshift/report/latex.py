"""Sets a table in LaTeX so that it fits one column of a two-column article. It needs only booktabs."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from pylatexenc.latexencode import unicode_to_latex

# In points: such a column in the class `article`, and the gap between two cells.
WIDTH, GAP = 229, 8
# A float of more lines than this would be higher than the page.
LINES = 48
# matplotlib has the font of 10 points. That of \footnotesize has 8, and wider letters.
FONT = FontProperties(family="cmr10", size=8.7)

_ASCII = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--"}
_ASCII |= {
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_ESCAPES = str.maketrans(_ASCII | {char: f"\\{char}" for char in "&%$#_{}"})
# LaTeX's default fonts have no other characters than these, and some accented letters.
IN_FONTS = "≤≥≠≈∞×÷±−·°µ²³½→←↑↓∑√—…‘’“”†§©€£ßæÆøØłŁαβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"  # noqa: RUF001
_ACCENTED = re.compile(r"""\\(?:[`'^"~=.]|[cuvHr]\{)""")
# A line may end after a space that is not within an interval, or after a sign that joins names.
_BREAK = re.compile(r"(?<= )(?![^\[]*\])|(?<=[:+/=_-])(?=[A-Za-z])")

Row = Sequence[str]
Lines = list[list[str]]  # each cell's


def escape(text: str) -> str:
    return re.sub(r"[^\x00-\x7f]", lambda found: _command(found[0]), text.translate(_ESCAPES))


def _command(char: str) -> str:
    """Give a character that the fonts lack as its code point, so that the document still compiles."""
    command = unicode_to_latex(char, unknown_char_warning=False)
    return f"{{{command}}}" if char in IN_FONTS or _ACCENTED.match(command) else f"(U+{ord(char):04X})"


@cache
def _width(text: str) -> float:
    shown = re.sub(r"[^\x00-\x7f]", lambda found: "M" * (8 if "U+" in _command(found[0]) else 1), text)
    return float(text_to_path.get_text_width_height_descent(f"|{shown}|", FONT, ismath=False)[0]) - 4


def _wrapped(text: str, width: float) -> list[str]:
    words = _BREAK.split(text)
    pieces = (each for word in words for each in (word if _width(word.rstrip()) > width else [word]))
    lines = [""]
    for piece in pieces:
        if lines[-1] and _width((lines[-1] + piece).rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines]


def _blocks(rows: Sequence[Row], labels: int) -> Iterator[dict[int, float]]:
    """Yield the width of each column, for as many tables as the columns need. Each repeats the labels."""
    columns = list(zip(*rows, strict=True))
    whole = [max(map(_width, column)) for column in columns]
    least = [
        max(_width(word.rstrip()) for cell in column for word in _BREAK.split(cell)) for column in columns
    ]
    least = [min(width, WIDTH / (labels + 1) - GAP) for width in least]
    left = list(range(labels, len(columns)))
    while True:
        block = [*range(labels), *left[:1]]
        for column in left[1:]:
            if sum(least[at] + GAP for at in (*block, column)) - GAP > WIDTH:
                break
            block.append(column)
        widths = {at: least[at] for at in block}
        for at in sorted(block, key=lambda at: whole[at] - least[at]):
            widths[at] = min(whole[at], widths[at] + WIDTH + GAP - sum(widths.values()) - GAP * len(block))
        yield widths
        if not (left := left[len(block) - labels :]):
            return


def _tabular(head: Lines, body: list[Lines], labels: int) -> list[str]:
    def lines(cells: Lines) -> list[str]:
        depth = max(map(len, cells))
        padded = ([*cell, *[""] * (depth - len(cell))] for cell in cells)
        return [" & ".join(map(escape, line)) + r" \\" for line in zip(*padded, strict=True)]

    columns = ("l" * labels).ljust(len(head), "r")
    rows = (line for cells in body for line in lines(cells))
    opening = rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}"
    return [opening, r"\toprule", *lines(head), r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]


def _pages(body: list[Lines], room: int) -> Iterator[list[Lines]]:
    page: list[Lines] = []
    for cells in body:
        if page and sum(max(map(len, row)) for row in (*page, cells)) > room:
            yield page
            page = []
        page.append(cells)
    yield page


def table(header: Row, rows: Sequence[Row], labels: int, caption: str) -> str:
    """Cells wrap, and columns or rows that still do not fit go on in further tables."""
    lines: list[str] = []
    for widths in _blocks([header, *rows], labels):
        head, *body = ([_wrapped(row[at], width) for at, width in widths.items()] for row in (header, *rows))
        for page in _pages(body, LINES - max(map(len, head)) - len(caption) // 35):
            title = r"(continued)" if lines else rf"\caption{{{escape(caption)}}}"
            lines += [r"\begin{table}", r"\centering", title, "", r"\footnotesize"]
            lines += [
                rf"\setlength{{\tabcolsep}}{{{GAP // 2}pt}}",
                *_tabular(head, page, labels),
                r"\end{table}",
            ]
    return "\n".join([*lines, ""])
