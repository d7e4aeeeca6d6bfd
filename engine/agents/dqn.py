"""Deep Q-networks (Mnih et al., 2015) from TF-Agents, with the double and dueling options."""

import tensorflow as tf
from tf_agents.agents.dqn import dqn_agent
from tf_agents.trajectories import TimeStep

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.learning.kit import Kit
from gymdeck.engine.learning.learner import Learner
from gymdeck.engine.learning.networks import FlatNetwork
from gymdeck.engine.learning.tensor_learner import Assembly, Metrics, TensorLearner, transition
from gymdeck.engine.policy.choices import masked
from gymdeck.engine.policy.layers import Dueling
from gymdeck.engine.replay.experience import NEXT_MASK, Experience
from gymdeck.engine.runs.folder import Run


def next_values(target_values: tf.Tensor, choosing_values: tf.Tensor) -> tf.Tensor:
    """The target network's value of the action that `choosing_values` prefers."""
    return tf.gather(target_values, tf.argmax(choosing_values, -1), batch_dims=1)


class DqnAgent(dqn_agent.DqnAgent):
    double = False
    # The legal actions after the transitions of the batch that is being trained on.
    next_masks: tf.Tensor | None = None

    def _compute_next_q_values(self, next_time_steps: TimeStep, info: object) -> tf.Tensor:
        # Without the double option, the stock method runs the target network twice.
        values = self._target_q_network.forward(next_time_steps.observation)
        choosing = self._q_network.forward(next_time_steps.observation) if self.double else values
        return next_values(values, masked(self._q_network.ops, choosing, self.next_masks))

    def update(self, batch: Experience) -> Metrics:
        self.next_masks = batch.extras.get(NEXT_MASK)
        return {"loss": self.train(transition(batch)).loss}


def assemble(kit: Kit) -> Assembly:
    settings = kit.config.agent
    after = [Dueling()] if settings.dueling else []
    chain = kit.chain(kit.actions.count + settings.dueling, "values", *after, layer_norm=settings.layer_norm)
    online = kit.network("q", FlatNetwork, chain)
    agent = DqnAgent(
        kit.time_step_spec,
        kit.action_spec,
        q_network=online,
        target_q_network=kit.network("target_q", FlatNetwork, chain),
        optimizer=kit.optimizer("q", [online.flat]),
        target_update_tau=settings.tau,
        target_update_period=settings.target_period,
        td_errors_loss_fn=kit.td_loss,
        gamma=settings.gamma,
        train_step_counter=kit.counter(),
    )
    agent.double = settings.double
    return Assembly(agent, chain, [online.flat], agent.update)


def make_learner(config: Config, env_spec: EnvironmentSpec, run: Run) -> Learner:
    return TensorLearner(config, env_spec, assemble)
