"""The main plot: isolation against consolidation, with a dot for each trial."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from memshift.analysis.objectives.base import COLLAPSE
from memshift.analysis.statistics import Floats
from memshift.errors import BadInput
from memshift.report.drawing import (
    COLUMN_INCHES,
    FOR_PRINT,
    FORMS,
    GREY,
    INK,
    SHADE,
    encode,
    house_style,
    label,
    series_style,
)
from memshift.report.study import Group, Study
from memshift.results.folder import REPORT
from memshift.spec.controls import CONTROLS

CONTROL_STYLES = {"partition": {"color": GREY, "marker": "s"}, "ample": {"color": INK, "marker": "p"}}
WIDTH, HEIGHT, PRINT_HEIGHT = 9.0, 4.8, 2.1
DOT_POINTS = 7.5
# Above this many trials, fanning out would bury the plot, so the dots turn small and hollow instead.
MAX_FANNED = 80
SPOKE = "from a dot moved aside\nto its true place"
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def write_plot(study: Study, path: Path) -> Path:
    """Save the main plot as PDF, SVG or PNG, with a panel for each schedule and kernel."""
    form = path.suffix.lower().lstrip(".")
    if form not in FORMS:
        raise BadInput(f"{path}: a plot's name ends in .pdf, .svg or .png")
    groups = [group for group in study.groups if group.trial_scores["isolation"].notna().any()]
    if not groups:
        raise BadInput(f"{study.source}: there is no scored trial to plot")
    REPORT.write({path: draw(study, groups, form)})
    return path


def draw(study: Study, groups: Sequence[Group], form: str = "svg") -> bytes:
    # A policy has the same style in every panel of a study.
    contestants = sorted(set(study.scores["policy"]) - set(CONTROLS))
    styles = CONTROL_STYLES | {policy: series_style(at) for at, policy in enumerate(contestants)}
    with house_style(FOR_PRINT if form == "pdf" else {}):
        if form == "pdf":
            return encode(_in_a_column(groups, styles), form)
        figure = Figure(figsize=(WIDTH, HEIGHT * len(groups)))
        for at, group in enumerate(reversed(groups)):
            axes = figure.add_axes((0.075, (at + 0.12) / len(groups), 0.68, 0.8 / len(groups)))
            handles = _panel(axes, group, styles)
            axes.legend(
                handles=handles,
                loc="upper left",
                bbox_to_anchor=(1.01, 1),
                fontsize=min(9, 180 / len(handles)),
            )
        return encode(figure, form)


def _in_a_column(groups: Sequence[Group], styles: dict[str, dict[str, Any]]) -> Figure:
    """Lay the panels out for print, each with its legend below it."""
    # A legend has two columns, and an entry may take two lines.
    legends = [0.5 + 0.12 * (len(group.scores) + 4) for group in groups]
    height = sum(legends) + len(groups) * (PRINT_HEIGHT + 0.35)
    figure, top = Figure(figsize=(COLUMN_INCHES, height)), height
    for group, legend in zip(groups, legends, strict=True):
        top -= PRINT_HEIGHT + 0.35
        axes = figure.add_axes((0.21, top / height, 0.76, PRINT_HEIGHT / height))
        handles = _panel(axes, group, styles, characters=46)
        axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(-0.25, -0.2), ncols=2, markerscale=0.7)
        top -= legend
    return figure


def _panel(axes: Axes, group: Group, styles: dict[str, dict[str, Any]], characters: int = 80) -> list[Line2D]:
    """Draw one schedule on one kernel, and return the entries of its legend."""
    trials = group.trial_scores.dropna(subset="isolation")
    scores = group.scores[group.scores["policy"].isin(trials["policy"])]
    if trials["consolidation"].notna().all():
        axes.set_xlabel(f"Consolidation ({group.objective.words.consolidation_axis})")
        axes.set_xlim(_padded(min(0, trials["consolidation"].min()), max(1, trials["consolidation"].max())))
        for control in (0, 1):
            axes.axvline(control, color=GREY, linewidth=0.5, alpha=0.5, zorder=1)
    else:
        slots = {policy: at for at, policy in enumerate(scores["policy"])}
        scores, trials = (rows.assign(consolidation=rows["policy"].map(slots)) for rows in (scores, trials))
        axes.set_xlabel("Policy (this schedule gives no consolidation score)")
        axes.set_xticks(list(slots.values()), [label(policy, 12) for policy in slots])
        axes.set_xlim(-0.5, len(slots) - 0.5)
    axes.set_title(label(group.title, characters), loc="left", fontweight="bold")
    usual = "under fixed limits" if group.objective.reference == "partition" else "under ample"
    axes.set_ylabel(label(f"Isolation (1: no tenant slower than {usual})", characters - 10))
    guides = _isolation_axis(axes, trials["isolation"].min(), scores["noise_floor"].max())

    for row in scores.to_dict("records"):
        line = {"color": styles[row["policy"]]["color"], "linewidth": 1.2, "alpha": 0.45, "zorder": 2}
        axes.plot([row["consolidation_low"], row["consolidation_high"]], [row["isolation"]] * 2, **line)
        axes.plot([row["consolidation"]] * 2, [row["isolation_low"], row["isolation_high"]], **line)
    dots = _dots(axes, trials, styles)
    for policy in scores.loc[~scores["ranked"], "policy"]:
        dots[policy].set_label(f"{dots[policy].get_label()}\nnot ranked")
    if scores["isolation_low"].notna().any():
        guides.insert(0, Line2D([], [], color=GREY, marker="+", markersize=12, ls="", label="95% intervals"))
    handles = [*(dots[policy] for policy in scores["policy"]), *guides]
    return handles + [line for line in axes.lines if line.get_label() == SPOKE][:1]


def _padded(low: float, high: float) -> tuple[float, float]:
    return low - (high - low) * 0.08, high + (high - low) * 0.1


def _isolation_axis(axes: Axes, lowest: float, noise_floor: float) -> list[Line2D]:
    bottom, top = _padded(min(0.75, lowest), 1)
    axes.set_ylim(bottom, top)
    axes.set_yticks([tick for tick in axes.get_yticks() if max(bottom, 0) <= round(tick, 9) <= 1])
    axes.axhspan(bottom, COLLAPSE, color=SHADE, linewidth=0, zorder=0)
    guides = [Line2D([], [], color=SHADE, linewidth=8, label=f"collapse (under {COLLAPSE})")]
    if pd.notna(noise_floor):
        guides.append(axes.axhline(noise_floor, color=GREY, ls=":", lw=1, zorder=1, label="noise floor"))
    return guides


def _dots(axes: Axes, trials: pd.DataFrame, styles: dict[str, dict[str, Any]]) -> dict[str, Line2D]:
    true = trials[["consolidation", "isolation"]].to_numpy(float)
    crowded = len(trials) > MAX_FANNED
    shown = true
    if not crowded:
        pixels = axes.transData.transform(true)
        shown = axes.transData.inverted().transform(fan_out(pixels, DOT_POINTS * axes.figure.dpi / 72))
        moved = ~np.isclose(shown, true).all(axis=1)
        for spoke in np.stack([true[moved], shown[moved]], axis=2):
            axes.plot(*spoke, color=INK, linewidth=0.5, alpha=0.7, zorder=5, label=SPOKE)
    dots = {}
    policies = trials["policy"].unique()
    for at, policy in enumerate(policies):
        own = shown[(trials["policy"] == policy).to_numpy()]
        style: dict[str, Any] = {"markersize": DOT_POINTS, "markeredgecolor": "white", "markeredgewidth": 0.3}
        if crowded:
            # Hollow shapes of different sizes still show through one another.
            style = {"markersize": 4 + 6 * at / len(policies), "markerfacecolor": "none", "alpha": 0.7}
        name = label(f"{policy} ({len(own)})")
        style |= styles[policy] | {"ls": "", "zorder": 4, "label": name, "rasterized": len(trials) > 2000}
        dots[policy] = axes.plot(*own.T, **style)[0]
    return dots


def fan_out(points: Floats, diameter: float) -> Floats:
    """Move each dot that would hide an earlier one to the nearest free place on a spiral around it."""
    steps = np.arange(8 * len(points))
    spiral = 0.6 * diameter * np.sqrt(steps) * np.exp(1j * GOLDEN_ANGLE * steps)
    placed = points[:, 0] + 1j * points[:, 1]
    for at in range(1, len(placed)):
        places = placed[at] + spiral
        room = np.abs(places[:, None] - placed[:at]).min(axis=1)
        if room[0] < diameter / 3:
            placed[at] = places[np.argmax(room >= diameter)]
    return np.column_stack([placed.real, placed.imag])
