"""Collecting: choosing an action in every environment, stepping them, and storing what followed."""

import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.agents import agent_info
from gymdeck.engine.config.sections.agent import ExploreSettings
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import EnvBatch, Tick
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.learning import seeds
from gymdeck.engine.policy.encoders import recurrent_layer
from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.replay import shaping
from gymdeck.engine.replay.buffer import STATE, VIEW, Replay
from gymdeck.engine.replay.experience import MASK
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.training.explorer import Explorer


class Collector:
    def __init__(self, config: Config, env_spec: EnvironmentSpec, run: Run) -> None:
        env, self._config = config.env, config
        self._random = {name: seeds.stream(config, name) for name in ("episodes", "exploration")}
        self.envs = EnvBatch(
            config,
            env_spec,
            lambda: seeds.training_seed(self._random["episodes"]),
            count=env.count,
            repeat=env.action_repeat,
            code=run.code,
        )
        self._explorer = Explorer(config, env_spec.actions, self._random["exploration"])
        memory = recurrent_layer(config, env_spec)
        # The policy's memory of each episode, from before its newest observation.
        self._state = np.zeros((env.count, memory.state_size), np.float32) if memory else None
        # These arrays change in place.
        observed = {VIEW: self.envs.stack.newest, MASK: self.envs.masks, STATE: self._state}
        self._observed = {name: array for name, array in observed.items() if array is not None}
        self._no_action = np.zeros((env.count, *env_spec.actions.shape), np.int32)
        rows = config.train.collect_steps + env.frame_stack
        if agent_info(config.agent.name).experience == "replay":
            rows = -(-config.replay.capacity // env.count)
        self.replay = Replay(rows, self._observed, self._no_action, shaping.FLAGS)
        self.decisions = 0

    def random_actions(self) -> np.ndarray:
        # The first tick only resets the environments.
        return self._explorer.random(self.envs.masks) if self.replay.end else self._no_action

    def explore(self, policy: Policy, settings: ExploreSettings, epsilon: float) -> np.ndarray:
        envs = self.envs
        actions, state = self._explorer.act(policy, envs.stack.features, envs.masks, self._state, settings, epsilon)
        if self._state is not None:
            self._state[:] = state
        return actions

    def step(self, actions: np.ndarray) -> Tick:
        tick = self.envs.step(actions)
        if self._state is not None:
            self._state[np.equal(tick.ages, 0)] = 0
        shaping.remove_replaced_rewards(self._config, tick)
        self.replay.add(self._observed, actions, tick)
        self.decisions += len(tick.ages) - tick.ages.count(0)
        return tick

    def state(self) -> Tree:
        """All but the replay."""
        return {
            "envs": self.envs.state(),
            "explorer": self._explorer.state(),
            "random": {name: random.bit_generator.state for name, random in self._random.items()},
            "decisions": self.decisions,
            "memory": None if self._state is None else self._state.copy(),
        }

    def restore(self, state: Tree) -> int:
        """Returns the number of episodes in progress that could not be restored."""
        lost = self.envs.restore(state["envs"])
        self._explorer.restore(state["explorer"])
        for name, random in self._random.items():
            random.bit_generator.state = state["random"][name]
        self.decisions = state["decisions"]
        if self._state is not None:
            self._state[:] = state["memory"]
        return lost
