"""The list of runs, kept current without reading every folder at every scan."""

import os
import time
from contextlib import suppress
from typing import NamedTuple

from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.queue import read_queue, revive
from gymdeck.engine.runs.status import Status

# Live runs and the head of the queue are checked at every scan. The others take turns, this many at a time.
_CHECKS_PER_SCAN = 60
_QUEUE_HEAD = 8
_SECONDS_BETWEEN_LISTINGS = 10.0


class Overview(NamedTuple):
    # Live runs, then the queue in its order, then the rest from newest to oldest.
    runs: list[Status]
    parallel: int = 0


def is_active(status: Status) -> bool:
    return status.live or status.state == "queued"


class RunScanner:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._known: dict[str, Status] = {}
        self._stamps: dict[str, tuple[int, int] | None] = {}
        self._names: list[str] = []
        self._listed: tuple[tuple[int, int] | None, float] = (None, 0.0)
        self._turn = 0
        self._waiting: list[str] = []
        self._overview = Overview([])

    def scan(self, urgent: set[str]) -> Overview:
        """Returns the same object as last time if nothing changed. The `urgent` runs are always checked."""
        revive(self._home, self._overview.runs)
        queue = read_queue(self._home)
        waiting = [entry.name for entry in queue.waiting]
        due = urgent | self._added_or_removed() | set(waiting).symmetric_difference(self._waiting)
        due.update(waiting[:_QUEUE_HEAD], self._names[self._turn : self._turn + _CHECKS_PER_SCAN])
        due.update(status.name for status in self._overview.runs if status.live)
        self._turn = self._turn + _CHECKS_PER_SCAN if self._turn + _CHECKS_PER_SCAN < len(self._names) else 0
        changed = [name for name in due if self._check(name)]
        if changed or waiting != self._waiting or queue.parallel != self._overview.parallel:
            places = {name: place for place, name in enumerate(waiting)}
            runs = sorted(self._known.values(), key=lambda status: _rank(status, places))
            self._waiting, self._overview = waiting, Overview(runs, queue.parallel)
        return self._overview

    def _added_or_removed(self) -> set[str]:
        stamp, now = _stamp(str(self._home.path)), time.monotonic()
        # Some disks have coarse modification times, so the folder is listed now and then even if it seems unchanged.
        if stamp == self._listed[0] and now - self._listed[1] < _SECONDS_BETWEEN_LISTINGS:
            return set()
        before, self._names, self._listed = set(self._names), self._home.names(), (stamp, now)
        return before.symmetric_difference(self._names)

    def _check(self, name: str) -> bool:
        before, stamp = self._known.get(name), _stamp(f"{self._home.path}/{name}/status.json")
        # A live run is always read, because its status file does not change when the worker dies.
        if before and stamp and not before.live and stamp == self._stamps[name]:
            return False
        self._stamps[name] = stamp
        try:
            self._known[name] = Run(self._home.path / name).status()
        except InputError, OSError:
            self._known.pop(name, None)
            del self._stamps[name]
        return self._known.get(name) != before


def _stamp(path: str) -> tuple[int, int] | None:
    with suppress(OSError):
        found = os.stat(path)  # noqa: PTH116 (making a Path costs more than the call)
        return found.st_ino, found.st_mtime_ns
    return None


def _rank(status: Status, places: dict[str, int]) -> tuple[int, float, str]:
    if status.live:
        return 0, status.created, status.name
    if status.state == "queued":
        return 1, places.get(status.name, len(places)), status.name
    return 2, -status.created, status.name
