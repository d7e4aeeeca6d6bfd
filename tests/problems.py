"""Environments with several choices, illegal moves, hidden cues or goals. An episode has 5 steps and pays up to 5."""

import time

import gymnasium
import numpy as np
from gymnasium import spaces

PICK, DIALS, PUSH = spaces.Discrete(4, start=-3), spaces.MultiDiscrete([2, 4], start=[0, 5]), spaces.Box(10, 14, (1,))
ACTIONS = {
    "one": PICK,
    "continuous": PUSH,
    "several": spaces.Dict({"dials": DIALS, "pick": PICK}),
    "mixed": spaces.Dict({"arm": spaces.Tuple([PUSH, DIALS]), "pick": PICK}),
}


class Cued(gymnasium.Env):
    """Shows a cue of 0 or 1, and pays for the parts of an action that answer it. An option answers by its parity.

    `masks` names where the masks are. They allow one even and one odd option at random, and any other raises.
    If the cue is `hidden`, only the first step shows it, and only the last two ask for it. The others ask for 0.
    Nothing is legal after `stuck_at` steps. If `terse`, it reports success but not failure.
    """

    def __init__(self, actions="one", masks=None, hidden=False, picture=False, stuck_at=None, terse=False):
        self.actions, self.masks, self.hidden, self.picture, self.stuck_at = actions, masks, hidden, picture, stuck_at
        self.terse = terse
        self.action_space, self.counts = ACTIONS[actions], {"one": [4], "continuous": []}.get(actions, [2, 4, 4])
        seen = {"cue": spaces.Box(0, 255, (16, 18, 1), np.uint8) if picture else spaces.Discrete(3)}
        if masks == "observation":
            seen["action_mask"] = spaces.MultiBinary(sum(self.counts))
        self.observation_space = spaces.Dict({**seen, "step": spaces.Discrete(6)})
        if masks == "method":
            self.action_masks = self.mask

    def mask(self):
        return np.concatenate([np.zeros(0, bool), *self.legal]) & (self.steps != self.stuck_at)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.total, self.played = 0, 0.0, []
        return self.observe()

    def step(self, action):
        if not self.action_space.contains(action):
            raise ValueError(f"{action} is outside the action space")
        options, push = self.parts(action)
        if self.masks and not all(legal[option] for legal, option in zip(self.legal, options, strict=True)):
            raise ValueError(f"{action} is illegal")
        wanted = 0 if self.hidden and self.steps < 3 else self.cue
        marks = [option % 2 == wanted for option in options] + [1 - abs(each - 11 - 2 * wanted) / 2 for each in push]
        self.steps, self.total = self.steps + 1, self.total + np.mean(marks)
        self.played.append([*map(int, options), *map(float, push)])
        observation, info = self.observe()
        if self.steps == 5 and (self.total > 4.5 or not self.terse):
            info["is_success"] = self.total > 4.5
        return observation, float(np.mean(marks)), self.steps == 5, False, info

    def parts(self, action):
        """The option of each choice, counted from 0, and any continuous value."""
        if self.actions in ("one", "continuous"):
            return ([action + 3], []) if self.counts else ([], action)
        push, dials = action["arm"] if self.actions == "mixed" else ([], action["dials"])
        return [*(dials - DIALS.start), action["pick"] + 3], push

    def observe(self):
        if not (self.hidden and self.steps):
            self.cue = int(self.np_random.integers(2))
        self.legal = [np.zeros(count, bool) for count in self.counts]
        for legal in self.legal:
            legal[2 * self.np_random.integers(len(legal) // 2, size=2) + (0, 1)] = True
        cue = 2 if self.hidden and self.steps else self.cue
        if self.picture:
            cue = np.tile(np.uint8(255 * (np.arange(18) // 6 == cue))[:, None], (16, 1, 1))
        observation, offer = {"cue": cue, "step": self.steps}, {"action_mask": np.int8(self.mask())}
        return observation | (offer if self.masks == "observation" else {}), offer if self.masks == "info" else {}


class Reach(gymnasium.Env):
    """An action goes to a place on a line, and being near the goal pays 1."""

    PLACES = (-0.6, 0.0, 0.6)
    observation_space = spaces.Dict(
        {name: spaces.Box(-1, 1, (1,)) for name in ("observation", "achieved_goal", "desired_goal")}
    )

    def __init__(self, actions="one"):
        self.action_space = spaces.Box(-1, 1, (1,)) if actions == "continuous" else spaces.Discrete(3)

    def compute_reward(self, achieved, desired, info):
        return np.float32(np.abs(achieved - desired).sum(-1) < 0.3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, (self.place, self.goal) = 0, np.float32(self.np_random.choice(self.PLACES, (2, 1)))
        return self.observe(), {}

    def step(self, action):
        self.steps, self.place = self.steps + 1, np.float32(action if np.ndim(action) else [self.PLACES[action]])
        reward = float(self.compute_reward(self.place, self.goal, {}))
        return self.observe(), reward, False, self.steps == 5, {"is_success": bool(reward)}

    def observe(self):
        return {"observation": np.float32([self.steps / 5]), "achieved_goal": self.place, "desired_goal": self.goal}


def act(policy, env, observation, info):
    """As a user calls a policy, wherever the environment keeps its masks."""
    return policy(observation, mask=env.action_masks() if hasattr(env, "action_masks") else info.get("action_mask"))


def play(policy, env, seed):
    """An episode's return."""
    (observation, info), total, over = env.reset(seed=seed), 0.0, False
    policy.reset(seed)
    while not over:
        observation, reward, terminated, truncated, info = env.step(act(policy, env, observation, info))
        total, over = total + reward, terminated or truncated
    return total


class Drift(gymnasium.Env):
    """Steer a point to zero. Rewards come times `scale` and observations times `unit`, after computing `seconds`."""

    observation_space, action_space = spaces.Box(-np.inf, np.inf, (1,)), spaces.Box(-1, 1, (1,))

    def __init__(self, length=25, scale=1.0, unit=1.0, seconds=0.0):
        self.length, self.scale, self.unit, self.seconds = length, scale, unit, seconds

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.place = 0, self.np_random.uniform(-1, 1)
        return np.float32([self.place * self.unit]), {}

    def step(self, action):
        until = time.thread_time() + self.seconds
        while self.seconds and time.thread_time() < until:
            pass
        self.steps, self.place = self.steps + 1, self.place + 0.2 * float(action[0])
        return np.float32([self.place * self.unit]), -abs(self.place) * self.scale, False, self.steps == self.length, {}


class Corridor(gymnasium.Env):
    """Pays only 30 cells to the right, within 40 steps. Coin flips get there about once in a million episodes."""

    observation_space, action_space = spaces.Box(0, 30, (1,)), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.steps = self.cell = 0
        return np.float32([0]), {}

    def step(self, action):
        self.steps, self.cell = self.steps + 1, max(0, self.cell + 2 * int(action) - 1)
        return np.float32([self.cell]), float(self.cell == 30), self.cell == 30, self.steps == 40, {}
