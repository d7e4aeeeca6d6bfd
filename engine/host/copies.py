"""Stepping the copies of an environment that one process holds, a decision at a time."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, Callable, NamedTuple, Sequence

import numpy as np

from gymdeck.engine.errors import RunError
from gymdeck.engine.host.actions import ActionDecoder, copy_action
from gymdeck.engine.host.info import CUT, read_info
from gymdeck.engine.host.masks import MaskError, MaskReader
from gymdeck.engine.host.repeat import Repeat
from gymdeck.engine.host.specs import ActionSpec, ObservationSpec
from gymdeck.engine.host.user_env import UserEnv
from gymdeck.engine.host.wrappers import allow_steps


class Rules(NamedTuple):
    limit: int
    repeat: int = 1
    history: bool = False
    # As in `ActionSpec`.
    joint: bool = False
    masked: bool = False
    # Keep what a checkpoint needs to rebuild the episodes in progress.
    resumable: bool = False


class Ending(NamedTuple):
    """How an episode ended. It crosses to gymdeck as a plain tuple."""

    score: float
    steps: int
    terminated: bool
    # Whether only `Rules.limit` ended it.
    at_limit: bool
    last_reward: float
    # As `read_info` gives it, for the last step.
    info: dict[str, float]


class Copy:
    """One environment and its episode in progress, which its seed and actions can rebuild."""

    def __init__(self, env: Any) -> None:
        self.env = env
        # For steps within a repeat. It need give no observation, unless it ends the episode.
        self.step_unseen = getattr(env, "step_unseen", env.step)
        self.streams = env.streams if isinstance(env, UserEnv) else None
        self.masks = MaskReader(env.env if self.streams else env)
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

    def locate(self, error: MaskError) -> RunError:
        """The error, with the place in the episode at which it arose."""
        when = f"after step {self.steps} of an episode that has not ended" if self.steps else "after reset()"
        return RunError(f"{when} (seed {self.seed}), {error}")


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
        self._observations, self._pulse = observations, pulse
        self.actions = actions
        # A trial sets this to be shown the first copy's resets and steps: their observation and info.
        self.watcher: Callable[[Any, Any], None] | None = None

    def follow(self, rules: Rules) -> None:
        self.rules = rules
        self.actions = replace(self.actions, joint=rules.joint, masked=rules.masked)
        self._decode, self._number = ActionDecoder(self.actions), int if self.actions.discrete else np.float32
        self.repeat = Repeat(self._observations, self.actions, len(self.copies), rules.repeat, rules.history)
        for copy in self.copies:
            if copy.streams:
                allow_steps(copy.env.env, rules.limit)

    def tick(self, actions: Any, seeds: Sequence[int | None]) -> list[tuple[float, bool, int, Any]]:
        """Reset each copy that is given a seed, and let each other one act, unless its episode is over.

        Returns for each: the reward, whether bootstrapping ends, the steps taken, and any `Ending`.
        The observations and masks are then in `repeat`.
        """
        actions = np.asarray(actions, self._number)
        outcomes, pulse = [], self._pulse
        for index, (copy, seed, action, decoded) in enumerate(
            zip(self.copies, seeds, actions.tolist(), self._decode(actions))
        ):
            try:
                if seed is None and not copy.over:
                    copy.actions.append(action)
                    outcomes.append(self._decide(index, copy, action, decoded))
                else:
                    if seed is not None:
                        self._begin(index, copy, seed)
                    outcomes.append((0.0, False, 0, None))
            except MaskError as error:
                raise copy.locate(error) from None
            if pulse:
                pulse()
        self.repeat.check()
        return outcomes

    def no_actions(self) -> np.ndarray:
        return np.zeros((len(self.copies), *self.actions.shape))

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
        actions = copy.actions
        for action, decoded in zip(actions, self._decode(np.array(actions, self._number)) if actions else ()):
            if copy.over or not self.repeat.allows(index, action):
                return False
            try:
                self._decide(index, copy, action, decoded)
            except Exception:
                return False  # In an episode that went another way, an old action may be illegal.
            if self._pulse:
                self._pulse()
        return not copy.over and copy.score == state["score"]

    def _begin(self, index: int, copy: Copy, seed: int) -> None:
        if copy.streams and self.rules.resumable:
            copy.before = copy.env.carried()
        copy.seed, copy.actions, copy.score, copy.steps, copy.over = seed, [], 0.0, 0, False
        outcome = copy.env.reset(seed=seed)
        if not isinstance(outcome, (tuple, list)) or len(outcome) != 2 or not isinstance(outcome[1], dict):
            raise RunError("reset() must return (observation, info), with info a dict")
        mask = copy.masks.read(*outcome) if self.rules.masked else None
        self.repeat.begin(index, outcome[0], mask)
        if self.watcher and index == 0:
            self.watcher(*outcome)

    def _decide(self, index: int, copy: Copy, action: Any, decoded: Any) -> tuple[float, bool, int, Any]:
        limit, steps, _, _, masked, _ = self.rules
        total, cut, repeat = 0.0, False, self.repeat
        if copy.streams:
            copy.streams.enter()
        for step in range(steps):
            seen = step == steps - 1 or repeat.sees_every_step or copy.steps + 1 >= limit
            # A copy each time, because some environments scale their action in place.
            sent = decoded if type(decoded) is int else copy_action(decoded)
            outcome = copy.env.step(sent) if seen else copy.step_unseen(sent)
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
                mask = _mask_of(copy, observation, info) if masked else None
                due = repeat.see(index, step, action, observation, mask, copy.over)
                if self.watcher and index == 0:
                    self.watcher(observation, info)
                if due or copy.over:
                    break
        if copy.streams:
            copy.streams.leave()
        if not copy.over:
            return total, cut, step + 1, None
        ending = (copy.score, copy.steps, bool(terminated), not ended, reward, read_info(info) if info else {})
        return total, bool(terminated) or cut, step + 1, ending


def _mask_of(copy: Copy, observation: Any, info: Any) -> Any:
    try:
        return copy.masks.read(observation, info)
    except Exception:
        if copy.over:
            return None  # A user's action_masks() need not work once the episode has ended.
        raise


def read_reward(reward: Any) -> float:
    """A reward may come as any kind of number, or as an array of one."""
    if isinstance(reward, (int, float, np.number)):
        return float(reward)
    array = np.asarray(reward)
    if array.dtype.kind not in "biuf" or math.prod(array.shape) != 1:
        raise RunError(f"reward must be one number, not {reward!r:.60}")
    return float(array.item())
