"""Categorical deep Q-networks (Bellemare, Dabney and Munos, 2017) from TF-Agents."""

from typing import Any

import tensorflow as tf
from tf_agents.agents.categorical_dqn import categorical_dqn_agent
from tf_agents.trajectories import StepType, TimeStep, Trajectory

from gymdeck.engine.agents.base import Assembly, TensorLearner
from gymdeck.engine.agents.kit import Kit
from gymdeck.engine.agents.networks import FlatNetwork
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.layout import Layout
from gymdeck.engine.policy.layers import Expectation
from gymdeck.engine.policy.network import Network
from gymdeck.engine.replay.buffer import Experience
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.training.learner import Learner


class AtomNetwork(FlatNetwork):
    """Observations to logits, [batch, actions, atoms]."""

    num_atoms: int

    def call(self, inputs: Any, step_type: Any = None, network_state: Any = (), training: bool = False) -> Any:
        logits = self.forward(inputs)
        return tf.reshape(logits, (-1, logits.shape[-1] // self.num_atoms, self.num_atoms)), network_state


def best_distribution(logits: tf.Tensor, support: tf.Tensor) -> tf.Tensor:
    """Each row's chances of the returns in `support`, for the action with the highest mean."""
    chances = tf.nn.softmax(logits)
    return tf.gather(chances, tf.argmax(tf.reduce_sum(chances * support, -1), -1), batch_dims=1)


class C51Agent(categorical_dqn_agent.CategoricalDqnAgent):
    def _next_q_distribution(self, next_time_steps: TimeStep) -> tf.Tensor:
        # The stock method runs the target network twice.
        return best_distribution(self._target_q_network(next_time_steps.observation)[0], self._support)


def trajectory(batch: Experience) -> Trajectory:
    """A batch as the trajectories that this agent needs. Replay has folded the n steps into one already."""

    def twice(values: tf.Tensor) -> tf.Tensor:
        return tf.stack([values, values], 1)

    middle = twice(tf.fill(tf.shape(batch.reward), StepType.MID))
    observations = tf.stack([batch.observation, batch.next_observation], 1)
    return Trajectory(middle, observations, twice(batch.action), (), middle, twice(batch.reward), twice(batch.discount))


def assemble(kit: Kit) -> Assembly:
    settings, actions = kit.config.agent, kit.actions.count
    chain = kit.chain(actions * settings.atoms, "logits", layer_norm=settings.layer_norm)
    online, target = kit.network(AtomNetwork, chain), kit.network(AtomNetwork, chain)
    online.num_atoms = target.num_atoms = settings.atoms
    agent = C51Agent(
        kit.time_step_spec,
        kit.action_spec,
        categorical_q_network=online,
        target_categorical_q_network=target,
        optimizer=kit.optimizer("q", [online.flat]),
        min_q_value=settings.min_value,
        max_q_value=settings.max_value,
        target_update_tau=settings.tau,
        target_update_period=settings.target_period,
        gamma=settings.gamma,
        train_step_counter=tf.Variable(0, dtype=tf.int64),
    )
    acting = Network((*chain.layers, Expectation(actions, settings.atoms, settings.min_value, settings.max_value)))
    return Assembly(agent, acting, [online.flat], lambda batch: {"loss": agent.train(trajectory(batch)).loss})


def make_learner(config: Config, layout: Layout, run: Run) -> Learner:
    return TensorLearner(config, layout, assemble)
