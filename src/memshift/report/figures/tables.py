"""A figure's values as a table, and the sentence that says how they were measured."""

from memshift.report.figures.layout import OURS, Layout, matching
from memshift.report.markup import Table
from memshift.report.text import UNKNOWN, with_interval


def pivot(layout: Layout) -> Table:
    """Return a table in which each series is a column."""
    figure, summary = layout.figure, layout.summary
    across = [*figure.series, "source"] if summary["source"].nunique() > 1 else figure.series
    several = summary["measure"].nunique() > 1
    down = [name for name in layout.by if name not in (*across, "source") and (several or name != "measure")]
    columns, rows = layout.keys(across), []
    for key in layout.keys(down):
        own = matching(summary, down, key)
        cells = (matching(own, across, column)[["mean", "low", "high"]].to_numpy() for column in columns)
        labels = [layout.label(name, level) for name, level in zip(down, key, strict=True)]
        rows.append(labels + [with_interval(*cell[0]) if len(cell) else UNKNOWN for cell in cells])
    header = [*map(layout.title, down), *(layout.labels(across, column) or "Mean" for column in columns)]
    return Table(header, rows, len(down))


def method(layout: Layout, note: str) -> str:
    ours = layout.summary[layout.summary["source"] == OURS]
    fewest, most = ours["trials"].min(), ours["trials"].max()
    trials = f"{fewest} to {most}" if fewest < most else str(most)
    how = "One trial" if trials == "1" else f"Means of {trials} trials"
    if ours["low"].count():
        how += ", with 95% intervals"
    if layout.summary["measure"].nunique() == 1:
        how = f"{layout.label('measure', ours['measure'].iloc[0])}. {how}"
    missing = f" {count} values are missing, and left out." if (count := ours["missing"].sum()) else ""
    return f"{how} ({note}).{missing}" if note else f"{how}.{missing}"
