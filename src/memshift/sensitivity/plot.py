"""A panel for each score, with a row for each variant and a colour for each policy."""

import math
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from memshift.analysis.objectives.base import COLLAPSE
from memshift.analysis.scores import SCORES
from memshift.report.drawing import GREY, SHADE, label, series_style
from memshift.sensitivity.design import BASELINE
from memshift.sensitivity.findings import CHANGES, TOLERANCE


def figure(table: pd.DataFrame, title: str) -> Figure:
    """Draw the table of `read_scores`, which must also have a column `verdict`."""
    variants, policies = (list(table[column].unique()) for column in ("variant", "policy"))
    height = 1.5 + len(variants) * max(0.32, 0.14 * len(policies))
    drawing = Figure(figsize=(9, height), layout="constrained")
    drawing.suptitle(label(title, 100))
    panels = drawing.subplots(1, len(SCORES), sharey=True)
    for axes, score in zip(panels, SCORES, strict=True):
        _panel(axes, table, score, variants, policies)
    first = panels[0]
    first.set_yticks(range(len(variants)), [label(name, 28) for name in variants])
    first.set_ylim(len(variants) - 0.5, -0.5)
    changed = set(table.loc[table["verdict"] == CHANGES, "variant"])
    for name, tick in zip(variants, first.get_yticklabels(), strict=True):
        if name in changed:
            tick.set(fontweight="bold", color="black")
    key = (
        f"Lines are 95% intervals. Bands reach {TOLERANCE} from the baseline. Bold variants change a "
        f"conclusion. Isolation under {COLLAPSE} is a collapse."
    )
    drawing.legend(
        *first.get_legend_handles_labels(), loc="outside lower center", ncols=min(4, len(policies)), title=key
    )
    return drawing


def _panel(axes: Axes, table: pd.DataFrame, score: str, variants: list[str], policies: list[str]) -> None:
    axes.set_xlabel(score.capitalize())
    axes.tick_params(axis="y", length=0)
    step = 0.7 / len(policies)
    for index, policy in enumerate(policies):
        colour, marker = series_style(index).values()
        own = table[table["policy"] == policy].set_index("variant").loc[variants]
        rows = np.arange(len(variants)) + (index - (len(policies) - 1) / 2) * step
        if not math.isnan(centre := own[score][BASELINE]):
            axes.axvline(centre, color=colour, linewidth=0.8, alpha=0.6)
            axes.barh(rows, 2 * TOLERANCE, step, centre - TOLERANCE, color=colour, alpha=0.12, linewidth=0)
        axes.hlines(rows, own[f"{score}_low"], own[f"{score}_high"], color=colour, linewidth=1.4)
        axes.plot(own[score], rows, marker, color=colour, markersize=5, label=label(policy, 30))
    for row, (above, below) in enumerate(pairwise(variants)):
        if above.partition("=")[0] != below.partition("=")[0]:
            axes.axhline(row + 0.5, color=SHADE, linewidth=1.2, zorder=0)
    for row, name in enumerate(variants):
        if table.loc[table["variant"] == name, score].isna().all():
            place = axes.get_yaxis_transform()
            axes.text(0.02, row, "no score", transform=place, va="center", color=GREY, style="italic")
    axes.use_sticky_edges = False
    axes.autoscale_view()
    if score == "isolation":
        axes.set_xlim(right=1 + 0.04 * (1 - axes.get_xlim()[0]))  # It cannot exceed 1.
