"""Stepping the copies of an environment that one process holds, a decision at a time."""

from __future__ import annotations

import math
from typing import Any, Callable, NamedTuple, Sequence

import numpy as np

from gymdeck.engine.errors import RunError
from gymdeck.engine.host.adapter import Motor, Senses
from gymdeck.engine.host.specs import ActionSpec, ObservationSpec
from gymdeck.engine.host.user_env import UserEnv
from gymdeck.engine.host.wrappers import allow_steps

# Gymnasium's Box2D tasks pay exactly this for a fall or a crash.
FALL_PENALTY = -100
# An environment sets this in `info` to end bootstrapping but not the episode, as on a lost life.
CUT = "cuts_return"


class Rules(NamedTuple):
    limit: int
    repeat: int = 1
    history: bool = False
    falls: str = "none"
    # Leave the reward for a fall out of the reward to train on.
    replaces_falls: bool = False
    # Keep what a checkpoint needs to rebuild the episodes in progress.
    resumable: bool = False


class Copy:
    """One environment and its episode in progress, which its seed and actions can rebuild."""

    def __init__(self, env: Any) -> None:
        self.env = env
        # For steps within a repeat. It need give no observation, unless it ends the episode.
        self.step_unseen = getattr(env, "step_unseen", env.step)
        self.streams = env.streams if isinstance(env, UserEnv) else None
        self.seed: int | None = None
        self.actions: list[Any] = []
        self.score = 0.0
        self.steps = 0
        self.over = True
        # The environment's attributes as they were before the episode's reset.
        self.before: dict[str, Any] = {}

    def carried(self) -> dict[str, Any]:
        if not self.streams:
            return {}
        return self.env.carried() if self.over else self.before


