"""The main screen's data: all runs' statuses and the selected run's files, kept current by polling."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from gymdeck.engine.errors import describe
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.status import Status
from gymdeck.tui.data.run_files import RunFiles
from gymdeck.tui.data.runs import Overview, RunScanner, is_active

_ACTIVE_POLL_SECONDS, _IDLE_POLL_SECONDS = 0.5, 1.0
# Reading holds the GIL, so a poll that a key asked for waits until that key has been drawn.
_KEY_DELAY_SECONDS = 0.03


class Changes(NamedTuple):
    runs: bool = False
    # Of the selected run.
    tables: bool = False
    log: bool = False


class RunMonitor:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.overview = Overview([])
        self.record: RunFiles | None = None
        # By run name: what was requested and has not happened yet, such as "pausing".
        self.pending: dict[str, str] = {}
        self._scanner = RunScanner(home)
        self._selected: tuple[str, float] | None = None
        self._completed: list[tuple[str, str]] = []
        self._listeners: list[Callable[[Changes], None]] = []
        self._wake = asyncio.Event()

    def subscribe(self, listener: Callable[[Changes], None]) -> None:
        self._listeners.append(listener)

    def run_of(self, status: Status) -> Run:
        return Run(self.home.path / status.name)

    def load(self) -> None:
        """Read the runs at once, so that the first screen already lists them."""
        with suppress(OSError):  # The first poll meets the same error, and reports it.
            self.overview = self._scanner.scan(set())

    def select(self, status: Status | None) -> RunFiles | None:
        """Follow this run's tables and log from now on."""
        # The name alone is not enough: a new run can take that of a deleted one.
        if (identity := (status.name, status.created) if status else None) != self._selected:
            self.record, self._selected = RunFiles(self.run_of(status)) if status else None, identity
            self.poll_soon()
        return self.record

    def start_request(self, names: Iterable[str], activity: str) -> None:
        """Show an activity, such as "pausing", in place of these runs' states."""
        self.pending.update(dict.fromkeys(names, activity))
        self._publish(Changes(runs=True))

    def end_request(self, name: str, activity: str) -> None:
        """The activity stays until the next poll, so that the run's old state never shows in between."""
        self._completed.append((name, activity))
        self.poll_soon()

    def expect_parallel(self, parallel: int) -> None:
        """Show the queue's new limit before it has been written."""
        self.overview = self.overview._replace(parallel=parallel)
        self._publish(Changes(runs=True))

    def poll_soon(self) -> None:
        self._wake.set()

    async def poll_forever(self, report: Callable[[OSError], None]) -> None:
        """An error that repeats is reported once."""
        last_error = ""
        while True:
            self._wake.clear()
            try:
                await self._poll()
            except OSError as error:
                if describe(error) != last_error:
                    last_error = describe(error)
                    report(error)
            active = any(map(is_active, self.overview.runs[:1]))  # Active runs come first.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), _ACTIVE_POLL_SECONDS if active else _IDLE_POLL_SECONDS)
                await asyncio.sleep(_KEY_DELAY_SECONDS)

    async def _poll(self) -> None:
        record, completed, self._completed = self.record, self._completed, []
        urgent = {name for name, _ in completed} | ({record.run.name} if record else set())

        def read() -> tuple[Overview, bool, bool]:
            overview = self._scanner.scan(urgent)
            return (overview, record.refresh_tables(), record.log.refresh()) if record else (overview, False, False)

        overview, tables, log = await asyncio.to_thread(read)
        for name, activity in completed:
            if self.pending.get(name) == activity:
                del self.pending[name]
        changes = Changes(bool(completed) or overview is not self.overview, tables, log)
        self.overview = overview
        if any(changes):
            self._publish(changes)

    def _publish(self, changes: Changes) -> None:
        for listener in self._listeners:
            listener(changes)
