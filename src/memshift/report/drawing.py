"""What all figures share: their style, their colours and marks, and their encoding."""

import io
import textwrap
import warnings
from contextlib import AbstractContextManager
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from memshift.report.text import printable

# Colour-blind readers can tell Okabe and Ito's colours apart. Their yellow is left out, as it fades on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
# Seven markers or five dashes against six colours keep many series apart, in black and white too.
MARKERS = "o^DvPX<"
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
INK = "#222222"
GREY = "#707070"
SHADE = "#ECEFF3"

STYLE = {
    "text.parse_math": False,  # Names may hold dollar signs.
    "svg.fonttype": "none",  # The reader's browser has glyphs that matplotlib's font lacks.
    "svg.hashsalt": "memshift",  # The same data gives the same file.
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "text.color": INK,
    "legend.frameon": False,
}

COLUMN_INCHES = 3.33
FOR_PRINT = {
    "font.size": 7,
    "font.sans-serif": ["DejaVu Sans"],  # It comes with matplotlib, so every machine has the same.
    "pdf.fonttype": 42,  # Publishers refuse Type 3.
    "svg.fonttype": "path",
    "axes.titlesize": 7,
    "axes.titlepad": 3,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.0,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
}

# Without dates and versions, the same data gives the same file.
FORMS: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    "svg": {"Date": None, "Creator": None},
    "png": {"Software": None},
}


def house_style(changes: dict[str, Any] | None = None) -> AbstractContextManager[None]:
    """Draw and save within this context, so that the user's own matplotlib settings change nothing."""
    return matplotlib.style.context(STYLE | (changes or {}), after_reset=True)


def series_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def notice(axes: Axes, text: str) -> None:
    axes.text(0.5, 0.5, text, transform=axes.transAxes, ha="center", color=GREY)


def label(name: str, width: int = 20) -> str:
    # A legend would drop a label that starts with an underscore.
    return textwrap.fill(printable(name), width, max_lines=4, placeholder="…").replace("_", "\u200b_", 1)


def encode(figure: Figure, form: str = "svg", dpi: int = 160) -> bytes:
    image = io.BytesIO()
    with warnings.catch_warnings():
        if form == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image, format=form, dpi=dpi, metadata=FORMS[form])
    return image.getvalue()
