"""A comparison as a figure for print: learning curves, and beside them any saved evaluation. Needs no display."""

import io
import itertools
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from gymdeck.engine.analysis.compare import Comparison, Summary
from gymdeck.engine.analysis.curves import AXIS_NAMES, Curve, learning_curves
from gymdeck.engine.analysis.history import Axis
from gymdeck.engine.analysis.metrics import RETURN
from gymdeck.engine.analysis.table import number_format
from gymdeck.engine.analysis.wording import Wording
from gymdeck.engine.errors import InputError

# Okabe and Ito's colours and two of Tol's, which colour-blind readers can tell apart. Markers do the same in grey.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777", "#882255", "#332288")
_WIDTH_INCHES, _PANEL_INCHES, _LABEL_INCHES = 6.3, (2.7, 2.0), 0.7
_MARKERS = "os^DvP*X"
_BASELINES = (("#222222", (0, (6, 2)), "D"), ("#8A8A8A", "-.", "X"), ("#8C510A", (0, (3, 1, 1, 1, 1, 1)), "P"))
_MOST_NUMBERED, _MOST_MARKED = 3, 20
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    # A dollar sign in a label is a dollar sign.
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "gymdeck",
}
# By the id of a summary: how its line is drawn.
_Looks = dict[int, dict[str, Any]]


def draw_figure(comparison: Comparison, axis: Axis, wording: Wording, file_format: str, dpi: int = 300) -> bytes:
    """A PNG, SVG or PDF file."""
    with matplotlib.rc_context(_STYLE):
        figure = compose(comparison, axis, wording)
        file = io.BytesIO()
        figure.savefig(file, format=file_format, dpi=dpi, bbox_inches="tight", bbox_extra_artists=_parts(figure))
    return file.getvalue()


def _parts(figure: Figure) -> list[Artist]:
    """All that the page must hold, with legends that are wider than their panel."""
    return [*figure.axes, *figure.texts, *filter(None, (axes.get_legend() for axes in figure.axes))]


def compose(comparison: Comparison, axis: Axis, wording: Wording) -> Figure:
    """Each environment has a row for each metric, and one for its legend, as tall as that turns out to be."""
    curves = {key: learning_curves(comparison, axis, metric) for key, metric in comparison.asked.items()}
    by_env = defaultdict(list)
    for summary in (summary for summary in comparison.summaries if summary.seeds):
        by_env[summary.scored_on["env.id"]].append(summary)
    if not by_env:
        raise InputError("There is nothing to draw: no finished run has returns. --unfinished counts the others.")
    figure, names = Figure(layout="constrained"), wording.metric_names(comparison)
    places = figure.add_gridspec(len(by_env) * (len(curves) + 1), 2, width_ratios=(5, 3))
    heights: list[float] = []
    kind = comparison.returns.capitalize()
    for env, summaries in by_env.items():
        looks, targets, dashed = _looks(summaries), [], False
        trained_on = list(dict.fromkeys(summary.env for summary in summaries if not summary.baseline))
        says_env = len(by_env) > 1 or trained_on != [env] or not wording.title
        for place, key in enumerate(curves):
            row, own = len(heights), [curve for curve in curves[key] if id(curve.summary) in looks]
            has_scores = comparison.on is not None or not own
            if own:
                axes = figure.add_subplot(places[row, 0] if has_scores else places[row, :])
                targets += _draw_curves(axes, own, looks, with_targets=key == RETURN)
                axes.set_ylabel(f"{kind} return" if names[key] == "Return" and not has_scores else names[key])
                axes.set_xlabel(wording.xlabel or AXIS_NAMES[axis])
                axes.xaxis.set_major_formatter(EngFormatter(sep="") if axis != "seconds" else "{x:,g}")
                if not place:
                    _set_title(axes, trained_on * says_env, f"{kind} while learning" * has_scores)
            if has_scores:
                axes = figure.add_subplot(places[row, 1] if own else places[row, :])
                _draw_scores(axes, summaries, key, looks)
                axes.set_ylabel("" if own else names[key])
                if not place:
                    _set_title(axes, [env] * says_env, f"Scored on “{comparison.on}”" if comparison.on else "")
            dashed = dashed or any(curve.x[-1] > curve.complete_until for curve in own)
            heights.append(_PANEL_INCHES[len(curves) > 1])
        legend = _draw_legend(figure.add_subplot(places[len(heights), :]), summaries, looks, targets, dashed)
        heights.append(legend.get_window_extent().height / figure.dpi)
    if wording.title:
        figure.suptitle(textwrap.fill(wording.title, 75), x=0.01, ha="left", fontweight="bold")
    places.set_height_ratios(heights)
    figure.set_size_inches(_WIDTH_INCHES, sum(heights) + _LABEL_INCHES * len(by_env) * len(curves))
    return figure


def _set_title(axes: Axes, envs: Sequence[str], content: str) -> None:
    lines = (", ".join(env.rpartition(":")[2] for env in envs), content)
    axes.set_title("\n".join(filter(None, lines)), fontweight="normal" if content else "bold")


