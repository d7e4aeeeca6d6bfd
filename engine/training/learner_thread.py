"""The thread that a learner runs on."""

import gc
import importlib
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.agents import agent_info
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.errors import RunError
from gymdeck.engine.learning.learner import Learner, Report
from gymdeck.engine.replay.experience import Experience
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.training.quiet import quieten_imports

# The entrants of a race share TensorFlow, whose imports and first calls are not safe side by side.
_building = threading.Lock()


class Diverged(RunError):
    pass


class LearnerThread:
    """Builds and runs a learner beside the caller, in the order of the calls. TensorFlow releases the GIL."""

    def __init__(self, config: Config, env_spec: EnvironmentSpec, run: Run) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._built = self._thread.submit(_build, config, env_spec, run)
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
            # Other metrics, such as a ratio in a user's own agent, may be NaN in a healthy run.
            vital = {name: report.metrics.get(name, 0.0) for name in ("loss", "actor_loss")}
            for name, values in (*vital.items(), ("weights", report.weights), *report.companions.items()):
                if not np.isfinite(np.asarray(values)).all():
                    raise FloatingPointError(name)
        except FloatingPointError as error:
            raise Diverged(
                f"Training diverged at step {env_steps:,}: NaN or infinity in {error}. "
                "Lower agent.learning_rate or env.reward_scale."
            ) from None
        self.seconds += time.perf_counter() - began
        return report


def _build(config: Config, env_spec: EnvironmentSpec, run: Run) -> Learner:
    with _building:
        return _build_alone(config, env_spec, run)


def _build_alone(config: Config, env_spec: EnvironmentSpec, run: Run) -> Learner:
    quieten_imports()
    # TensorFlow's import makes a million lasting objects; collecting among them would take a third of its time.
    gc.disable()
    try:
        module = importlib.import_module(f"gymdeck.engine.agents.{agent_info(config.agent.name).module}")
        learner: Learner = module.make_learner(config, env_spec, run)
        for option, wanted in (("imagination", config.imagination.updates), ("risk", config.safety.estimates_risk)):
            if wanted:
                learner = importlib.import_module(f"gymdeck.engine.learning.{option}").wrap(learner, config, env_spec)
        return learner
    finally:
        gc.freeze()
        gc.enable()
