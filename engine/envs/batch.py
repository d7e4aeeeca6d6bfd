"""Several environments stepped together, one decision at a time."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.adapter import Motor, Senses
from gymdeck.engine.envs.layout import Layout
from gymdeck.engine.envs.make import Env, make_env
from gymdeck.engine.envs.wrappers import OwnRandomness
from gymdeck.engine.errors import RunError, describe

# Gymnasium's Box2D tasks pay exactly this for a fall or a crash.
FALL_PENALTY = -100
# An environment sets this in `info` to end bootstrapping but not the episode, as on a lost life.
CUT = "cuts_return"


class Episode(NamedTuple):
    score: float
    steps: int
    fell: bool


class Tick(NamedTuple):
    """What one decision led to, in each environment. Where `ages` is 0, a reset took its place."""

    rewards: list[float]
    terminal: list[bool]
    fell: list[bool]
    ages: list[int]


class Slot:
    """One environment and its episode in progress, which its seed and actions can rebuild."""

    def __init__(self, env: Env) -> None:
        self.env = env
        # For steps within a repeat. It need give no observation, unless it ends the episode.
        self.step_unseen = getattr(env, "step_unseen", env.step)
        self.seed: int | None = None
        self.actions: list[Any] = []
        self.score = 0.0
        self.steps = 0
        self.over = True
        self._as_made = _plain_attributes(env)
        self.carried: dict[str, Any] = {}

    def changed_attributes(self) -> dict[str, Any]:
        """The numbers that a user's environment may carry into its next episode, such as a curriculum's level."""
        if not isinstance(self.env, OwnRandomness):
            return {}
        now = _plain_attributes(self.env)
        return {name: value for name, value in now.items() if value != self._as_made.get(name)}


class EnvBatch:
    """After an episode's end, an environment spends the next tick on its reset, so last observations are seen.

    `next_seed` gives each new episode's seed, or None to leave the environment idle.
    """

    def __init__(
        self,
        config: Config,
        layout: Layout,
        next_seed: Callable[[], int | None],
        *,
        count: int,
        repeat: int,
        code: Path | None = None,
    ) -> None:
        self._settings, self._limit, self._repeat = config.env, layout.max_episode_steps, repeat
        self._next_seed = next_seed
        self._motor = Motor(layout.actions)
        self._remembers = config.env.history or config.env.frame_stack > 1
        self.senses = Senses(layout.observations, count, config.env.frame_stack, repeat if config.env.history else 1)
        self.slots = [Slot(make_env(config, code)) for _ in range(count)]
        self.env_steps = 0
        # Episodes that ended, with their seeds, until the caller takes them.
        self.ended: list[tuple[int | None, Episode]] = []

    def step(self, actions: np.ndarray) -> Tick:
        tick = Tick([], [], [], [])
        try:
            for index, (slot, action, moved) in enumerate(
                zip(self.slots, actions.tolist(), self._motor(actions), strict=True)
            ):
                if slot.over:
                    reward, terminal, fell = 0.0, False, False
                    self._begin(index, self._next_seed())
                else:
                    slot.actions.append(action)
                    reward, terminal, fell = self._decide(index, slot, moved)
                    if slot.over:
                        self.ended.append((slot.seed, Episode(slot.score, slot.steps, fell)))
                tick.rewards.append(reward)
                tick.terminal.append(terminal)
                tick.fell.append(fell)
                tick.ages.append(len(slot.actions))
            self.senses.check()
        except (Exception, SystemExit) as error:
            cause = describe(error) if isinstance(error, RunError) else f"it raised {describe(error)}"
            raise RunError(f"The environment failed at step {self.env_steps:,}: {cause}.") from error
        return tick

    def close(self) -> None:
        for slot in self.slots:
            slot.env.close()

    def state(self) -> Tree:
        slots = {
            str(index): {
                "seed": slot.seed,
                "actions": np.array(slot.actions),
                "score": slot.score,
                "over": slot.over,
                "carried": slot.changed_attributes() if slot.over else slot.carried,
            }
            for index, slot in enumerate(self.slots)
        }
        return {"env_steps": self.env_steps, "views": self.senses.views.copy(), "slots": slots}

    def restore(self, state: Tree) -> int:
        """Replay the episodes in progress. Returns how many came out differently, and so start anew."""
        lost = 0
        for index, slot in enumerate(self.slots):
            saved = state["slots"][str(index)]
            vars(slot.env.unwrapped).update(saved["carried"])
            if not saved["over"] and not self._replay(index, saved, state["views"][index]):
                slot.over = True
                lost += 1
        self.senses.views[:] = state["views"]
        self.env_steps = state["env_steps"]
        return lost

    def _replay(self, index: int, saved: Tree, view: np.ndarray) -> bool:
        slot, actions = self.slots[index], saved["actions"]
        self._begin(index, saved["seed"])
        slot.actions = actions.tolist()
        if len(actions):
            for action in self._motor(actions if self._motor.layout.discrete else actions.astype(np.float32)):
                if slot.over:
                    return False
                try:
                    self._decide(index, slot, action)
                except Exception:
                    return False  # In an episode that went another way, an old action may be illegal.
        return not slot.over and slot.score == saved["score"] and np.array_equal(self.senses.views[index], view)

    def _begin(self, index: int, seed: int | None) -> None:
        slot = self.slots[index]
        slot.seed, slot.actions, slot.score, slot.steps, slot.over = seed, [], 0.0, 0, seed is None
        if seed is not None:
            slot.carried = slot.changed_attributes()
            observation, _ = slot.env.reset(seed=seed)
            self.senses.begin(index, observation)

    def _decide(self, index: int, slot: Slot, action: Any) -> tuple[float, bool, bool]:
        """Apply one decision. Returns the reward to train on, whether bootstrapping ends, and whether it fell."""
        settings, total, cut = self._settings, 0.0, False
        if self._remembers:
            self.senses.advance(index)
        for repeat in range(self._repeat):
            self.env_steps += 1
            seen = settings.history or repeat == self._repeat - 1 or slot.steps + 1 >= self._limit
            # A copy each time, because some environments scale their action in place.
            outcome: Any = (slot.env.step if seen else slot.step_unseen)(
                action if type(action) is int else action.copy()
            )
            observation, reward, terminated, truncated, info = outcome
            if type(reward) is not float:
                reward = read_reward(reward)
            if not -1e38 < reward < 1e38:
                raise RunError(f"reward is {reward}")
            total += reward
            slot.score += reward
            slot.steps += 1
            cut = cut or CUT in info
            slot.over = bool(terminated or truncated or slot.steps >= self._limit)
            if seen or slot.over:
                self.senses.see(index, repeat if settings.history else 0, observation)
            if slot.over:
                break
        fell = bool(terminated) and (
            settings.falls == "termination" or (settings.falls == "penalty" and reward == FALL_PENALTY)
        )
        if fell and settings.falls == "penalty" and settings.fall_reward is not None:
            total -= reward
        return total, bool(terminated) or cut, fell


def _plain_attributes(env: Env) -> dict[str, Any]:
    attributes = vars(env.unwrapped).items()
    return {name: value for name, value in attributes if isinstance(value, int | float | np.integer | np.floating)}


def read_reward(reward: Any) -> float:
    """A reward may come as any kind of number, or as an array of one."""
    if isinstance(reward, int | float | np.number):
        return float(reward)
    array = np.asarray(reward)
    if array.dtype.kind not in "biuf" or math.prod(array.shape) != 1:
        raise RunError(f"reward must be one number, not {reward!r:.60}")
    return float(array.item())
