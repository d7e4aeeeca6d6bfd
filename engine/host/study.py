"""Watching the first copy in a trial: what a step costs, what it sees, and what it leaves behind."""

from __future__ import annotations

import statistics
import sys
import time
from typing import Any, Sequence

import numpy as np

from gymdeck.engine.host import sources
from gymdeck.engine.host.adapter import ABSENT, follow
from gymdeck.engine.host.attributes import Attributes, changes
from gymdeck.engine.host.copies import Copies
from gymdeck.engine.host.frozen import FrozenFiles
from gymdeck.engine.host.randomness import global_state
from gymdeck.engine.host.specs import ObservationSpec
from gymdeck.engine.host.user_env import module_roots


class Study:
    """Stands in for `Copies.tick`. Attributes are compared after each reset with seed 0."""

    def __init__(self, copies: Copies, observations: ObservationSpec, files: FrozenFiles | None) -> None:
        self._copies, self._leaves, self._files = copies, observations.leaves, files
        self._env = copies.copies[0].env
        self._seconds: list[tuple[float, float]] = []
        self._ranges: dict[str, tuple[float, float]] = {}
        self._snapshots: list[dict[str, Any]] = []
        self._draws, self._slowest = False, 0.0
        self._modules = Attributes(module_roots(list(files.modules) if files else ()))
        self._modules_as_made = self._modules.snapshot()

    def tick(self, actions: Any, seeds: Sequence[int | None]) -> Any:
        senses, seen = self._copies.senses, []
        see = type(senses).see

        def note(index: int, slot: int, observation: Any) -> None:
            see(senses, index, slot, observation)
            seen.append(observation)

        senses.see = note  # type: ignore[method-assign]
        if self._files and seeds[0] is not None:
            self._env.streams.begin(seeds[0])
        before = self._files and not self._draws and global_state()
        began, used = time.perf_counter(), time.process_time()
        outcomes = self._copies.tick(actions, seeds)
        seconds, busy = time.perf_counter() - began, time.process_time() - used
        self._slowest = max(self._slowest, seconds)
        if steps := outcomes[0][2]:
            self._seconds.append((seconds / steps, busy / steps))
        self._draws = self._draws or bool(before and before != global_state())
        if self._files and seeds[0] == 0:
            self._snapshots[1:] = [self._env.attributes.snapshot()]
        for observation in seen:
            self._widen_ranges(observation)
        return outcomes

    def findings(self) -> dict[str, Any]:
        seconds, busy = (statistics.median(column) for column in zip(*self._seconds))
        findings = {"step_seconds": seconds, "busy_seconds": min(seconds, busy), "ranges": self._ranges}
        if not (files := self._files):
            return findings
        return {
            **findings,
            "slowest_seconds": self._slowest,
            "draws": self._draws,
            "carried": changes(self._snapshots[0], self._snapshots[-1]),
            "shared": changes(self._modules_as_made, self._modules.snapshot()),
            "sources": sources.survey(files.modules, sys.path),
        }

    def _widen_ranges(self, observation: Any) -> None:
        for leaf in self._leaves:
            if not (leaf.characters or leaf.words or (value := follow(observation, leaf)) is ABSENT):
                values = np.asarray(value, float)
                low, high = self._ranges.get(leaf.name, (np.inf, -np.inf))
                self._ranges[leaf.name] = (min(low, float(values.min())), max(high, float(values.max())))
