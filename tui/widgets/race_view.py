"""A race of recipes, as the metrics pane draws it until one is chosen."""

from rich.text import Text

from gymdeck.engine.analysis.chart import Line, Plot
from gymdeck.engine.runs.race import Race
from gymdeck.tui.formatting import cell, short_number
from gymdeck.tui.theme import Palette


def draw_race(race: Race, width: int, height: int, palette: Palette) -> list[Text]:
    """A row for each entrant and, where there is room, their scores by heat."""
    colours = [
        palette.muted if entrant.out else colour
        for entrant, colour in zip(race.entrants, (palette.cyan, palette.warning, palette.violet), strict=False)
    ]
    title = Text.assemble((f"Race of recipes, heat {race.heats + 1} ", "bold"))
    title.append("─" * (width - len(title)), palette.line)
    longest = max(len(entrant.name) for entrant in race.entrants)
    rows = [title]
    for entrant, colour in zip(race.entrants, colours, strict=True):
        score = cell(short_number(entrant.scores[-1] if entrant.scores else None), 8, "bold", right=True)
        state = f"  {entrant.steps:,} steps{', out' * entrant.out}"
        name = cell(f"{'✗' if entrant.out else '●'} {entrant.name}", longest + 2, colour)
        rows.append(cell(Text.assemble(name, score, (state, palette.muted)), width))
    if (room := height - len(rows)) < 3 or not race.heats:
        return rows[:height]
    lines = [
        Line(list(enumerate(entrant.scores, 1)), colour) for entrant, colour in zip(race.entrants, colours, strict=True)
    ]
    plot = Plot(lines, width - 7, room, None, palette.muted)
    labels = {0: short_number(plot.y_range[1]), room - 1: short_number(plot.y_range[0])}
    return rows + [line + cell(labels.get(y, ""), 7, palette.muted, right=True) for y, line in enumerate(plot.rows())]
