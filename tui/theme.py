"""The dark and the light theme."""

from typing import NamedTuple

from textual.color import Color
from textual.theme import Theme


class Palette(NamedTuple):
    background: str
    surface: str
    selection: str
    line: str
    muted: str
    text: str
    accent: str
    good: str
    warning: str
    bad: str
    violet: str
    cyan: str

    @property
    def series(self) -> tuple[str, ...]:
        """Colours that tell curves apart."""
        return self.accent, self.warning, self.good, self.bad, self.violet, self.cyan

    def faded(self, colour: str, amount: float) -> str:
        """The colour, blended towards the background."""
        return Color.parse(colour).blend(Color.parse(self.background), amount).hex6


DARK = Palette(
    background="#11141c",
    surface="#191d29",
    selection="#283350",
    line="#363d52",
    muted="#8891a8",
    text="#d5dae6",
    accent="#7aa2f7",
    good="#7fd18a",
    warning="#f0b866",
    bad="#f7768e",
    violet="#bb9af7",
    cyan="#5fd0d8",
)
LIGHT = Palette(
    background="#fafaf7",
    surface="#efefea",
    selection="#d5e0f7",
    line="#c3c7d1",
    muted="#666d7e",
    text="#232836",
    accent="#2b5bd0",
    good="#1f7d3a",
    warning="#a35f00",
    bad="#c42b4b",
    violet="#7a45c9",
    cyan="#0b7a86",
)


def _theme(name: str, palette: Palette) -> Theme:
    return Theme(
        name,
        primary=palette.accent,
        accent=palette.accent,
        success=palette.good,
        warning=palette.warning,
        error=palette.bad,
        foreground=palette.text,
        background=palette.background,
        surface=palette.surface,
        panel=palette.selection,
        dark=palette is DARK,
        variables={
            "border-blurred": palette.line,
            "text-muted": palette.muted,
            "block-cursor-background": palette.selection,
            "block-cursor-foreground": palette.text,
        },
    )


def palette_of(theme: Theme) -> Palette:
    return DARK if theme.dark else LIGHT


THEMES = (_theme("dark", DARK), _theme("light", LIGHT))
