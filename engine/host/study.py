"""Watching the first copy in a trial: what a step costs, what it sees, and what it leaves behind."""

from __future__ import annotations

import statistics
import sys
import time
from typing import Any, Sequence

import numpy as np

from gymdeck.engine.errors import describe
from gymdeck.engine.host import sources
from gymdeck.engine.host.attributes import Attributes, changes
from gymdeck.engine.host.copies import Copies
from gymdeck.engine.host.frozen import FrozenFiles
from gymdeck.engine.host.goals import GoalRewards, goal_leaves
from gymdeck.engine.host.masks import KEYS, MaskError
from gymdeck.engine.host.observations import ABSENT, follow
from gymdeck.engine.host.randomness import global_state
from gymdeck.engine.host.specs import ObservationSpec
from gymdeck.engine.host.user_env import module_roots

_GOAL_STEPS = 64


class Study:
    """Stands in for `Copies.tick`. Attributes are compared after each reset with seed 0."""

    def __init__(
        self, copies: Copies, observations: ObservationSpec, goal_rewards: GoalRewards, files: FrozenFiles | None
    ) -> None:
        self._copies, self._leaves, self._files = copies, observations.leaves, files
        self._env = copies.copies[0].env
        self._seen: list[tuple[Any, Any]] = []
        copies.watcher = lambda *step: self._seen.append(step)
        self._has_mask_in_info = False
        self._goal_rewards, self._goal_leaves = goal_rewards, goal_leaves(observations)
        # Encoded observations, each with the reward for the step that led to it.
        self._paid: list[tuple[np.ndarray, float]] = []
        self._seconds: list[tuple[float, float]] = []
        self._ranges: dict[str, tuple[float, float]] = {}
        self._snapshots: list[dict[str, Any]] = []
        self._draws, self._slowest = False, 0.0
        self._modules = Attributes(module_roots(list(files.modules) if files else ()))
        self._modules_as_made = self._modules.snapshot()

    def tick(self, actions: Any, seeds: Sequence[int | None]) -> Any:
        self._seen.clear()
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
        for observation, info in self._seen:
            self._widen_ranges(observation)
            self._has_mask_in_info |= any(key in info for key in KEYS)
        if steps == 1 and self._goal_rewards.offered and len(self._paid) < _GOAL_STEPS:
            self._paid.append((self._copies.repeat.views[0, -1].copy(), outcomes[0][0]))
        return outcomes

    def find_masks(self, apply: bool) -> str:
        """After a reset: where the environment keeps its action masks, if it has any. `apply` turns them on."""
        copies, (observation, info) = self._copies, self._seen[-1]
        reader = copies.copies[0].masks
        if copies.actions.counts and reader.find(observation, info) and apply:
            copies.follow(copies.rules._replace(masked=True))
            try:
                copies.repeat.begin(0, observation, reader.read(observation, info))
            except MaskError as error:
                raise copies.copies[0].locate(error) from None
        return reader.source or ""

    def findings(self) -> dict[str, Any]:
        seconds, busy = (statistics.median(column) for column in zip(*self._seconds))
        findings = {"step_seconds": seconds, "busy_seconds": min(seconds, busy), "ranges": self._ranges}
        findings.update(
            mask_in_info=self._has_mask_in_info, goals=self._goal_rewards.offered, goal_problem=self._goal_problem()
        )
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

    def _goal_problem(self) -> str:
        """Why hindsight replay would train on wrong rewards, if it would."""
        if not self._paid:
            return ""
        views, paid = map(np.array, zip(*self._paid))
        achieved, desired = (views[:, columns] for _, columns in self._goal_leaves)
        try:
            computed, if_reached = self._goal_rewards(achieved, desired), self._goal_rewards(achieved, achieved)
        except Exception as error:
            return f"with an empty info, compute_reward() raised {describe(error)[:200]}"
        if np.array_equal(computed, if_reached):
            return "compute_reward() gives the same whether or not its desired_goal is its achieved_goal"
        # A step may add terms of its own, such as a cost of effort. A large gap means rewards in other units.
        agrees = np.median(np.abs(paid - computed)) <= 0.5 * np.abs(if_reached - computed).max()
        return "" if agrees else "compute_reward() gives rewards far from those that step() pays"

    def _widen_ranges(self, observation: Any) -> None:
        for leaf in self._leaves:
            if not (leaf.characters or leaf.words or (value := follow(observation, leaf)) is ABSENT):
                values = np.asarray(value, float)
                low, high = self._ranges.get(leaf.name, (np.inf, -np.inf))
                self._ranges[leaf.name] = (min(low, float(values.min())), max(high, float(values.max())))
