"""All that the loop knows of an algorithm, and the thread that it runs on."""

import gc
import importlib
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, Protocol

import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.agents import agent_info
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.layout import Layout
from gymdeck.engine.errors import RunError
from gymdeck.engine.policy.network import Network
from gymdeck.engine.replay.buffer import Experience
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.training.quiet import quieten_imports


class Report(NamedTuple):
    """A learner's news after a round. It shares no memory with the learner."""

    updates: int
    # By column of the metrics table: loss, actor_loss, temperature.
    losses: dict[str, float]
    # Weights of `Learner.network`: those to explore with, and those to judge and keep.
    weights: np.ndarray
    judged: np.ndarray
    # Values for TensorBoard's histograms, by tag.
    histograms: dict[str, np.ndarray]
    # Weights of other networks that acting needs, by name.
    companions: dict[str, np.ndarray]


class Learner(Protocol):
    """Each module in `agents` has a `make_learner(config, layout, run)` that returns one."""

    network: Network

    def learn(self, experience: Experience, learning_rate: float) -> Report:
        """One round of updates. Observations come as the network takes them."""

    def report(self) -> Report:
        """The weights as they are, with no updates."""

    def state(self) -> Tree: ...

    def restore(self, state: Tree, *, weights_only: bool = False) -> None:
        """With `weights_only`, this is a new run that keeps its own random streams."""


class LearnerThread:
    """Builds and runs a learner beside the caller, in the order of the calls. TensorFlow releases the GIL."""

    def __init__(self, config: Config, layout: Layout, run: Run) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._built = self._thread.submit(_build, config, layout, run)
        self.seconds = 0.0

    @property
    def ready(self) -> bool:
        return self._built.done()

    @property
    def learner(self) -> Learner:
        """Waits until it is built."""
        return self._built.result()

    def learn(self, experience: Experience, learning_rate: float, env_steps: int) -> Future[Report]:
        return self._thread.submit(self._learn, experience, learning_rate, env_steps)

    def report(self) -> Future[Report]:
        return self._thread.submit(lambda: self.learner.report())

    def state(self) -> Tree:
        return self._thread.submit(lambda: self.learner.state()).result()

    def restore(self, state: Tree, *, weights_only: bool = False) -> None:
        self._thread.submit(lambda: self.learner.restore(state, weights_only=weights_only)).result()

    def _learn(self, experience: Experience, learning_rate: float, env_steps: int) -> Report:
        began = time.perf_counter()
        try:
            report = self.learner.learn(experience, learning_rate)
            for name, values in (*report.losses.items(), ("weights", report.weights)):
                if not np.isfinite(np.asarray(values)).all():
                    raise FloatingPointError(name)
        except FloatingPointError as error:
            raise RunError(
                f"Training diverged at step {env_steps:,}: NaN or infinity in {error}. "
                "Lower agent.learning_rate or env.reward_scale."
            ) from None
        self.seconds += time.perf_counter() - began
        return report


def _build(config: Config, layout: Layout, run: Run) -> Learner:
    quieten_imports()
    # TensorFlow's import makes a million lasting objects; collecting among them would take a third of its time.
    gc.disable()
    try:
        module = importlib.import_module(f"gymdeck.engine.agents.{agent_info(config.agent.name).module}")
        learner: Learner = module.make_learner(config, layout, run)
        for option, wanted in (("imagination", config.imagination.updates), ("risk", config.safety.estimates_risk)):
            if wanted:
                learner = importlib.import_module(f"gymdeck.engine.agents.{option}").wrap(learner, config, layout)
        return learner
    finally:
        gc.freeze()
        gc.enable()
