"""The one table of keys. Bindings, the key bar, help, the command palette and the manual all come from it."""

from typing import NamedTuple

from textual.binding import Binding, BindingType

from gymdeck.engine.runs.status import Status
from gymdeck.tui.data.runs import is_active


class Key(NamedTuple):
    # Textual's names, with commas between alternatives.
    keys: str
    action: str
    # The word in the key bar; empty for keys that only the help lists.
    label: str
    help: str

    @property
    def shown(self) -> list[str]:
        """Each alternative, as the user sees it."""
        return [_SYMBOLS.get(key, key).replace("ctrl+", "^") for key in self.keys.split(",")]


_SYMBOLS = {
    "question_mark": "?",
    "slash": "/",
    "colon": ":",
    "plus": "+",
    "minus": "-",
    "left_square_bracket": "[",
    "right_square_bracket": "]",
    "full_stop": ".",
    "escape": "esc",
    "pageup": "pgup",
    "pagedown": "pgdn",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
}
_BACK = Key("escape,q", "dismiss", "back", "Go back")
_CANCEL = Key("escape", "dismiss", "cancel", "Go back")

KEYS: dict[str, tuple[Key, ...]] = {
    "Runs": (
        Key("n", "new", "new", "Start a new run or sweep"),
        Key("p", "pause", "pause", "Pause or resume; retry a failed run; train a finished one further"),
        Key("c", "checkpoint", "checkpoint", "Save a checkpoint that is never pruned"),
        Key("r", "live", "live", "Turn the live view on or off"),
        Key("e", "evaluate", "test", "Evaluate the best policy on new episodes"),
        Key("v", "video", "video", "Save a video of the best policy"),
        Key("x", "stop", "stop", "Save and stop, or leave the queue"),
        Key("m", "chart", "chart", "Open the chart; marked runs are compared"),
        Key("s", "checkpoints", "saved", "List the saved checkpoints"),
        Key("t", "tune", "tune", "Change the learning rate or exploration of a live run"),
        Key("y", "clone", "clone", "Clone the run, with changes"),
        Key("o", "export", "", "Export the best policy"),
        Key("d", "delete", "delete", "Delete the run"),
        Key("w", "walker", "", "Train the walker, and watch it learn"),
    ),
    "Queue": (
        Key("space", "mark", "mark", "Mark or unmark the run"),
        Key("a", "mark_all", "", "Mark all the runs shown, or none"),
        Key("X", "stop_marked", "", "Stop the marked runs"),
        Key("D", "delete_marked", "", "Delete the marked runs"),
        Key("K", "reorder(-1)", "", "Move a waiting run up the queue"),
        Key("J", "reorder(1)", "", "Move a waiting run down the queue"),
        Key("plus", "parallel(1)", "", "Train more runs at once"),
        Key("minus", "parallel(-1)", "", "Train fewer runs at once; from one, go back to automatic"),
    ),
    "App": (
        Key("slash", "find", "find", "Filter the runs; in the log, search it"),
        Key("tab", "app.focus_next", "", "Go to the next pane"),
        Key("z", "zoom", "zoom", "Zoom the pane in or out"),
        Key("escape", "back", "", "Leave the zoom, the search, the filter or the marks"),
        Key("T", "app.switch_theme", "", "Switch between dark and light"),
        Key("colon,ctrl+p", "palette", "", "Open the command palette"),
        Key("question_mark", "help", "help", "Show the keys"),
        Key("q,ctrl+c", "app.quit", "quit", "Quit; the runs go on"),
    ),
    "Lists and the log": (
        Key("down,j", "move(1)", "", "Down"),
        Key("up,k", "move(-1)", "", "Up"),
        Key("pagedown", "page(1)", "", "A page down"),
        Key("pageup", "page(-1)", "", "A page up"),
        Key("home,g", "edge(-1)", "", "To the top"),
        Key("end,G", "edge(1)", "", "To the end, where the log follows new lines"),
        Key("enter", "choose", "", "Open the row; in the log, go to the previous match"),
    ),
    "Live view": (
        Key("f", "freeze", "freeze", "Freeze the picture, or play on"),
        Key("left_square_bracket", "speed(0.5)", "slower", "Play slower"),
        Key("right_square_bracket", "speed(2)", "faster", "Play faster"),
        Key("full_stop", "skip", "next episode", "Skip to the next episode"),
    ),
    "Watch": (Key("q,escape,ctrl+c", "app.quit", "quit", "Quit"),),
    "Chart": (
        Key("right,l", "metric(1)", "metric", "The next metric"),
        Key("left,h", "metric(-1)", "", "The previous metric"),
        Key("a", "axis", "x axis", "Show steps, episodes or time on the x axis"),
        Key("plus", "smooth(1)", "smoother", "Smooth more"),
        Key("minus", "smooth(-1)", "rougher", "Smooth less"),
        _BACK,
    ),
    "Checkpoints": (
        Key("r,enter", "use('play')", "watch", "Play it in the live view"),
        Key("e", "use('evaluate')", "test", "Evaluate it, choosing the episodes and the seed"),
        Key("v", "use('video')", "video", "Save a video of it"),
        Key("o", "use('export')", "export", "Export it"),
        Key("n", "use('branch')", "new run from it", "Start a new run from its weights"),
        _BACK,
    ),
    "Presets": (
        Key("enter", "accept", "start", "Start the preset"),
        Key("tab", "edit", "change settings", "Change its settings first"),
        _CANCEL,
    ),
    "Settings": (
        Key("ctrl+s", "start", "start", "Start the run, or queue the sweep"),
        Key("enter", "accept", "choose", "Choose among the setting's values, or go to the next setting"),
        Key("ctrl+f", "find", "find", "Find a setting"),
        Key("ctrl+r", "reset", "reset", "Restore the preset's value"),
        Key("ctrl+t", "save", "save preset", "Save these settings under a name"),
        Key("ctrl+y", "copy", "", "Copy the command line"),
        _CANCEL,
    ),
    "Search": (
        Key("enter", "screen.keep_search", "keep", "Keep the filter or search, and go back to the pane"),
        Key("escape", "screen.back", "clear", "Clear it"),
    ),
    "Dialogs": (Key("enter", "accept", "accept", "Accept"), _CANCEL),
    "Help": (Key("escape,q,question_mark", "dismiss", "back", "Go back"),),
}
MAIN_GROUPS = ("Runs", "Queue", "App")
# The arrow and page keys, for a list that moves while a text field has the focus.
LIST_KEYS = tuple(key._replace(keys=key.keys.split(",")[0]) for key in KEYS["Lists and the log"][:4])
# The key bar's word for p, in the states in which it does not pause.
_RESUME_LABELS = {"paused": "resume", "stopped": "resume", "failed": "retry", "finished": "train more"}


def keys_of(*groups: str) -> list[Key]:
    return [key for group in groups for key in KEYS[group]]


def keys_for_run(status: Status | None) -> list[Key]:
    """The main screen's keys that can act while this run is selected."""
    keys = keys_of(*MAIN_GROUPS)
    if status is None:
        return [key for key in keys if key.action in ("new", "help", "app.quit")]
    unusable = ("delete",) if is_active(status) else ("checkpoint", "stop", "tune")
    label = _RESUME_LABELS.get(status.state, "pause")
    return [key._replace(label=label) if key.action == "pause" else key for key in keys if key.action not in unusable]


def bindings(*groups: str, extra: tuple[Key, ...] = ()) -> list[BindingType]:
    """Priority bindings finish their action before the next key is routed, so fast typing lands in the right field."""
    return [Binding(key.keys, key.action, key.help, priority=True) for key in (*keys_of(*groups), *extra)]
