"""Choosing what to train: the presets, by family."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

from rich.text import Text
from textual.widget import Widget

from gymdeck.engine.config.presets import Preset, list_presets
from gymdeck.tui.formatting import cell, elide, short_number
from gymdeck.tui.jobs import in_thread
from gymdeck.tui.keys import LIST_KEYS, bindings
from gymdeck.tui.screens.dialogs import ListDialog
from gymdeck.tui.widgets.controls import Note
from gymdeck.tui.widgets.rows import Rows

# Families that are not named here come between Atari and the studies.
_ORDER = {"walkers": -4, "classic control": -3, "grid worlds": -2, "atari": -1, "yours": 2}
_ANY = Preset(
    "any environment…", "yours", "Any Gymnasium environment or your own, with a fitting agent.", "", "", None, ""
)


class Choice(NamedTuple):
    # None for no preset.
    source: str | None
    edit: bool


class _Presets(Rows[Preset]):
    def draw_header(self, width: int) -> list[Text]:
        return [self._columns(("preset", "agent", "target", "time", ""), width, self.palette.muted)]

    def draw_row(self, item: Preset, width: int) -> Text:
        target = "" if item.target is None else short_number(item.target)
        return self._columns((item.name, item.agent, target, item.typical_time, item.description), width, "")

    def _columns(self, texts: tuple[str, ...], width: int, style: str) -> Text:
        name, agent, target, time, description = texts
        cells = [
            cell(elide(name, 24), 24, style),
            cell(agent, 10, self.palette.muted),
            cell(target, 6, style, right=True),
        ]
        cells += [cell(time, 8, style, right=True), cell(f" {description}", width - 53, self.palette.muted)]
        return Text(" ").join(cells)


class PresetBrowser(ListDialog[Choice, Preset]):
    KEYS = "Presets"
    BINDINGS = bindings("Presets", extra=LIST_KEYS)
    DEFAULT_CLASSES = "large"

    def __init__(self) -> None:
        super().__init__("New run", _Presets(), "Type to filter")
        self._presets: list[Preset] | None = None
        self._details = Note(self._describe, "below")

    def contents(self) -> Iterable[Widget]:
        return self.field, self.rows, self._details

    def on_mount(self) -> None:
        self.in_background(self._load)

    def text_changed(self) -> None:
        matching = [each for each in self._presets or () if self.matches(*map(str, each))]
        families = itertools.groupby(matching, lambda preset: preset.family)
        items = [item for family, presets in families for item in (family, *presets)]
        named = [at for at, item in enumerate(items) if isinstance(item, Preset) and item.name == self.field.value]
        self.rows.show(items, named[0] if named else 0)

    def on_rows_moved(self) -> None:
        self._details.redraw()

    async def action_accept(self) -> None:
        await self._choose(edit=False)

    async def action_edit(self) -> None:
        await self._choose(edit=True)

    async def _choose(self, edit: bool) -> None:
        await self._load()  # The key may come before the presets have loaded.
        if preset := self.rows.current:
            await self.answer(Choice(None, True) if preset is _ANY else Choice(preset.name, edit))

    async def _load(self) -> None:
        if self._presets is None:
            found = await in_thread(list_presets, self.base_app.home.presets)
            if self._presets is None:
                self._presets = [*sorted(found, key=_rank), _ANY]
                self.text_changed()

    def _describe(self) -> list[tuple[str, str]]:
        if (preset := self.rows.current) is None:
            return [("No preset fits." if self._presets else "", "muted")]
        facts = [
            f"{preset.agent} on {preset.env}" if preset.env else "",
            "" if preset.target is None else f"target return {short_number(preset.target)}",
            f"about {preset.typical_time}" if preset.typical_time else "",
        ]
        command = "" if preset is _ANY else f"$ gymdeck train {preset.name}"
        return [(preset.description, "text"), (" · ".join(filter(None, facts)), "muted"), (command, "cyan")]


def _rank(preset: Preset) -> tuple[int, str, bool, str]:
    family = _ORDER.get(preset.family.casefold(), "/" in preset.name)
    return family, preset.family, not preset.name.startswith("walker"), preset.name
