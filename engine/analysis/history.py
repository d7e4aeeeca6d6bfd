"""One run's metrics over time, and the figures that a comparison takes from them."""

import math
import re
import statistics
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from gymdeck.engine.analysis.metrics import LENGTH, RETURN, SUCCESS_RATE
from gymdeck.engine.archive import DamagedError
from gymdeck.engine.config.settings import Config
from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.contents import Table
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.headers import INFO, split_cells
from gymdeck.engine.runs.tables import read_lines

Returns = Literal["evaluation", "training"]
Axis = Literal["env_steps", "episodes", "seconds"]
_RECENT_EPISODES = 100
_AXES = ("env_steps", "episodes", "seconds")
# For each kind of returns: its table, and the metric in each of the standard columns.
SOURCES: dict[Returns, tuple[Table, dict[str, str]]] = {
    "evaluation": ("evaluations", {"mean_return": RETURN, "mean_length": LENGTH, SUCCESS_RATE: SUCCESS_RATE}),
    "training": ("metrics", {"return": RETURN, "length": LENGTH, SUCCESS_RATE: SUCCESS_RATE}),
}


def axis_of(word: str) -> Axis:
    """From the word that users give."""
    axes: dict[str, Axis] = {"steps": "env_steps", "episodes": "episodes", "seconds": "seconds"}
    if word not in axes:
        raise InputError(f"The horizontal axis is one of {', '.join(axes)}, not {word!r}.")
    return axes[word]


class History(NamedTuple):
    env_steps: np.ndarray
    episodes: np.ndarray
    seconds: np.ndarray
    values: np.ndarray

    def when_reached(self, target: float) -> Milestone | None:
        for index in np.flatnonzero(self.values >= target)[:1]:
            return Milestone(int(self.env_steps[index]), int(self.episodes[index]), float(self.seconds[index]))
        return None


class Milestone(NamedTuple):
    env_steps: int
    episodes: int
    seconds: float


class Record:
    """The table of a run's evaluations, or of its training, read once."""

    def __init__(self, run: Run, config: Config, returns: Returns) -> None:
        self._run, self._config, self.returns = run, config, returns
        table, standard = SOURCES[returns]
        with _reading(run, table):
            self._columns = columns = _read_columns(run, table)
            self._axes = np.stack([columns[name] for name in _AXES])
            names = {name: standard.get(name, name) for name in columns if name in standard or name.startswith(INFO)}
            self.metrics = {metric: columns[name] for name, metric in names.items()}
            self._has_axes = np.isfinite(self._axes).all(0)
            if RETURN not in self.metrics:
                raise KeyError(RETURN)
        if race := config.race:
            for place in np.flatnonzero(self._has_axes):
                self._axes[:2, place] = race.spread(*self._axes[:2, place])

    def fill_in(self, flags: Iterable[str], first_step: int | None) -> None:
        """Until a flag is first raised, its rate is 0. That holds from the `first_step` at which `info` was kept."""
        returns = np.where(
            self._axes[0] >= (math.inf if first_step is None else first_step), self.metrics[RETURN], math.nan
        )
        for metric in flags:
            values = self.metrics.get(metric, returns * math.nan)
            self.metrics[metric] = np.where(np.isnan(values) & np.isfinite(returns), 0, values)

    def history(self, metric: str = RETURN) -> History:
        values = self.metrics.get(metric, np.full(len(self._has_axes), math.nan))
        rows = self._has_axes & np.isfinite(values)
        return History(*self._axes[:, rows], values[rows])  # type: ignore[call-arg]

    def final(self, metric: str = RETURN) -> float | None:
        """How the run stood at its end. The best evaluation would flatter it: that is the luckiest of many."""
        values, passed = self.metrics.get(metric, np.zeros(0)), self._passed()
        if self.returns == "training":
            recent = self.history(metric).values
            score = self._training_return if metric == RETURN else _last_tenth(recent)
        elif metric == RETURN and passed is not None and self._config.run.stop_when_solved:
            score = self._columns.get("check_return", values)[passed]
        else:
            score = values[-1] if len(values) else math.nan
        return float(score) if math.isfinite(score) else None

    def when_solved(self) -> Milestone | None:
        """When the run took the first policy that passed the check of its target."""
        if self.returns == "training":
            return Record(self._run, self._config, "evaluation").when_solved()
        if (passed := self._passed()) is None:
            return None
        steps, episodes, seconds = np.nan_to_num(self._axes[:, passed])
        return Milestone(int(steps), int(episodes), float(seconds))

    @cached_property
    def _training_return(self) -> float:
        return _recent_training_return(self._run)

    def _passed(self) -> int | None:
        return next(map(int, np.flatnonzero(self._columns.get("solved", np.zeros(0)) > 0)), None)


def _read_columns(run: Run, table: Table) -> dict[str, np.ndarray]:
    """An empty cell is NaN."""
    header, *lines = read_lines(run, table)
    names = split_cells(header)
    text = re.sub(r"(?m)^,", "nan,", "".join(lines)).replace(",,", ",nan,").replace(",,", ",nan,")
    cells = text.replace(",\n", ",nan\n").splitlines()
    rows = np.loadtxt(cells, delimiter=",", ndmin=2) if cells else np.zeros((0, len(names)))
    return dict(zip(names, rows.T, strict=True))


@contextmanager
def _reading(run: Run, table: Table) -> Iterator[None]:
    """Turn a missing column, or a cell that is no number, into an error that names the file."""
    try:
        yield
    except LookupError, ValueError, OverflowError:
        name = run.table_file(table).name
        raise DamagedError(f"{name} is damaged: a column is missing, or a cell is not a number.") from None


def _last_tenth(values: np.ndarray) -> float:
    return float(values[-math.ceil(len(values) / 10) :].mean()) if len(values) else math.nan


def _recent_training_return(run: Run) -> float:
    """The mean over the last tenth of the training episodes, or the last 100 if those are fewer."""
    with _reading(run, "episodes"):
        lines = read_lines(run, "episodes")
        header = split_cells(next(lines))
        last = deque(enumerate(lines, 1), _RECENT_EPISODES)
        if not last:
            return math.nan
        column = header.index("return")
        recent = list(last)[-math.ceil(last[-1][0] / 10) :]
        return statistics.fmean(float(line.split(",")[column]) for _, line in recent)
