"""Dialogs: the frame that all share, a question, a line of text, and a choice from a list."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple

from rich.style import Style
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Button

from gymdeck.engine.errors import InputError
from gymdeck.tui.formatting import cell
from gymdeck.tui.keys import LIST_KEYS, bindings
from gymdeck.tui.screens.base import BaseScreen
from gymdeck.tui.theme import palette_of
from gymdeck.tui.widgets.backdrop import backdrop
from gymdeck.tui.widgets.controls import Field, Note
from gymdeck.tui.widgets.rows import Rows
from gymdeck.tui.widgets.text_widget import printable


class Dialog[Result](BaseScreen):
    """A titled box over the screen below, with its group of keys at the foot."""

    KEYS = "Dialogs"

    def __init__(self, title: str) -> None:
        super().__init__()
        self._then: Callable[[Result], object] = lambda _: None
        self._backdrop: list[Strip] = []
        self.box = Vertical(id="box")
        self.box.border_title = Text(printable(title))

    def compose(self) -> ComposeResult:
        with self.box:
            yield from super().compose()

    def render_line(self, y: int) -> Strip:
        strip = self._backdrop[y] if y < len(self._backdrop) else Strip([])
        return strip.adjust_cell_length(self.size.width, Style(bgcolor=palette_of(self.app.current_theme).background))

    async def ask(self, then: Callable[[Result], object] | None = None) -> None:
        """Open the dialog and focus it. `then` gets the answer, and is not called if the user cancels."""
        self._then = then or self._then
        self._backdrop = backdrop(self.app.screen, palette_of(self.app.current_theme))
        await self.app.push_screen(self)
        self.set_focus(next(widget for widget in self.query("*") if widget.can_focus), scroll_visible=False)

    async def answer(self, result: Result) -> None:
        """Close the dialog and call `then`. Unlike a `dismiss` callback, it runs before the next key is handled."""
        self.dismiss()
        if inspect.isawaitable(outcome := self._then(result)):
            await outcome

    def on_rows_chosen(self) -> None:
        self.app.simulate_key("enter")


class Confirm(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        *bindings("Dialogs"),
        Binding("tab,shift+tab,left,right", "app.focus_next", priority=True),
    ]

    def __init__(self, verb: str, question: str) -> None:
        super().__init__(verb)
        self._question, self._yes = question, Button(verb, compact=True)

    def contents(self) -> Iterable[Widget]:
        yield Note(lambda: [(self._question, "text")])
        yield Horizontal(Button("Cancel", compact=True), self._yes)

    async def action_accept(self) -> None:
        if self.focused is self._yes:
            await self.answer(None)
        else:
            self.dismiss()

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.set_focus(event.button)
        self.app.simulate_key("enter")


class Prompt(Dialog[Any]):
    """Asks for a line of text, and answers with `parse(text)`. `parse` raises InputError for bad text."""

    BINDINGS = bindings("Dialogs")

    def __init__(self, title: str, explanation: str, value: str, parse: Callable[[str], Any]) -> None:
        super().__init__(title)
        self._explanation, self._parse, self.problem = explanation, parse, ""
        self._field, self._error_note = Field(self._check, value), Note(lambda: [(self.problem, "bad")], "error")

    def contents(self) -> Iterable[Widget]:
        return Note(lambda: [(self._explanation, "text")]), self._field, self._error_note

    def on_mount(self) -> None:
        self._field.select_all()

    async def action_accept(self) -> None:
        value = self._check()
        if not self.problem:
            await self.answer(value)

    def _check(self) -> Any:
        value, self.problem = None, ""
        try:
            value = self._parse(self._field.value.strip())
        except InputError as error:
            self.problem = str(error)
        self._error_note.redraw()
        return value


class ListDialog[Result, Item](Dialog[Result]):
    """A dialog whose field keeps the focus, while the arrows move through a list."""

    def __init__(self, title: str, rows: Rows[Item], placeholder: str = "") -> None:
        super().__init__(title)
        self.rows, self.field = rows, Field(self.text_changed, placeholder=placeholder)
        rows.can_focus = False

    def text_changed(self) -> None:
        raise NotImplementedError

    def action_move(self, rows: int) -> None:
        self.rows.action_move(rows)

    def action_page(self, pages: int) -> None:
        self.rows.action_page(pages)

    def matches(self, *texts: str) -> bool:
        """Whether the texts contain every word that was typed."""
        return all(word in " ".join(texts).casefold() for word in self.field.value.casefold().split())


class Option(NamedTuple):
    value: str
    label: str
    detail: str = ""


class _Options(Rows[Option]):
    label_width = 0

    def draw_row(self, item: Option, width: int) -> Text:
        label = cell(item.label, min(self.label_width + 2, width))
        return label + cell(item.detail, width - len(label), self.palette.muted)


class Picker(ListDialog[str, Option]):
    BINDINGS = bindings("Dialogs", extra=LIST_KEYS)

    def __init__(self, title: str, options: list[Option], current: str = "") -> None:
        rows = _Options()
        rows.label_width = max((len(option.label) for option in options), default=0)
        super().__init__(title, rows, "Type to filter")
        self._options, self._current = options, current
        self.box.styles.height = min(len(options), 28) + 4

    def contents(self) -> Iterable[Widget]:
        return self.field, self.rows

    def on_mount(self) -> None:
        values = [option.value for option in self._options]
        self.rows.show(list(self._options), values.index(self._current) if self._current in values else 0)

    def text_changed(self) -> None:
        matching = [option for option in self._options if self.matches(option.label, option.detail)]
        matching.sort(key=lambda option: (option.label != self.field.value, not self.matches(option.label)))
        self.rows.show(list(matching))

    async def action_accept(self) -> None:
        if option := self.rows.current:
            await self.answer(option.value)
