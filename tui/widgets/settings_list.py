"""The rows of the settings form, made from the config's types."""

from typing import NamedTuple

from rich.text import Text

from gymdeck.engine.config.schema import SECTIONS, SETTINGS
from gymdeck.tui.draft import EXTRAS, LIVE_VIEW, NAME, SEEDS, Draft
from gymdeck.tui.formatting import cell
from gymdeck.tui.widgets.rows import Rows

KEY_WIDTH, VALUE_WIDTH = 37, 24
_BASICS = (
    NAME,
    "env.id",
    "agent.name",
    "run.steps",
    "run.episodes",
    "run.minutes",
    "eval.episodes",
    "run.seed",
    "eval.seed",
    SEEDS,
    LIVE_VIEW,
)
_FIRST_SECTIONS = ("agent", "explore")


class Entry(NamedTuple):
    key: str

    @property
    def help(self) -> str:
        return EXTRAS.get(self.key) or SETTINGS[self.key].help

    @property
    def choices(self) -> tuple[str, ...]:
        if self.key == LIVE_VIEW or (self.key in SETTINGS and SETTINGS[self.key].type is bool):
            return "false", "true"
        return SETTINGS[self.key].choices if self.key in SETTINGS else ()


class SettingsList(Rows[Entry]):
    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self._draft = draft
        # Each setting's default, as text. Only settings that the agent uses have one.
        self.defaults: dict[str, str] = {}

    def text_of(self, key: str) -> str:
        return self._draft.texts.get(key, self.defaults.get(key, ""))

    def fill(self, key: str) -> None:
        """List the basics and then each section, with the cursor on `key`."""
        items: list[Entry | str] = ["basics", *map(Entry, _BASICS)]
        shown = (self.defaults.keys() | self._draft.texts.keys()) - set(_BASICS)
        for section in sorted(SECTIONS.keys() - {"about"}, key=[*_FIRST_SECTIONS, *SECTIONS].index):
            if entries := [Entry(each) for each in SETTINGS if each in shown and each.startswith(f"{section}.")]:
                items += [section, *entries]
        self.show(items, items.index(Entry(key)) if Entry(key) in items else self.cursor)

    def draw_row(self, item: Entry, width: int) -> Text:
        palette, key = self.palette, item.key
        changed, wrong = key in self._draft.texts, bool(self._draft.problem_with(key))
        colour = palette.bad if wrong else palette.warning if changed else ""
        return Text.assemble(
            ("✗ " if wrong else "* " if changed else "  ", colour),
            cell(key, KEY_WIDTH - 4),
            ("▾" if item.choices or key in ("env.id", "agent.name") else " ", palette.muted),
            " ",
            cell(self.text_of(key), value_width(width), colour or palette.accent),
            cell(f" {item.help}", width - KEY_WIDTH - value_width(width), palette.muted),
        )


def value_width(width: int) -> int:
    """A narrow list leaves out the help, which the form also shows below."""
    return VALUE_WIDTH if width > 100 else width - KEY_WIDTH
