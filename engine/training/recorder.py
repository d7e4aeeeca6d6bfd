"""Writing a run's tables, TensorBoard events and log lines, so that a resume leaves one unbroken curve."""

import logging
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import Episode
from gymdeck.engine.envs.figures import FIGURES, info_means, is_flag
from gymdeck.engine.host.info import SUCCESS
from gymdeck.engine.learning.learner import Report
from gymdeck.engine.runs.contents import Table
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.headers import INFO
from gymdeck.engine.runs.tables import COLUMNS
from gymdeck.engine.training.events import Events
from gymdeck.engine.training.superseded import Superseded
from gymdeck.engine.training.table_writer import Mark, TableWriter
from gymdeck.engine.words import number

log = logging.getLogger("gymdeck")
_TREND_POINTS, MOST_INFO_COLUMNS = 32, 32
_TOO_MANY = f"info has over {MOST_INFO_COLUMNS} numbers. The tables keep the first, and `gymdeck eval` reports more."


class Totals(msgspec.Struct):
    episodes: int = 0
    updates: int = 0
    # The summaries of the episodes' figures: counts so far, and means as of the last row.
    figures: dict[str, int | float] = {}
    # The names in `info` that have a column, each with whether it has only ever been a flag.
    info: dict[str, bool] = {}
    # The step from which the tables have them. A checkpoint from before they did has None.
    info_from: int | None = None
    rows: int = 0
    # Sums and counts, by column, since the last row.
    window: dict[str, tuple[float, int]] = {}
    # Where the last row was.
    row_steps: int = 0
    row_episodes: int = 0
    row_seconds: float = 0.0
    loss: float | None = None
    recent_return: float | None = None
    # Every `trend_stride`th row's return.
    trend: list[float] = []
    trend_stride: int = 1


