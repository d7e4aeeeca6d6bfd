"""One metric of one or more runs, with axes; and for several runs, their comparison."""

from rich.style import Style
from rich.text import Text
from textual.events import Click

from gymdeck.engine.analysis.chart import Axes, Band, Line, draw_chart
from gymdeck.engine.view.messages import Compared
from gymdeck.engine.words import duration
from gymdeck.tui.data.metrics import AXES, METRICS, Metric
from gymdeck.tui.data.run_files import RunFiles
from gymdeck.tui.data.series import smoothed
from gymdeck.tui.formatting import cell, elide, short_number
from gymdeck.tui.widgets.text_widget import TextWidget


class ChartView(TextWidget, can_focus=True):
    def __init__(self, records: list[RunFiles], target: float | None) -> None:
        super().__init__(classes="panel")
        self.records, self._target = records, target
        self.metrics, self.metric = list(METRICS[:4]), METRICS[0]
        self.axis, self.smoothing = "env_steps", 0.6
        self.compared: Compared | None = None
        # Shown in place of the comparison's table, while there is none.
        self.placeholder = ""

    def on_click(self, event: Click) -> None:
        if (index := event.style.meta.get("metric")) is not None:
            self.metric = self.metrics[min(index, len(self.metrics) - 1)]
            self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        palette, metric = self.palette, self.metric
        below = self._table(width, height // 3) if self.compared else self._legend(width)
        curves = self._bands() or self._lines(metric)
        room = height - len(below) - 2
        if any(curve.points for curve in curves):
            target = self._target if metric.is_return else None
            format_x = duration if self.axis == "seconds" else short_number
            axes = Axes(format_x, short_number, label_width=7, label_colour=palette.muted, line_colour=palette.line)
            body = draw_chart(curves, width - 1, room, axes, target)
        else:
            body = [Text()] * room
            body[room // 2 : room // 2 + 1] = [
                Text.assemble((f"No {metric.title} so far.".center(width), palette.muted))
            ]
        return [self._tabs(width), Text(), *body, *below]

    def _tabs(self, width: int) -> Text:
        shown = list(self.metrics)
        while len(shown) > 1 and sum(len(each.title) + 2 for each in shown) >= width:
            shown.pop(0 if self.metric in shown[len(shown) // 2 :] else -1)
        line = Text(" ")
        for metric in shown:
            style = f"bold reverse {self.palette.accent}" if metric == self.metric else self.palette.muted
            line.append(f" {metric.title} ", Style.parse(style) + Style(meta={"metric": self.metrics.index(metric)}))
        return line

    def _colour(self, index: int) -> str:
        return self.palette.series[index % len(self.palette.series)]

    def _lines(self, metric: Metric) -> list[Line]:
        if len(self.records) == 1:
            points, colour = metric.points(self.records[0], self.axis), getattr(self.palette, metric.colour)
            return [Line(points, self.palette.faded(colour, 0.6)), Line(smoothed(points, self.smoothing), colour)]
        groups = self.compared.groups if self.compared else [[record.run.name] for record in self.records]
        places = {name: index for index, names in enumerate(groups) for name in names}
        return [
            Line(smoothed(metric.points(record, self.axis), self.smoothing), self._colour(places[record.run.name]))
            for record in self.records
            if record.run.name in places
        ]

    def _bands(self) -> list[Line]:
        curves = []
        for band in self.compared.bands if self.compared else ():
            if (band.table, band.column, band.axis) == (self.metric.table, self.metric.column, self.axis):
                mean, low, high = (
                    smoothed(list(zip(band.x, line, strict=True)), self.smoothing)
                    for line in (band.mean, band.low, band.high)
                )
                colour = self._colour(band.group)
                shaded = None if low == high else Band(low, high, self.palette.faded(colour, 0.8))
                curves.append(Line(mean, colour, shaded))
        return curves

    def _legend(self, width: int) -> list[Text]:
        palette, line = self.palette, Text(" ")
        if len(self.records) > 1:
            for index, record in enumerate(self.records):
                line += Text.assemble(("━━ ", self._colour(index)), f"{record.run.name}  ")
            return [cell(line, width), cell(f" {self.placeholder}", width, palette.muted)]
        if values := [y for _, y in self.metric.points(self.records[0], self.axis)]:
            for word, value in {"last": values[-1], "lowest": min(values), "highest": max(values)}.items():
                line += Text.assemble((f"{word} ", palette.muted), (f"{short_number(value)}   ", "bold"))
        if self._target is not None and self.metric.is_return:
            line += Text.assemble(("╌╌ target ", palette.muted), (short_number(self._target), "bold"))
        if self.metric.diverged(self.records[0]):
            line.append("   now NaN", f"bold {palette.bad}")
        return [line]

    def _table(self, width: int, height: int) -> list[Text]:
        assert self.compared
        palette, table = self.palette, self.compared.table
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        columns = list(range(1, len(widths)))
        # In a narrow pane, columns are dropped: the interquartile mean, then the time, then the steps.
        for column in (3, 6, 5):
            if column in columns and sum(widths[each] + 2 for each in columns) + min(widths[0], 30) + 5 > width:
                columns.remove(column)
        first = min(widths[0], width - 5 - sum(widths[each] + 2 for each in columns))
        lines = []
        for index, row in enumerate(table[: max(2, height)], -1):
            style = palette.muted if index < 0 else ""
            cells = [
                cell(elide(row[0], first), first, style),
                *(cell(row[at], widths[at], style, right=True) for at in columns),
            ]
            lines.append(Text.assemble(("    " if index < 0 else " ━━ ", self._colour(index)), Text("  ").join(cells)))
        hidden = len(table) - len(lines)
        notes = [f"{hidden} more rows: see `gymdeck compare`."] * bool(hidden) + self.compared.notes
        return lines + [cell(f"    {note}", width, palette.muted) for note in notes[: max(1, height - len(lines))]]

    def describe(self) -> str:
        return f"x: {AXES[self.axis]} · smoothing {self.smoothing:g}"