class Copies:
    """`pulse` is called between decisions, to show that work goes on."""

    def __init__(
        self,
        envs: Sequence[Any],
        observations: ObservationSpec,
        actions: ActionSpec,
        pulse: Callable[[], None] | None = None,
    ) -> None:
        self.copies = [Copy(env) for env in envs]
        self._observations, self._motor, self._pulse = observations, Motor(actions), pulse

    def follow(self, rules: Rules) -> None:
        # A plain tuple unpacks faster.
        self._rules: tuple[Any, ...] = tuple(rules)
        self._resumable = rules.resumable
        self.senses = Senses(self._observations, len(self.copies), 1, rules.repeat if rules.history else 1)
        for copy in self.copies:
            if copy.streams:
                allow_steps(copy.env.env, rules.limit)

    def tick(self, actions: Any, seeds: Sequence[int | None]) -> list[tuple[float, bool, int, Any]]:
        """Reset each copy that is given a seed, and let each other one act, unless its episode is over.

        Returns for each: the reward to train on, whether bootstrapping ends, the steps taken, and if the episode
        ended, (score, steps, fell, cut short by the limit). The observations are then in `senses`.
        """
        actions = np.asarray(actions, int if self._motor.spec.discrete else np.float32)
        outcomes, pulse = [], self._pulse
        for index, (copy, seed, action, moved) in enumerate(
            zip(self.copies, seeds, actions.tolist(), self._motor(actions))
        ):
            if seed is None and not copy.over:
                copy.actions.append(action)
                outcomes.append(self._decide(index, copy, moved))
            else:
                if seed is not None:
                    self._begin(index, copy, seed)
                outcomes.append((0.0, False, 0, None))
            if pulse:
                pulse()
        self.senses.check()
        return outcomes

    def no_actions(self) -> np.ndarray:
        spec = self._motor.spec
        return np.zeros(len(self.copies) if spec.discrete else (len(self.copies), spec.size))

    def state(self) -> list[dict[str, Any]]:
        return [
            {
                "seed": copy.seed,
                "actions": copy.actions,
                "score": copy.score,
                "over": copy.over,
                "carried": copy.carried(),
            }
            for copy in self.copies
        ]

    def restore(self, states: Sequence[dict[str, Any]]) -> list[bool]:
        """Replay the episodes in progress. Returns for each copy whether it stands where it stood."""
        return [self._restore(index, copy, state) for index, (copy, state) in enumerate(zip(self.copies, states))]

    def recall(self, carried: dict[str, Any]) -> None:
        for copy in self.copies:
            self._recall(copy, carried)

    def abandon(self, which: Sequence[bool]) -> None:
        """End the episodes of these copies."""
        for copy, chosen in zip(self.copies, which):
            copy.over = copy.over or chosen

    def _recall(self, copy: Copy, carried: dict[str, Any]) -> None:
        copy.over = True
        if copy.streams:
            if carried and copy.seed is None:
                # Some environments connect or load in their first reset, and note that in a flag.
                copy.env.reset(seed=0)
                copy.seed = 0
            copy.env.recall(carried)

    def _restore(self, index: int, copy: Copy, state: dict[str, Any]) -> bool:
        self._recall(copy, state["carried"])
        copy.seed, copy.actions, copy.score = state["seed"], state["actions"], state["score"]
        if state["over"]:
            return True
        self._begin(index, copy, state["seed"])
        copy.actions = list(state["actions"])
        kind = int if self._motor.spec.discrete else np.float32
        for action in self._motor(np.array(copy.actions, kind)) if copy.actions else ():
            if copy.over:
                return False
            try:
                self._decide(index, copy, action)
            except Exception:
                return False  # In an episode that went another way, an old action may be illegal.
            if self._pulse:
                self._pulse()
        return not copy.over and copy.score == state["score"]

    def _begin(self, index: int, copy: Copy, seed: int) -> None:
        if copy.streams and self._resumable:
            copy.before = copy.env.carried()
        copy.seed, copy.actions, copy.score, copy.steps, copy.over = seed, [], 0.0, 0, False
        outcome = copy.env.reset(seed=seed)
        if not isinstance(outcome, (tuple, list)) or len(outcome) != 2 or not isinstance(outcome[1], dict):
            raise RunError("reset() must return (observation, info), with info a dict")
        self.senses.begin(index, outcome[0])

    def _decide(self, index: int, copy: Copy, action: Any) -> tuple[float, bool, int, Any]:
        limit, repeats, history, falls, replaces_falls, _ = self._rules
        total, cut = 0.0, False
        if history:
            self.senses.advance(index)
        if copy.streams:
            copy.streams.enter()
        for repeat in range(repeats):
            seen = history or repeat == repeats - 1 or copy.steps + 1 >= limit
            # A copy each time, because some environments scale their action in place.
            outcome = (copy.env.step if seen else copy.step_unseen)(action if type(action) is int else action.copy())
            try:
                observation, reward, terminated, truncated, info = outcome
                cut = cut or CUT in info
                ended = bool(terminated or truncated)
            except (TypeError, ValueError):
                raise RunError(
                    "step() must return (observation, reward, terminated, truncated, info), "
                    "with terminated and truncated booleans and info a dict"
                ) from None
            if type(reward) is not float:
                reward = read_reward(reward)
            if not -1e38 < reward < 1e38:
                raise RunError(f"reward is {reward}")
            total += reward
            copy.score += reward
            copy.steps += 1
            copy.over = ended or copy.steps >= limit
            if seen or copy.over:
                self.senses.see(index, repeat if history else 0, observation)
            if copy.over:
                break
        if copy.streams:
            copy.streams.leave()
        if not copy.over:
            return total, cut, repeat + 1, None
        fell = bool(terminated) and (falls == "termination" or (falls == "penalty" and reward == FALL_PENALTY))
        if fell and replaces_falls:
            total -= reward
        return total, bool(terminated) or cut, repeat + 1, (copy.score, copy.steps, fell, not ended)


def read_reward(reward: Any) -> float:
    """A reward may come as any kind of number, or as an array of one."""
    if isinstance(reward, (int, float, np.number)):
        return float(reward)
    array = np.asarray(reward)
    if array.dtype.kind not in "biuf" or math.prod(array.shape) != 1:
        raise RunError(f"reward must be one number, not {reward!r:.60}")
    return float(array.item())
