"""The field that `/` opens, to filter the runs or search the log."""

from gymdeck.tui.keys import bindings
from gymdeck.tui.widgets.controls import Field
from gymdeck.tui.widgets.log_pane import LogPane
from gymdeck.tui.widgets.run_list import RunList


class SearchField(Field):
    BINDINGS = bindings("Search")

    def __init__(self) -> None:
        super().__init__(self._search)
        self._pane: RunList | LogPane | None = None
        self.display = False

    def open(self, pane: RunList | LogPane) -> None:
        self._pane, self.display = pane, True
        self.placeholder, self.value = pane.SEARCH_HINT, pane.search_text
        self.screen.set_focus(self)
        self.select_all()

    def close(self) -> None:
        """The pane keeps its search, and gets the focus back unless another pane has taken it."""
        if self.screen.focused is self:
            self.screen.set_focus(self._pane)
        self._pane, self.display = None, False

    def _search(self) -> None:
        if self._pane:
            self._pane.search(self.value)