class Recorder:
    def __init__(self, config: Config, run: Run, checkpoint: Tree | None, superseded: Superseded) -> None:
        """Opens the files, taken back to where the checkpoint was saved."""
        self._config = config
        state = checkpoint["recorder"] if checkpoint else {}
        self.totals = msgspec.convert(state.get("totals", {}), Totals)
        if self.totals.info_from is None:
            self.totals.info_from = self.totals.row_steps and self.totals.row_steps + config.log.every + 1
        self._histograms: dict[str, np.ndarray] = state.get("histograms", {})
        marks = _marks(checkpoint, self.totals) if checkpoint else dict.fromkeys(COLUMNS, Mark())
        self._tables = {table: TableWriter(run, table, mark, superseded) for table, mark in marks.items()}
        self.notices = [notice for table in self._tables.values() for notice in table.notices]
        self._events = Events(run.tensorboard, state.get("events", {}))
        self.flush()

    @property
    def rows(self) -> dict[str, int]:
        return {name: table.rows for name, table in self._tables.items()}

    @property
    def flags(self) -> list[str]:
        """The columns that are rates. Another thread may ask while names are added."""
        known = dict(self.totals.info)
        return [INFO + name for name, flag in known.items() if flag] + ["success_rate"] * any(map(known.get, SUCCESS))

    def figures(self) -> dict[str, float | None]:
        """The latest summary of each figure."""
        return {
            figure.summary: self.totals.figures.get(figure.summary, 0 if figure.is_count else None)
            for figure in FIGURES
            if figure.applies(self._config)
        }

    def episode(self, episode: Episode, env_steps: int) -> None:
        totals = self.totals
        totals.episodes += 1
        for figure in FIGURES:
            if figure.is_count:
                totals.figures[figure.summary] = totals.figures.get(figure.summary, 0) + episode.figures[figure.name]
            elif figure.name in episode.figures:
                self._add(figure.summary, episode.figures[figure.name])
        self._add("return", episode.score)
        self._add("length", episode.steps)
        row = {"episode": totals.episodes, "env_steps": env_steps, "return": episode.score, "length": episode.steps}
        info = self._info_cells(episode.info)
        for column, value in info.items():
            self._add(column, value)
        self._tables["episodes"].append({**row, **episode.figures, "loss": totals.loss, **info})

    def learned(self, report: Report) -> None:
        self.totals.updates += report.updates
        self.totals.loss = report.metrics.get("loss")
        self._histograms = report.histograms
        for name, value in report.metrics.items():
            self._add(name, value)

    def evaluated(self, row: Mapping[str, Any], columns: Mapping[str, Sequence[float | None]]) -> None:
        """`columns` are as `info_columns` gives them."""
        info = self._info_cells(info_means(columns), [name for name, column in columns.items() if is_flag(column)])
        self._tables["evaluations"].append({**row, **info})
        self._add("eval_return", row["mean_return"])
        values = {"return": row["mean_return"], "length": row["mean_length"], **info}
        values |= {figure.summary: row[figure.summary] for figure in FIGURES if row[figure.summary] is not None}
        self._events.scalars(row["env_steps"], {f"eval/{name}": value for name, value in values.items()})
        self._events.scalars(row["episodes"], {f"eval_by_episode/{name}": value for name, value in values.items()})
        message = f"Evaluated step {row['env_steps']:,}: return {number(row['mean_return'])}"
        if row["check_episodes"]:
            message += f", then {number(row['check_return'])} on {row['check_episodes']} new episodes"
        log.info("%s.%s", message, " Solved." if row["solved"] else "")

    def row(self, env_steps: int, seconds: float, settings: Mapping[str, float | None], played: int) -> None:
        """Close the window with a row of metrics.

        `settings` are the scheduled values in force, and `played` is the number of steps since the last row.
        """
        totals = self.totals
        row = {
            "episodes": totals.episodes,
            "updates": totals.updates,
            **{name: total / count for name, (total, count) in totals.window.items()},
            **self._close_figures(),
            **self._flag_rates(),
            **settings,
            "steps_per_second": played / max(seconds - totals.row_seconds, 1e-6),
        }
        self._tables["metrics"].append({"env_steps": env_steps, "seconds": seconds, **row})
        shown = {name: value for name, value in row.items() if value is not None and name != "eval_return"}
        self._events.scalars(env_steps, {f"train/{name}": value for name, value in shown.items()})
        self._events.histograms(env_steps, self._histograms)
        if totals.episodes > totals.row_episodes:
            by_episode: dict[str, float] = {name: shown[name] for name in ("return", "length", "loss") if name in shown}
            by_episode["env_steps"] = env_steps
            self._events.scalars(
                totals.episodes, {f"train_by_episode/{key}": value for key, value in by_episode.items()}
            )

        totals.rows, totals.window = totals.rows + 1, {}
        totals.row_steps, totals.row_episodes, totals.row_seconds = env_steps, totals.episodes, seconds
        totals.recent_return = shown.get("return", totals.recent_return)
        if totals.recent_return is not None and totals.rows % totals.trend_stride == 0:
            totals.trend = [*totals.trend, round(totals.recent_return, 3)]
            if len(totals.trend) > _TREND_POINTS:
                totals.trend, totals.trend_stride = totals.trend[::2], totals.trend_stride * 2
        if totals.rows % self._config.log.print_every == 0:
            log.info(
                f"Step {env_steps:,}: return {number(totals.recent_return)}, loss {number(totals.loss)}, "
                f"{totals.episodes:,} episodes, {number(row['steps_per_second'])} steps/s."
            )

    def flush(self) -> None:
        for table in self._tables.values():
            table.flush()
        self._events.flush()

    def close(self) -> None:
        for table in self._tables.values():
            table.close()
        self._events.close()

    def state(self) -> Tree:
        """Also makes sure that the disk holds everything that the state counts."""
        self.sync_tables()
        return {
            "totals": msgspec.to_builtins(self.totals),
            "tables": {name: table.state() for name, table in self._tables.items()},
            "events": self._events.sync(),
            "histograms": self._histograms,
        }

    def sync_tables(self) -> None:
        for table in self._tables.values():
            table.sync()

    def _add(self, name: str, value: float) -> None:
        total, count = self.totals.window.get(name, (0.0, 0))
        self.totals.window[name] = (total + value, count + 1)

    def _info_cells(self, info: Mapping[str, float], flags: Collection[str] = ()) -> dict[str, float]:
        """By column. The first names to appear get one, and a flag that is missing is false."""
        known = self.totals.info
        for name, value in info.items():
            if name in known or len(known) < MOST_INFO_COLUMNS:
                known[name] = known.get(name, True) and (type(value) is bool or name in flags)
            elif _TOO_MANY not in self.notices:
                self.notices.append(_TOO_MANY)
                log.warning(_TOO_MANY)
        return {INFO + name: float(info.get(name, 0)) for name, flag in known.items() if flag or name in info}

    def _flag_rates(self) -> dict[str, float]:
        """Over all the episodes since the last row, also those from before a flag was first raised."""
        totals = self.totals
        columns = (INFO + name for name, flag in totals.info.items() if flag)
        episodes = totals.episodes - totals.row_episodes
        return {column: totals.window[column][0] / episodes for column in columns if column in totals.window}

    def _close_figures(self) -> dict[str, float | None]:
        """The figures' summaries for a row. As in `summarize`, an episode that lacks a figure counts as 0."""
        totals, row = self.totals, self.figures()
        episodes = totals.episodes - totals.row_episodes
        for name in (figure.summary for figure in FIGURES if not figure.is_count):
            row[name] = None
            if episodes and (name in totals.window or name in totals.figures):
                row[name] = totals.figures[name] = totals.window.get(name, (0.0, 0))[0] / episodes
        return row


def _marks(checkpoint: Tree, totals: Totals) -> dict[Table, Mark]:
    evaluator, state = checkpoint["evaluator"], checkpoint["recorder"]
    ends: dict[Table, tuple[int, int]] = {
        "metrics": (totals.rows, totals.row_steps),
        "episodes": (totals.episodes, totals.episodes),
        "evaluations": (evaluator["begun"] - bool(evaluator["pending"]), evaluator["evaluated_step"]),
    }
    return {table: Mark(*end, **state["tables"][table]) for table, end in ends.items()}