def _looks(summaries: Sequence[Summary]) -> _Looks:
    learners, baselines = zip(itertools.cycle(COLOURS), itertools.cycle(_MARKERS)), itertools.cycle(_BASELINES)
    looks = {}
    for summary in summaries:
        if summary.baseline:
            colour, line, marker = next(baselines)
        else:
            (colour, marker), line = next(learners), "-"
        looks[id(summary)] = {"color": colour, "linestyle": line, "marker": marker, "markersize": 3.5, "linewidth": 1.3}
    return looks


def _draw_curves(axes: Axes, curves: Sequence[Curve], looks: _Looks, *, with_targets: bool) -> list[Line2D]:
    """Returns the lines of the targets."""
    for curve in curves:
        look, whole = looks[id(curve.summary)], max(1, int((curve.x <= curve.complete_until).sum()))
        plain: dict[str, Any] = {**look, "marker": ""}
        if curve.summary.baseline:
            axes.plot(curve.x, curve.mean, **plain)
        else:
            axes.plot(curve.x[:whole], curve.mean[:whole], markevery=0.1 if whole > _MOST_MARKED else 1, **look)
            axes.plot(curve.x[whole - 1 :], curve.mean[whole - 1 :], **{**plain, "linestyle": "--"})
        alpha = 0.1 if curve.summary.baseline else 0.18
        axes.fill_between(curve.x, curve.low, curve.high, color=look["color"], alpha=alpha, linewidth=0)
        if len(curve.x) == 1:
            axes.vlines(curve.x, curve.low, curve.high, color=look["color"], alpha=0.5)
    # The wide band of a few seeds, or a target far out of reach, would squeeze the curves into a corner.
    bottom, top = axes.get_ylim()
    lowest, highest = min(curve.mean.min() for curve in curves), max(curve.mean.max() for curve in curves)
    if span := (highest - lowest) * all(len(curve.x) > 1 for curve in curves):
        bottom, top = max(bottom, lowest - span / 2), min(top, highest + span / 2)
    targets, lines = {curve.summary.target for curve in curves if with_targets and curve.summary.target is not None}, []
    for target in sorted(each for each in targets if 2 * bottom - top <= each <= 2 * top - bottom):
        lines.append(axes.axhline(target, color="black", linestyle=":", linewidth=0.8, label=f"target {target:g}"))
        bottom, top = min(bottom, target - span / 20), max(top, target + span / 20)
    if span:
        axes.set_ylim(bottom, top)
    axes.set_xlim(left=0)
    axes.grid(alpha=0.25, linewidth=0.5)
    return lines


def _draw_scores(axes: Axes, summaries: Sequence[Summary], key: str, looks: _Looks) -> None:
    """Each group's mean and interval, with a small dot for each seed."""
    measures = [summary.measure(key) for summary in summaries]
    write = number_format(measures)
    for place, (summary, measure) in enumerate(zip(summaries, measures, strict=True)):
        if measure.mean is None:
            continue
        look, scores = looks[id(summary)], list(measure.scores.values())
        if len(scores) > 1:
            axes.plot(np.full(len(scores), place - 0.15), scores, ".", color=look["color"], markersize=3, alpha=0.5)
        if measure.low is not None and measure.high is not None:
            axes.plot([place, place], [measure.low, measure.high], "_-", color=look["color"], linewidth=1.1)
        axes.plot(place, measure.mean, **{**look, "markersize": 5})
        if len(summaries) <= _MOST_NUMBERED:
            spot = {"xytext": (5, 0), "textcoords": "offset points", "va": "center", "fontsize": 7}
            axes.annotate(write(measure.mean).replace("-", "−"), (place, measure.mean), **spot)  # type: ignore[arg-type]
    axes.set(xticks=[], xlim=(-0.5, len(summaries) - 0.1))
    axes.grid(alpha=0.25, linewidth=0.5)


def _draw_legend(
    below: Axes, summaries: Sequence[Summary], looks: _Looks, targets: Sequence[Line2D], dashed: bool
) -> Legend:
    labels = []
    for summary in summaries:
        left_out = f", {len(summary.left_out)} left out" if summary.left_out else ""
        count = "" if summary.baseline else f" (n = {summary.seeds}{left_out})"
        labels.append(textwrap.fill(summary.label + count, 90))
    labels += [str(line.get_label()) for line in targets]
    handles = [*(Line2D([], [], **looks[id(summary)]) for summary in summaries), *targets]
    key = "mean over n seeds, 95% interval" + "; dashed once a seed has ended" * dashed
    columns = max(1, min(3, 95 // (max(map(len, labels)) + 8)))
    below.set_axis_off()
    legend = below.legend(handles, labels, loc="center", ncols=columns, frameon=False, title=key, handlelength=3)
    legend.get_title().set(color="#555555", fontsize=8)
    legend.set_in_layout(False)
    return legend
