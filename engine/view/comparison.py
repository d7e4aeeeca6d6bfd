"""The helper process that compares runs for the app's chart."""

from pathlib import Path

from gymdeck.engine.analysis.compare import compare_runs
from gymdeck.engine.analysis.curves import AXIS_NAMES, learning_curves
from gymdeck.engine.analysis.history import Returns
from gymdeck.engine.analysis.table import HEADER, table_rows
from gymdeck.engine.helper_process import Channel
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.view.messages import Band, Compared

_RETURNS: dict[str, Returns] = {"return": "training", "mean_return": "evaluation"}


def compare_for_chart(runs: list[Run]) -> Compared:
    comparison = compare_runs(runs, unfinished=True)
    groups = [[*summary.scores, *summary.left_out] for summary in comparison.summaries]
    compared = Compared([HEADER, *table_rows(comparison)], groups, comparison.notes(), [])
    for column, returns in _RETURNS.items():
        own = comparison if returns == comparison.returns else compare_runs(runs, unfinished=True, returns=returns)
        for axis in AXIS_NAMES:
            for curve in learning_curves(own, axis):
                lines = (line.tolist() for line in (curve.x, curve.mean, curve.low, curve.high))
                compared.bands.append(Band(own.summaries.index(curve.summary), column, axis, *lines))
    return compared


def main(parent: Channel, *folders: str) -> None:
    parent.send(compare_for_chart([Run(Path(folder)) for folder in folders]))
