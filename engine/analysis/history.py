"""One run's returns over time, and the figures that a comparison takes from them."""

import math
import statistics
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

import numpy as np

from gymdeck.engine.archive import DamagedError
from gymdeck.engine.runs.contents import Table
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.tables import read_lines, read_rows

Returns = Literal["evaluation", "training"]
Axis = Literal["env_steps", "episodes", "seconds"]
_RECENT_EPISODES = 100


class History(NamedTuple):
    env_steps: np.ndarray
    episodes: np.ndarray
    seconds: np.ndarray
    returns: np.ndarray


class Milestone(NamedTuple):
    env_steps: int
    episodes: int
    seconds: float


def read_history(run: Run, returns: Returns) -> History:
    source: Table = "evaluations" if returns == "evaluation" else "metrics"
    names = ("env_steps", "episodes", "seconds", "mean_return" if returns == "evaluation" else "return")
    with _reading(run, source):
        rows = [[row[name] for name in names] for row in read_rows(run, source)]
    table = np.array(rows, float).reshape(-1, len(names))
    table = table[np.isfinite(table).all(1)]
    if len(table) and (race := run.race_cost()):
        table[:, :2] = [race.spread(*counts) for counts in table[:, :2]]
    return History(*table.T)


def final_score(run: Run, returns: Returns) -> float | None:
    """How good the run was at its end. The best evaluation would flatter it: that is the luckiest of many."""
    if returns == "training":
        with _reading(run, "episodes"):
            score = _recent_training_return(run)
    else:
        with _reading(run, "evaluations"):
            score = _last_evaluation_return(run)
    return score if score is not None and math.isfinite(score) else None


def when_solved(run: Run) -> Milestone | None:
    """When the run took the first policy that passed the check of its target."""
    with _reading(run, "evaluations"):
        for row in read_rows(run, "evaluations"):
            if row.get("solved"):
                counts, race = (int(row["env_steps"] or 0), int(row["episodes"] or 0)), run.race_cost()
                return Milestone(*(race.spread(*counts) if race else counts), row["seconds"] or 0.0)
    return None


def when_reached(history: History, target: float) -> Milestone | None:
    for index in np.flatnonzero(history.returns >= target)[:1]:
        return Milestone(int(history.env_steps[index]), int(history.episodes[index]), float(history.seconds[index]))
    return None


@contextmanager
def _reading(run: Run, table: Table) -> Iterator[None]:
    """Turn a missing column, or a cell that is no number, into an error that names the file."""
    try:
        yield
    except LookupError, ValueError, OverflowError:
        name = run.table_file(table).name
        raise DamagedError(f"{name} is damaged: a column is missing, or a cell is not a number.") from None


def _last_evaluation_return(run: Run) -> float | None:
    rows = list(read_rows(run, "evaluations"))
    passed = [row for row in rows if row.get("solved")]
    if passed and run.config().run.stop_when_solved:
        return passed[0]["check_return"]
    return rows[-1]["mean_return"] if rows else None


def _recent_training_return(run: Run) -> float | None:
    """The mean over the last tenth of the training episodes, or the last 100 if those are fewer."""
    lines = read_lines(run, "episodes")
    header = next(lines, "").rstrip().split(",")
    last = deque(enumerate(lines, 1), _RECENT_EPISODES)
    if not last:
        return None
    column = header.index("return")
    recent = list(last)[-math.ceil(last[-1][0] / 10) :]
    return statistics.fmean(float(line.split(",")[column]) for _, line in recent)
