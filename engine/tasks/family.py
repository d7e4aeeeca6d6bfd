"""The hooks through which general code treats a family of tasks. A family overrides those that it needs."""

from __future__ import annotations

import shlex
import sys
from typing import TYPE_CHECKING, Any, Callable, ClassVar, NamedTuple

from gymdeck.engine.host.simulators import Simulator

if TYPE_CHECKING:
    import numpy as np

    from gymdeck.engine.config.settings import Config
    from gymdeck.engine.tasks.board import Board


class Requirement(NamedTuple):
    """One of the optional dependencies in pyproject.toml."""

    extra: str
    package: str
    module: str


class RenderCheck(NamedTuple):
    """A task that `gymdeck doctor` draws. Of checks with one title, it makes the first whose family is installed."""

    env_id: str
    title: str = "rendering"
    # What to install, if drawing needs more than gymdeck brings.
    fix: str = ""


class Family(Simulator):
    """`Simulator` has the hooks that make episodes repeatable."""

    # A regular expression for its tasks' ids.
    ids = ""
    requirement: Requirement | None = None
    # The module that a user's Python must import to register these ids, unless Gymnasium has them.
    registered_by = ""
    # Whether it runs only in gymdeck's own Python.
    built_in_only = False
    # Names the files in presets/defaults that lie under its tasks' presets. Empty for none.
    defaults = ""
    # Whether a trained policy may be called with a whole stack of frames.
    takes_stacks = False
    # For the live view, by the name of the environment's class.
    action_names: ClassVar[dict[str, tuple[str, ...]]] = {}
    render_check: RenderCheck | None = None

    def make(self, config: Config, render: bool) -> Any:
        """The Gymnasium environment, without a time limit. With `render`, its render() gives RGB frames."""
        from gymdeck.engine.tasks.built_in.registered import make_registered

        return make_registered(config, render)

    def more_ids(self) -> list[str]:
        """The ids that the app offers beside Gymnasium's own."""
        return []

    # The live view calls the rest with the unwrapped environment of a built-in task.

    def draw(self, env: Any, columns: int, rows: int, dark: bool) -> np.ndarray | None:
        """RGB pixels, [2 * rows, 2 * columns, 3], to show in place of what render() gives."""
        return None

    def board(self, env: Any) -> Board | None:
        """A grid world's cells, on which the view writes the policy's choices."""
        return None

    def stuck_detector(self, env: Any) -> Callable[[], bool]:
        """A function to call at each step of one episode. Once it is true, the view of a live run skips the rest."""
        return lambda: False


def install_command(what: str) -> str:
    """Unlike `uv tool install`, this keeps the extras that are there, and suits any way that gymdeck was installed."""
    return f"in gymdeck's source folder, run: uv pip install --python {shlex.quote(sys.executable)} {what}"


def install_extra(extra: str) -> str:
    return install_command(f'".[{extra}]"')
