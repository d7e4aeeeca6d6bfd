"""The helper process that compares runs for the app's chart."""

import itertools
from pathlib import Path

from gymdeck.engine.analysis.compare import compare_runs
from gymdeck.engine.analysis.curves import AXIS_NAMES, learning_curves
from gymdeck.engine.analysis.history import SOURCES
from gymdeck.engine.analysis.notes import advice, left_out
from gymdeck.engine.analysis.table import text_rows
from gymdeck.engine.helper_process import Channel
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.view.messages import Band, Compared


def compare_for_chart(runs: list[Run]) -> Compared:
    comparison = compare_runs(runs, unfinished=True)
    groups = [[*summary.scores, *summary.left_out] for summary in comparison.summaries]
    rows, differences = text_rows(comparison)
    verdicts = [f"{label}: {mean}{', paired' * bool(paired)}" for label, paired, mean, *_ in differences]
    compared = Compared(rows, groups, left_out(comparison) + verdicts + advice(comparison), [])
    places = {name: place for place, names in enumerate(groups) for name in names}
    for returns, (table, standard) in SOURCES.items():
        columns = {metric: column for column, metric in standard.items()}
        own = comparison if returns == comparison.returns else compare_runs(runs, unfinished=True, returns=returns)
        metrics = dict.fromkeys(metric for group in own.groups for each in group.counted for metric in each.metrics)
        for metric, axis in itertools.product(metrics, AXIS_NAMES):
            for curve in learning_curves(own, axis, metric):
                lines = (line.tolist() for line in (curve.x, curve.mean, curve.low, curve.high))
                place = places[next(iter(curve.summary.scores))]
                compared.bands.append(Band(place, table, columns.get(metric, metric), axis, *lines))
    return compared


def main(parent: Channel, *folders: str) -> None:
    parent.send(compare_for_chart([Run(Path(folder)) for folder in folders]))
