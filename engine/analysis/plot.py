"""Learning curves as a figure for print. Needs no display."""

import io
import itertools
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.ticker import EngFormatter

from gymdeck.engine.analysis.curves import AXIS_NAMES, Curve
from gymdeck.engine.analysis.history import Axis

# Okabe and Ito's colours and two of Tol's, which colour-blind readers can tell apart. Markers do the same in grey.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777", "#882255", "#332288")
_WIDTH_INCHES, _PANEL_INCHES, _LABEL_INCHES = 6.3, 2.7, 0.8
_MARKERS = "os^DvP*X"
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    # A dollar sign in a label is a dollar sign.
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "gymdeck",
}


def draw_figure(curves: Sequence[Curve], axis: Axis, file_format: str) -> bytes:
    """A PNG, SVG or PDF file, with a panel for each environment."""
    envs = list(dict.fromkeys(curve.summary.env for curve in curves))
    with matplotlib.rc_context(_STYLE):
        figure = compose([[curve for curve in curves if curve.summary.env == env] for env in envs], axis)
        file = io.BytesIO()
        figure.savefig(file, format=file_format, dpi=300, bbox_inches="tight", bbox_extra_artists=_parts(figure))
    return file.getvalue()


def _parts(figure: Figure) -> list[Artist]:
    """All that the page must hold, with legends that are wider than their panel."""
    return [*figure.axes, *filter(None, (axes.get_legend() for axes in figure.axes))]


def compose(panels: Sequence[Sequence[Curve]], axis: Axis) -> Figure:
    """Each legend has a row of its own, as tall as it turns out to be, so that it takes nothing from its curves."""
    figure = Figure(layout="constrained")
    grid = figure.add_gridspec(2 * len(panels))
    heights: list[float] = []
    for place, curves in enumerate(panels):
        legend = _draw_panel(figure.add_subplot(grid[2 * place]), figure.add_subplot(grid[2 * place + 1]), curves, axis)
        legend.set_in_layout(False)
        heights += _PANEL_INCHES, legend.get_window_extent().height / figure.dpi
    grid.set_height_ratios(heights)
    figure.set_size_inches(_WIDTH_INCHES, sum(heights) + _LABEL_INCHES * len(panels))
    return figure


def _draw_panel(axes: Axes, below: Axes, curves: Sequence[Curve], axis: Axis) -> Legend:
    handles, labels = [], []
    for curve, colour, marker in zip(curves, itertools.cycle(COLOURS), itertools.cycle(_MARKERS)):
        whole = max(1, int((curve.x <= curve.complete_until).sum()))
        style: dict[str, Any] = {"color": colour, "linewidth": 1.4}
        handles += axes.plot(
            curve.x[:whole],
            curve.mean[:whole],
            marker=marker,
            markersize=3.5,
            markevery=0.1 if whole > 1 else 1,
            **style,
        )
        axes.plot(curve.x[whole - 1 :], curve.mean[whole - 1 :], linestyle="--", **style)
        axes.fill_between(curve.x, curve.low, curve.high, color=colour, alpha=0.18, linewidth=0)
        if len(curve.x) == 1:
            axes.vlines(curve.x, curve.low, curve.high, color=colour, alpha=0.5)
        summary = curve.summary
        left_out = f", {len(summary.left_out)} left out" if summary.left_out else ""
        labels.append(textwrap.fill(f"{summary.label} (n = {summary.seeds}{left_out})", 90))
    # The wide band of a few seeds, or a target far out of reach, would squeeze the curves into a corner.
    bottom, top = axes.get_ylim()
    lowest, highest = min(curve.mean.min() for curve in curves), max(curve.mean.max() for curve in curves)
    if span := (highest - lowest) * all(len(curve.x) > 1 for curve in curves):
        bottom, top = max(bottom, lowest - span / 2), min(top, highest + span / 2)
    targets = {curve.summary.target for curve in curves if curve.summary.target is not None}
    for target in sorted(each for each in targets if 2 * bottom - top <= each <= 2 * top - bottom):
        handles.append(axes.axhline(target, color="black", linestyle=":", linewidth=0.8))
        labels.append(f"target {target:g}")
        bottom, top = min(bottom, target - span / 20), max(top, target + span / 20)
    if span:
        axes.set_ylim(bottom, top)

    key = "mean over n seeds, 95% band"
    if any(curve.x[-1] > curve.complete_until for curve in curves):
        key += "; dashed once a seed has ended"
    axes.set_title(curves[0].summary.env, loc="left", fontweight="bold")
    axes.set(xlabel=AXIS_NAMES[axis], ylabel=f"{curves[0].summary.returns.capitalize()} return")
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep="") if axis != "seconds" else "{x:,g}")
    axes.grid(alpha=0.25, linewidth=0.5)
    columns = max(1, min(3, 95 // (max(map(len, labels)) + 6)))
    below.set_axis_off()
    legend = below.legend(handles, labels, loc="center", ncols=columns, frameon=False, title=key)
    legend.get_title().set(color="#555555", fontsize=8)
    return legend
