"""A comparison of runs for the app's chart. Run as a module with the runs' folders, it prints one as JSON."""

import sys
from pathlib import Path

import msgspec

from gymdeck.engine.analysis.compare import compare_runs
from gymdeck.engine.analysis.curves import AXIS_NAMES, learning_curves
from gymdeck.engine.analysis.history import Returns
from gymdeck.engine.analysis.table import HEADER, table_rows
from gymdeck.engine.errors import describe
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


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(msgspec.json.encode(compare_for_chart([Run(Path(path)) for path in sys.argv[1:]])))
    except Exception as _error:
        sys.exit(describe(_error))
