"""Learning the risk of a fall, for `training.shield` to act on."""

import numpy as np
import tensorflow as tf

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.learning.kit import Kit
from gymdeck.engine.learning.learner import Learner, Report
from gymdeck.engine.learning.networks import FlatNetwork
from gymdeck.engine.learning.tensor_learner import Assembly, Metrics
from gymdeck.engine.learning.wrapper import LearnerWrapper, rows
from gymdeck.engine.policy.ops import NUMPY
from gymdeck.engine.policy.pairs import RISK, chance, evaluate, pair, risk_network
from gymdeck.engine.replay.experience import NEXT_MASK, Experience
from gymdeck.engine.tasks.falls import FELL


def risk_targets(fell: np.ndarray, going_on: np.ndarray, next_risks: np.ndarray, discount: float) -> np.ndarray:
    """1 for a fall, 0 for any other end, and otherwise the discounted risk of what comes next."""
    return np.where(fell, 1, going_on * discount * next_risks).astype(np.float32)


class RiskLearner(LearnerWrapper):
    """The risk of an action is the discounted chance of a fall, if the agent's greedy policy goes on from it."""

    name = "safety"

    def learn(self, experience: Experience, learning_rate: float) -> Report:
        report, settings = self.agent.learn(experience, learning_rate), self._config.safety
        if not settings.learning_rate:
            return self._with_risk(report)
        # The weights from before this round serve as its target network.
        later = rows(experience.next_observation)
        masks = rows(experience.extras[NEXT_MASK]) if self._actions.masked else None
        inputs = pair(NUMPY, self._actions, later, self._greedy(report.weights, later, masks))
        risks = chance(evaluate(self.fitter.network, self.fitter.report().weights, inputs))
        discount = settings.discount**self._config.agent.n_step
        fell = experience.extras[FELL]
        targets = risk_targets(fell, experience.discount > 0, risks.reshape(fell.shape), discount)
        fit = self.fitter.learn(experience._replace(reward=targets), settings.learning_rate)
        return report._replace(metrics=report.metrics | fit.metrics, companions={RISK: fit.weights})

    def report(self) -> Report:
        return self._with_risk(self.agent.report())

    def _with_risk(self, report: Report) -> Report:
        return report._replace(companions={RISK: self.fitter.report().weights})


def wrap(agent: Learner, config: Config, env_spec: EnvironmentSpec) -> Learner:
    return RiskLearner(agent, config, env_spec, lambda kit: _assemble(kit, env_spec))


def _assemble(kit: Kit, env_spec: EnvironmentSpec) -> Assembly:
    network = kit.network("risk", FlatNetwork, risk_network(kit.config, env_spec))
    optimizer = kit.optimizer("risk", [network.flat])

    def update(batch: Experience) -> Metrics:
        """The batch has risks in place of rewards."""
        with tf.GradientTape() as tape:
            logits = network.forward(pair(kit.ops, kit.actions, batch.observation, batch.action))[:, 0]
            loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(batch.reward, logits))
        optimizer.minimize(loss, [network.flat], tape)
        return {"risk_loss": loss}

    return Assembly(None, network.chain, [network.flat], update)
