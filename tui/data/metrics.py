"""The metrics that can be drawn, and what they can be drawn against."""

from typing import NamedTuple

from gymdeck.engine.runs.contents import Table
from gymdeck.engine.runs.headers import INFO
from gymdeck.tui.data.run_files import RunFiles
from gymdeck.tui.data.series import Points


class Metric(NamedTuple):
    title: str
    table: Table
    column: str
    # The name of its colour in the palette.
    colour: str

    @property
    def is_return(self) -> bool:
        return self.column in ("return", "mean_return")

    def points(self, record: RunFiles, axis: str = "env_steps") -> Points:
        points, race = record.tables[self.table].points(axis, self.column), record.race
        return [(race.spread(x)[0], y) for x, y in points] if race and axis == "env_steps" else points

    def diverged(self, record: RunFiles) -> bool:
        return record.tables[self.table].diverged(self.column)


METRICS = (
    Metric("return", "metrics", "return", "accent"),
    Metric("evaluation", "evaluations", "mean_return", "good"),
    Metric("loss", "metrics", "loss", "warning"),
    Metric("steps/s", "metrics", "steps_per_second", "cyan"),
    Metric("success rate", "metrics", "success_rate", "good"),
    Metric("falls", "metrics", "falls", "bad"),
    Metric("length", "metrics", "length", "violet"),
    Metric("epsilon", "metrics", "epsilon", "bad"),
    Metric("actor loss", "metrics", "actor_loss", "warning"),
    Metric("temperature", "metrics", "temperature", "violet"),
    Metric("learning rate", "metrics", "learning_rate", "cyan"),
)
_INFO_TABLES: tuple[tuple[Table, str, str], ...] = (("metrics", "", "cyan"), ("evaluations", " (evaluation)", "good"))
AXES = {"env_steps": "steps", "episodes": "episodes", "seconds": "time"}


def available(records: list[RunFiles]) -> list[Metric]:
    """The four that every run shows, the others if they hold anything but zeros, and the numbers in `info`.

    Those of `info` follow the success rate and the falls, unless they never change.
    """

    def values(metric: Metric) -> set[float]:
        return {y for record in records for _, y in metric.points(record)}

    outcomes, others = ([each for each in group if any(values(each))] for group in (METRICS[4:6], METRICS[6:]))
    info = {
        Metric(column.removeprefix(INFO) + suffix, table, column, colour): None
        for table, suffix, colour in _INFO_TABLES
        for record in records
        for column in record.tables[table].columns
        if column.startswith(INFO)
    }
    varied = [each for each in info if len(values(each)) > 1]
    return [*METRICS[:4], *outcomes, *varied, *others, *(each for each in info if each not in varied)]
