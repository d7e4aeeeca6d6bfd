"""Imagination rollouts (Gu et al., 2016): further updates, on steps that a learned model makes up.

The model is one network, where the paper refits linear ones, so that it needs no task with a fixed start.
"""

import numpy as np
import tensorflow as tf

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.random_actions import random_actions
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.learning.kit import Kit, huber
from gymdeck.engine.learning.learner import Learner, Report
from gymdeck.engine.learning.networks import FlatNetwork
from gymdeck.engine.learning.tensor_learner import Assembly, Metrics
from gymdeck.engine.learning.wrapper import LearnerWrapper, rows
from gymdeck.engine.policy.ops import NUMPY
from gymdeck.engine.policy.pairs import chance, evaluate, pair, pair_network
from gymdeck.engine.replay.experience import Experience

# The slowest rate at which the outputs' units follow the data.
_UNIT_RATE = 0.002


def model_loss(outputs: tf.Tensor, targets: tf.Tensor, ended: tf.Tensor) -> tf.Tensor:
    """`outputs` are predictions of the `targets`, and then the logit of the episode's ending."""
    ending = tf.nn.sigmoid_cross_entropy_with_logits(tf.cast(ended, tf.float32), outputs[:, -1])
    return tf.reduce_mean(huber(targets - outputs[:, :-1])) + tf.reduce_mean(ending) / targets.shape[-1]


class ImaginingLearner(LearnerWrapper):
    name = "imagination"

    def learn(self, experience: Experience, learning_rate: float) -> Report:
        """The real round, whose losses are the ones reported, and then the imagined ones."""
        settings = self._config.imagination
        real = latest = self.agent.learn(experience, learning_rate)
        for _ in range(settings.updates):
            fit = self.fitter.learn(experience, settings.learning_rate)
            latest = self.agent.learn(self.imagine(experience, fit.weights, latest.weights), learning_rate)
        return latest._replace(updates=real.updates * (1 + settings.updates), metrics=real.metrics | fit.metrics)

    def imagine(self, real: Experience, model: np.ndarray, policy: np.ndarray) -> Experience:
        """As many transitions as `real` has, from short rollouts that begin at its observations."""
        agent, horizon = self._config.agent, self._config.imagination.horizon
        random = np.random.default_rng(self.fitter.kit.noise.uniform_full_int([2], tf.uint32).numpy())
        starts = rows(real.observation)
        count, size = -(-len(starts) // horizon), starts.shape[1]
        weights, units = np.split(model, [-size - 1])
        seen, steps = starts[:count], []
        for _ in range(horizon):
            actions = self._explore(self._greedy(policy, seen), random)
            outputs = evaluate(self.fitter.network, weights, pair(NUMPY, self._actions, seen, actions))
            effects, going = outputs[:, :-1] * units, random.random(count) >= chance(outputs[:, -1])
            following = seen + effects[:, :size]
            steps.append((seen, actions, effects[:, size], going * agent.gamma ** (agent.n_step - 1), following))
            seen = np.where(going[:, None], following, starts[random.integers(len(starts), size=count)])
        order = random.permutation(count * horizon)[: len(starts)].reshape(real.reward.shape)
        columns = zip(*steps, strict=True)
        made = [
            np.concatenate(column)[order].astype(like.dtype) for column, like in zip(columns, real[:5], strict=True)
        ]
        flags = {name: np.zeros_like(values) for name, values in real.extras.items()}
        return Experience._make([*made, real.valid, flags, ()])

    def _explore(self, actions: np.ndarray, random: np.random.Generator) -> np.ndarray:
        noise = self._config.imagination.noise
        if self._actions.discrete:
            others = random_actions(self._actions, random, len(actions))
            return np.where(random.random(len(actions)) < noise, others, actions)
        return np.clip(actions + noise * random.standard_normal(actions.shape, np.float32), -1, 1)


def wrap(agent: Learner, config: Config, env_spec: EnvironmentSpec) -> Learner:
    return ImaginingLearner(agent, config, env_spec, lambda kit: _assemble(kit, env_spec))


def _assemble(kit: Kit, env_spec: EnvironmentSpec) -> Assembly:
    """The model predicts the observation's change and the reward, each in units of its own root mean square."""
    effects = kit.inputs.size + 1
    model = kit.network(
        "model", FlatNetwork, pair_network(kit.config, env_spec, kit.config.imagination.layers, effects + 1)
    )
    optimizer = kit.optimizer("model", [model.flat])
    units = tf.Variable(tf.ones(effects), trainable=False, name="units")
    batches = tf.Variable(0.0, trainable=False, name="batches")

    def update(batch: Experience) -> Metrics:
        targets = tf.concat([batch.next_observation - batch.observation, batch.reward[:, None]], -1)
        rate = tf.maximum(1 / batches.assign_add(1.0), _UNIT_RATE)
        units.assign(tf.sqrt((1 - rate) * units**2 + rate * (tf.reduce_mean(targets**2, 0) + 1e-12)))
        with tf.GradientTape() as tape:
            outputs = model.forward(pair(kit.ops, kit.actions, batch.observation, batch.action))
            loss = model_loss(outputs, targets / units, batch.discount == 0)
        optimizer.minimize(loss, [model.flat], tape)
        return {"model_loss": loss}

    return Assembly(None, model.chain, [model.flat, units], update)
