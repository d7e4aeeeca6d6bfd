"""Writing a run's tables, TensorBoard events and log lines, so that a resume leaves one unbroken curve."""

import logging
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import Episode
from gymdeck.engine.learning.learner import Report
from gymdeck.engine.runs.folder import Run, Table
from gymdeck.engine.runs.tables import COLUMNS
from gymdeck.engine.training.events import Events, event_file_name
from gymdeck.engine.training.superseded import Superseded
from gymdeck.engine.training.table_writer import Mark, TableWriter
from gymdeck.engine.words import number

log = logging.getLogger("gymdeck")
_TREND_POINTS = 32


class Totals(msgspec.Struct):
    episodes: int = 0
    updates: int = 0
    falls: int = 0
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
        self._histograms: dict[str, np.ndarray] = state.get("histograms", {})
        marks = _marks(checkpoint, self.totals) if checkpoint else dict.fromkeys(COLUMNS, Mark())
        self._tables = {table: TableWriter(run, table, mark, superseded) for table, mark in marks.items()}
        self.notices = [notice for table in self._tables.values() for notice in table.notices]
        # Version 0.1.0 had one file of events, and kept its size with the tables'.
        sizes = state.get("events", {event_file_name(0): state.get("sizes", {}).get("events", 0)})
        self._events = Events(run.tensorboard, sizes)
        self.flush()

    @property
    def rows(self) -> dict[str, int]:
        return {name: table.rows for name, table in self._tables.items()}

    def episode(self, episode: Episode, env_steps: int) -> None:
        totals = self.totals
        totals.episodes += 1
        totals.falls += episode.fell
        self._add("return", episode.score)
        self._add("length", episode.steps)
        row = (
            f"{totals.episodes},{env_steps},{episode.score:.9g},{episode.steps},{episode.fell:d},{_cell(totals.loss)}\n"
        )
        self._tables["episodes"].append(row.encode())

    def learned(self, report: Report) -> None:
        self.totals.updates += report.updates
        self.totals.loss = report.losses.get("loss")
        self._histograms = report.histograms
        for name, value in report.losses.items():
            self._add(name, value)

    def evaluated(self, row: Mapping[str, Any]) -> None:
        self._append("evaluations", row)
        self._add("eval_return", row["mean_return"])
        values = {"return": row["mean_return"], "length": row["mean_length"]}
        self._events.scalars(row["env_steps"], {f"eval/{name}": value for name, value in values.items()})
        self._events.scalars(row["episodes"], {f"eval_by_episode/{name}": value for name, value in values.items()})
        message = f"Evaluated step {row['env_steps']:,}: return {number(row['mean_return'])}"
        if row["check_episodes"]:
            message += f", then {number(row['check_return'])} on {row['check_episodes']} new episodes"
        log.info("%s.%s", message, " Solved." if row["solved"] else "")

    def row(self, env_steps: int, seconds: float, settings: Mapping[str, float | None]) -> None:
        """Close the window with a row of metrics. `settings` are the scheduled values in force."""
        totals = self.totals
        row = {
            "episodes": totals.episodes,
            "updates": totals.updates,
            "falls": None if self._config.env.falls == "none" else totals.falls,
            **{name: total / count for name, (total, count) in totals.window.items()},
            **settings,
            "steps_per_second": (env_steps - totals.row_steps) / max(seconds - totals.row_seconds, 1e-6),
        }
        self._append("metrics", {"env_steps": env_steps, "seconds": seconds, **row})
        shown = {name: value for name, value in row.items() if value is not None and name != "eval_return"}
        self._events.scalars(env_steps, {f"train/{name}": value for name, value in shown.items()})
        self._events.histograms(env_steps, self._histograms)
        if totals.episodes > totals.row_episodes:
            by_episode = {name: shown[name] for name in ("return", "length", "loss") if name in shown}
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

    def state(self) -> Tree:
        """Also makes sure that the disk holds everything that the state counts."""
        self.sync_tables()
        return {
            "totals": msgspec.to_builtins(self.totals),
            "sizes": {name: table.size for name, table in self._tables.items()},
            "checksums": {name: table.checksum for name, table in self._tables.items()},
            "events": self._events.sync(),
            "histograms": self._histograms,
        }

    def sync_tables(self) -> None:
        for table in self._tables.values():
            table.sync()

    def _add(self, name: str, value: float) -> None:
        total, count = self.totals.window.get(name, (0.0, 0))
        self.totals.window[name] = (total + value, count + 1)

    def _append(self, table: Table, row: Mapping[str, Any]) -> None:
        self._tables[table].append(",".join(_cell(row.get(name)) for name in COLUMNS[table]).encode() + b"\n")


def _marks(checkpoint: Tree, totals: Totals) -> dict[Table, Mark]:
    evaluator, state = checkpoint["judge"], checkpoint["recorder"]
    ends: dict[Table, tuple[int, int]] = {
        "metrics": (totals.rows, totals.row_steps),
        "episodes": (totals.episodes, totals.episodes),
        "evaluations": (evaluator["begun"] - bool(evaluator["case"]), evaluator["judged_step"]),
    }
    checksums = state.get("checksums", {})
    return {table: Mark(*end, state["sizes"][table], checksums.get(table)) for table, end in ends.items()}


def _cell(value: float | None) -> str:
    return "" if value is None else str(value) if isinstance(value, int) else f"{value:.9g}"
