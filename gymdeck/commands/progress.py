"""The progress bar of a run in the foreground, on stderr."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from gymdeck.commands.output import note
from gymdeck.engine.runs.status import Status
from gymdeck.engine.words import duration, number

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress_bar() -> Iterator[Callable[[Status], None]]:
    """A function that shows a status: as a bar on a terminal, and otherwise as a line now and then."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    text = TextColumn("{task.description}", markup=False)
    columns = (BarColumn(bar_width=16), text)
    bar = Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        disable=not sys.stderr.isatty(),
    )
    task = bar.add_task("", total=1)
    said: set[str] = set()
    last_line = 0.0

    def show(status: Status) -> None:
        nonlocal last_line
        for notice in [*status.notices, *_race_lines(status)]:
            if notice not in said:
                said.add(notice)
                note(notice)
        if not (bar.disable or bar.live.is_started):
            bar.start()
        # A run without a budget has no share to show.
        share = f"{status.progress:.0%} " if status.progress else ""
        bar.update(task, completed=status.progress, description=share + _describe(status), refresh=True)
        if bar.disable and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            note(f"{status.name}: {share}{_describe(status)}")

    try:
        yield show
    finally:
        with suppress(OSError):  # After a hang-up there is no terminal to tidy.
            bar.live.stop()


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
    heats = [
        f"Heat {heat + 1}: "
        + ", ".join(f"{each.name} {number(each.scores[heat])}" for each in race.entrants if len(each.scores) > heat)
        for heat in range(race.heats)
    ]
    start = [f"Racing {', '.join(each.name for each in race.entrants)}."] * (len(race.entrants) > 1)
    return [*start, *heats, *filter(None, [race.reason])]
