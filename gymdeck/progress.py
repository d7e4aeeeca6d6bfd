"""Showing how work goes: as a bar on a terminal or in a notebook, and anywhere else as a line now and then."""

import html
import sys
import time
from collections import Counter
from contextlib import suppress
from typing import Any, Self

from gymdeck.engine.runs.status import Status
from gymdeck.engine.words import duration, number

_SECONDS_BETWEEN_LINES, _SECONDS_BETWEEN_DRAWINGS = 10, 0.1


class Progress:
    """A context. Outside a notebook it writes to stderr, and with `quiet` nowhere."""

    def __init__(self, quiet: bool = False) -> None:
        shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
        self._quiet, self._in_notebook = quiet, hasattr(shell, "kernel")
        self._bar: Any = None
        self._latest: tuple[float, str] | None = None
        self._drawn, self._told = 0.0, time.monotonic()
        self._said: set[str] = set()
        self._states: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._in_notebook and self._latest:
            self._draw_in_notebook(*self._latest)
        elif self._bar:
            with suppress(OSError):  # After a hang-up there is no terminal to tidy.
                self._bar.live.stop()

    def say(self, line: str) -> None:
        """Once, however often it is given."""
        if not (self._quiet or line in self._said):
            self._said.add(line)
            print(line, file=sys.stdout if self._in_notebook else sys.stderr)

    def show(self, share: float, words: str) -> None:
        now = time.monotonic()
        if self._quiet:
            return
        # Work without a budget has no share to show.
        self._latest = share, f"{share:.0%} {words}" if share else words
        if not (self._in_notebook or sys.stderr.isatty()):
            if now - self._told > _SECONDS_BETWEEN_LINES:
                self._told = now
                print(self._latest[1], file=sys.stderr)
        elif now - self._drawn > _SECONDS_BETWEEN_DRAWINGS:
            self._drawn = now
            (self._draw_in_notebook if self._in_notebook else self._draw_on_terminal)(*self._latest)

    def show_run(self, status: Status) -> None:
        if not (self._latest or self._in_notebook or sys.stderr.isatty()):
            self.say(f"{status.name}: {status.state}")
        for line in (*status.notices, *_race_lines(status)):
            self.say(line)
        self.show(status.progress, _describe(status))

    def show_runs(self, statuses: list[Status]) -> None:
        """With a line for each that ends."""
        for status in statuses:
            if self._states.get(status.name, status.state) != status.state and not (
                status.live or status.state == "queued"
            ):
                self.say(
                    f"{status.name}: {status.state}, {status.error or f'best return {number(status.best_return)}'}"
                )
            self._states[status.name] = status.state
        counts = Counter(status.state for status in statuses)
        done = sum(status.progress for status in statuses) / max(1, len(statuses))
        self.show(done, ", ".join(f"{count} {state}" for state, count in counts.items()))

    def _draw_on_terminal(self, share: float, words: str) -> None:
        if not self._bar:
            from rich import console, progress

            columns = (progress.BarColumn(bar_width=16), progress.TextColumn("{task.description}", markup=False))
            self._bar = progress.Progress(
                *columns, console=console.Console(stderr=True), transient=True, auto_refresh=False
            )
            self._bar.add_task("", total=1)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=share, description=words, refresh=True)

    def _draw_in_notebook(self, share: float, words: str) -> None:
        """Rich's own bar would need ipywidgets there."""
        content = {"text/plain": words, "text/html": f'<progress value="{share:.3f}"></progress> {html.escape(words)}'}
        if self._bar:
            self._bar.update(content, raw=True)
        else:
            self._bar = sys.modules["IPython"].display.display(content, raw=True, display_id=True)


def _describe(status: Status) -> str:
    if status.state != "running":
        return status.state
    if status.race and not status.race.chosen:
        return f"racing {', '.join(each.name for each in status.race.racing)}, heat {status.race.heats + 1}"
    progress = f"{status.env_steps:,} steps, return {number(status.recent_return)}, best {number(status.best_return)}"
    if status.seconds_left is None:
        return progress if status.progress else f"{progress}; it ends when solved or no longer improving"
    bound = "" if status.target is None else "at most "
    return f"{bound}{duration(status.seconds_left)} left, {progress}"


def _race_lines(status: Status) -> list[str]:
    if not (race := status.race):
        return []
    start = [f"Racing {', '.join(each.name for each in race.entrants)}."] * (len(race.entrants) > 1)
    return [*start, *map(race.describe_heat, range(1, race.heats + 1)), *filter(None, [race.reason])]
