"""Categorical deep Q-networks (Bellemare, Dabney and Munos, 2017) from TF-Agents."""

import logging
from typing import Any

import numpy as np
import tensorflow as tf
from tf_agents.agents.categorical_dqn import categorical_dqn_agent
from tf_agents.trajectories import StepType, TimeStep, Trajectory

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.learning.kit import Kit
from gymdeck.engine.learning.learner import Learner, Report
from gymdeck.engine.learning.networks import FlatNetwork
from gymdeck.engine.learning.support import Support
from gymdeck.engine.learning.tensor_learner import Assembly, Metrics, TensorLearner
from gymdeck.engine.policy.choices import masked
from gymdeck.engine.policy.layers import Expectation
from gymdeck.engine.policy.network import Network
from gymdeck.engine.policy.ops import NUMPY
from gymdeck.engine.policy.pairs import evaluate
from gymdeck.engine.policy.tensor_ops import TensorOps
from gymdeck.engine.replay.experience import NEXT_MASK, Experience
from gymdeck.engine.runs.folder import Run

log = logging.getLogger("gymdeck")


class AtomNetwork(FlatNetwork):
    """Observations to logits, [batch, actions, atoms]."""

    num_atoms: int

    def call(self, inputs: Any, step_type: Any = None, network_state: Any = (), training: bool = False) -> Any:
        logits = self.forward(inputs)
        return tf.reshape(logits, (-1, logits.shape[-1] // self.num_atoms, self.num_atoms)), network_state


def best_distribution(logits: tf.Tensor, support: tf.Tensor, masks: tf.Tensor | None = None) -> tf.Tensor:
    """Each row's chances of the returns in `support`, for the legal action with the highest mean."""
    chances = tf.nn.softmax(logits)
    return tf.gather(
        chances, tf.argmax(masked(TensorOps(), tf.reduce_sum(chances * support, -1), masks), -1), batch_dims=1
    )


class C51Agent(categorical_dqn_agent.CategoricalDqnAgent):
    # The legal actions after the transitions of the batch that is being trained on.
    next_masks: tf.Tensor | None = None

    def update(self, batch: Experience) -> Metrics:
        self.next_masks = batch.extras.get(NEXT_MASK)
        return {"loss": self.train(trajectory(batch)).loss}

    def _next_q_distribution(self, next_time_steps: TimeStep) -> tf.Tensor:
        # The stock method runs the target network twice.
        return best_distribution(self._target_q_network(next_time_steps.observation)[0], self._support, self.next_masks)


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
    online, target = kit.network("q", AtomNetwork, chain), kit.network("target_q", AtomNetwork, chain)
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
        train_step_counter=kit.counter(),
    )
    acting = Network((*chain.layers, Expectation(actions, settings.atoms, settings.min_value, settings.max_value)))
    return Assembly(agent, acting, [online.flat], agent.update)


class C51Learner(TensorLearner):
    """With agent.widen_support, it looks before each round whether the targets would be clipped."""

    def __init__(self, config: Config, env_spec: EnvironmentSpec) -> None:
        super().__init__(config, env_spec, assemble)
        self.support = self._atoms = Support(config.agent.min_value, config.agent.max_value)

    def learn(self, experience: Experience, learning_rate: float) -> Report:
        discounts = self._config.agent.gamma * experience.discount
        if self._config.agent.widen_support:
            self._widen(self.support.holding(self._targets(experience, discounts)))
        if self.support != self._atoms:
            rewards = self.support.convert_rewards(experience.reward, discounts, self._atoms)
            experience = experience._replace(reward=rewards.astype(np.float32))
        return super().learn(experience, learning_rate)

    def state(self) -> Tree:
        return super().state() | ({} if self.support == self._atoms else {"support": np.array(self.support)})

    def restore(self, state: Tree, *, weights_only: bool = False) -> None:
        super().restore(state, weights_only=weights_only)
        self.support = Support(*state["support"].tolist()) if "support" in state else self._atoms

    def _targets(self, experience: Experience, discounts: np.ndarray) -> np.ndarray:
        """The mean returns to learn from a sample: the first batch, and the round's extreme rewards."""
        rewards = experience.reward
        extremes = [int(rewards.argmin()), int(rewards.argmax())]
        chosen = np.unravel_index([*range(rewards.shape[1]), *extremes], rewards.shape)
        values = evaluate(self.network, self._weights().numpy(), experience.next_observation[chosen])
        masks = experience.extras[NEXT_MASK][chosen] if NEXT_MASK in experience.extras else None
        values = masked(NUMPY, values, masks).max(-1)
        return np.asarray(rewards[chosen] + discounts[chosen] * self._atoms.convert(values, self.support))

    def _widen(self, wider: Support) -> None:
        if wider == self.support:
            return
        assert self.assembly.agent
        copies = [*self.assembly.acting, self.assembly.agent._target_q_network.flat]
        for variable in copies if self._average is None else [*copies, self._average]:
            weights = variable.numpy().copy()
            kernel, bias = self.network.unpack(NUMPY, weights)[-2]
            self.support.move_atoms(kernel, bias, self._config.agent.atoms, wider)
            variable.assign(weights)
        self.support = wider
        log.info(f"Widened the range of returns to [{wider.low:.4g}, {wider.high:.4g}].")


def make_learner(config: Config, env_spec: EnvironmentSpec, run: Run) -> Learner:
    return C51Learner(config, env_spec)
