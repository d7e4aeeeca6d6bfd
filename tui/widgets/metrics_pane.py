"""The selected run at a glance: how far it is, its curves, and where its time goes."""

from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType
from textual.events import Click

from gymdeck.engine.analysis.chart import Line, Plot
from gymdeck.engine.runs.status import ENDINGS, Status
from gymdeck.engine.words import duration
from gymdeck.tui.data.metrics import Metric, available
from gymdeck.tui.data.run_files import RunFiles
from gymdeck.tui.formatting import cell, elide, short_number, sparkline
from gymdeck.tui.widgets.race_view import draw_race
from gymdeck.tui.widgets.text_widget import TextWidget

_TILE_WIDTH, _TILE_HEIGHT, _GAP = 30, 5, 3
_SHORT_NAMES = {"environment": "env", "learning": "learn", "evaluation": "eval", "checkpoints": "save"}


class MetricsPane(TextWidget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [("enter", "screen.chart")]

    def __init__(self) -> None:
        super().__init__()
        self._status: Status | None = None
        self._record: RunFiles | None = None
        # The progress or result of evaluations, videos and exports: by run (name and creation time), then by activity.
        self._notes: dict[tuple[str, float], dict[str, str]] = {}
        self._curves: tuple[object, list[Text]] = (None, [])

    def show(self, status: Status | None, record: RunFiles | None) -> None:
        if (status, record) != (self._status, self._record):
            self._status, self._record = status, record
            self.redraw()
        task = f"{status.agent} · {status.env} · seed {status.seed}" if status else ""
        self.set_titles(f"Metrics · {status.name}" if status else "Metrics", task)

    def set_note(self, status: Status, activity: str, text: str) -> None:
        """Replace a run's note about this activity. Empty text removes it."""
        self._notes.setdefault((status.name, status.created), {})[activity] = text
        self.redraw()

    def tables_changed(self) -> None:
        self._curves = (None, [])
        self.redraw()

    def on_click(self, event: Click) -> None:
        if event.chain == 2:
            self.app.simulate_key("enter")

    def draw(self, width: int, height: int) -> list[Text]:
        if self._status is None or self._record is None:
            return []
        if self._status.baseline:
            return self._summary(self._status, width)[1:]
        top, bottom = self._summary(self._status, width), self._time_split(self._status, width)
        if height > 14:
            top, bottom = [*top, Text()], [Text(), *bottom]
        room = height - len(top) - len(bottom)
        if room < 4:
            room, bottom = height - len(top), []
        if (race := self._status.race) and not race.chosen:
            return [*top, *draw_race(race, width, height - len(top), self.palette)]
        conditions = self._record, width, room, self.palette
        if self._curves[0] != conditions:
            self._curves = conditions, self._draw_curves(self._record, width, room, self._status.target)
        curves = self._curves[1]
        return [*top, *curves, *[Text()] * (room - len(curves)), *bottom]

    def _summary(self, status: Status, width: int) -> list[Text]:
        palette = self.palette
        if status.state == "failed":
            cause = self.wrap(f"✗ {' '.join((status.error or '').split())}", width, palette.bad)[:4]
            return [*cause, Text.assemble(("p", f"bold {palette.accent}"), " tries again")]
        facts = [
            (f"{status.env_steps:,}", "steps"),
            (f"{status.episodes:,}", "episodes"),
            (duration(status.seconds), "active"),
            (f"{status.updates:,}", "updates"),
            (f"{status.checkpoints:,}", "checkpoints"),
        ]
        line = Text()
        for value, word in facts:
            if len(line) + len(value + word) + 1 <= width:
                line += Text.assemble((value, "bold"), (f" {word}  ", palette.muted))
        results = self._notes.get((status.name, status.created), {}).values()
        notes = list(filter(None, results)) or status.notices or _advice(status)
        race = status.race
        choice = self.wrap(race.reason, width, palette.muted)[:2] if race and race.reason and race.entrants[1:] else []
        return [line, *choice, *(part for note in notes for part in self.wrap(note, width, palette.good)[:2])]

    def _time_split(self, status: Status, width: int) -> list[Text]:
        palette, total = self.palette, sum(status.time_split.values())
        if total <= 0:
            return []
        colours = palette.cyan, palette.violet, palette.good, palette.warning
        parts = [(*part, colour) for part, colour in zip(status.time_split.items(), colours, strict=False)]
        words, strip = Text(), Text()
        for name, seconds, colour in parts:
            word = f"{name if width >= 70 else _SHORT_NAMES.get(name, name)} {seconds / total:.0%}"
            if seconds / total >= 0.005 and len(words) + len(word) < width - 5:
                words.append(f" {word} ", colour)
        room, passed = width - len(words) - 5, 0.0
        for _, seconds, colour in parts if room >= 8 else ():
            passed += seconds
            strip.append("━" * (round(room * passed / total) - len(strip)), colour)
        return [Text.assemble(("time ", palette.muted), strip, words)]

    def _draw_curves(self, record: RunFiles, width: int, height: int, target: float | None) -> list[Text]:
        metrics = available([record])
        across, down = min(3, (width + _GAP) // (_TILE_WIDTH + _GAP)), min(3, (height + 1) // _TILE_HEIGHT)
        if across * down < 4:
            return [self._spark_row(record, metric, width) for metric in metrics[: max(0, min(height, 6))]]
        if len(metrics) < 6:
            across = min(across, 2) if down > 1 else across
        down = min(down, -(-min(6, len(metrics)) // across))
        lines: list[Text] = []
        for row in range(down):
            size = (width + _GAP) // across - _GAP, (height + down - row) // down - 1
            tiles = [self._tile(record, metric, *size, target) for metric in metrics[row * across :][:across]]
            lines += [*(Text(" " * _GAP).join(parts) for parts in zip(*tiles, strict=True)), Text()]
        return lines[:-1]

    def _latest(self, record: RunFiles, metric: Metric) -> Text:
        if metric.diverged(record):
            return Text.assemble(("NaN", f"bold {self.palette.bad}"))
        points = metric.points(record)
        return Text.assemble((short_number(points[-1][1] if points else None), "bold"))

    def _spark_row(self, record: RunFiles, metric: Metric, width: int) -> Text:
        spark = sparkline([y for _, y in metric.points(record)], width - 21)
        value = cell(self._latest(record, metric), 7, right=True)
        title = cell(metric.title, 13, self.palette.muted)
        return Text.assemble(title, value, " ", (spark, getattr(self.palette, metric.colour)))

    def _tile(self, record: RunFiles, metric: Metric, width: int, height: int, target: float | None) -> list[Text]:
        palette, points = self.palette, metric.points(record)
        colour, target = getattr(palette, metric.colour), target if metric.is_return and points else None
        plot = Plot([Line(points, colour)], width - 7, height - 1, target, palette.muted)
        title = Text.assemble(
            (f"{elide(metric.title, width - 10)} ", f"bold {colour}"), self._latest(record, metric), " "
        )
        title.append("─" * (width - len(title)), palette.line)
        labels = {0: short_number(plot.y_range[1]), height - 2: short_number(plot.y_range[0])} if points else {}
        if target is not None:
            labels[plot.row_of(target)] = short_number(target)
        rows = (line + cell(labels.get(y, ""), 7, palette.muted, right=True) for y, line in enumerate(plot.rows()))
        return [title, *rows]


def _advice(status: Status) -> list[str]:
    if status.baseline:
        return [f"A baseline, with a mean return of {short_number(status.best_return)}. Press r to watch it."]
    if status.state == "finished":
        ending = "solved" if status.solved else ENDINGS.get(status.ending, "finished")
        return [f"{ending.capitalize()}. Press e to test it, v to save a video."]
    return []
