"""Sampling: a round's experience from the replay, with rewards shaped and observations as the networks take them."""

import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.agents import agent_info
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.learning import seeds
from gymdeck.engine.policy.inputs import Inputs, Preprocessor, Scaling
from gymdeck.engine.policy.ops import NUMPY
from gymdeck.engine.replay.experience import Experience
from gymdeck.engine.replay.hindsight import Hindsight
from gymdeck.engine.replay.reader import Reader
from gymdeck.engine.replay.shaping import Shaping
from gymdeck.engine.replay.statistics import RewardStatistics
from gymdeck.engine.training.collector import Collector


class Sampler:
    def __init__(self, config: Config, env_spec: EnvironmentSpec, collector: Collector) -> None:
        self._config, self._collector = config, collector
        self._kind = agent_info(config.agent.name).experience
        self._random = seeds.stream(config, "replay")
        self._preprocess = Preprocessor(Inputs.of(config, env_spec))
        replay, hindsight = collector.replay, None
        if config.replay.hindsight:
            hindsight = Hindsight(
                replay, env_spec.observations, config.replay.hindsight_share, collector.envs.goal_rewards
            )
        n_step = config.agent.n_step if self._kind == "replay" else 1
        length = config.agent.sequence_length if config.agent.memory else 0
        self._reader = Reader(replay, config.env.frame_stack, n_step, length, hindsight)
        wanted = config.env.normalize_rewards or config.explore.until_reward
        self.rewards = RewardStatistics(replay) if wanted else None

    @property
    def warming_up(self) -> bool:
        return self._kind == "replay" and self._collector.decisions < self._config.replay.warmup

    @property
    def awaits_reward(self) -> bool:
        return bool(self._config.explore.until_reward and self.rewards and not self.rewards.informative)

    def draw(self, scaling: Scaling) -> Experience | None:
        """None while there is nothing to learn from."""
        config, shaping = self._config, Shaping.at(self._config, self._collector.decisions)
        if self.rewards:
            self.rewards.update(shaping)
            shaping = self.rewards.normalized(shaping) if config.env.normalize_rewards else shaping
        if self._kind == "rollout":
            experience = self._reader.rollout(config.train.collect_steps, shaping)
        elif self._kind == "replay" and not self.warming_up and self._reader.can_sample():
            experience = self._reader.sample(self._random, (config.updates_per_round, config.agent.batch_size), shaping)
        else:
            return None

        def prepared(features: np.ndarray) -> np.ndarray:
            inputs: np.ndarray = self._preprocess(NUMPY, features, scaling)
            return inputs.reshape(*features.shape[:-2], -1)

        if sequences := experience.sequences:
            return experience._replace(sequences=sequences._replace(observation=prepared(sequences.observation)))
        return experience._replace(
            observation=prepared(experience.observation), next_observation=prepared(experience.next_observation)
        )

    def state(self) -> Tree:
        rewards = {"rewards": self.rewards.state()} if self.rewards else {}
        return {"random": self._random.bit_generator.state, **rewards}

    def restore(self, state: Tree) -> None:
        self._random.bit_generator.state = state["random"]
        if self.rewards:
            self.rewards.restore(state["rewards"])
