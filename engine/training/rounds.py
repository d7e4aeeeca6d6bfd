"""The rounds in which collecting, sampling and learning take turns. They depend on no clock and no algorithm."""

import time
from concurrent.futures import Future

import numpy as np
from msgspec.structs import replace

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.agents import agent_info
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.learning.learner import Report
from gymdeck.engine.policy.inputs import Inputs
from gymdeck.engine.policy.policy import Policy, PolicySpec
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.tasks.catalog import family_of
from gymdeck.engine.training import schedules
from gymdeck.engine.training.collector import Collector
from gymdeck.engine.training.learner_thread import LearnerThread
from gymdeck.engine.training.normalizer import Normalizer
from gymdeck.engine.training.recorder import Recorder
from gymdeck.engine.training.sampler import Sampler
from gymdeck.engine.training.shield import Shield


class Rounds:
    """Each tick is one decision in every environment. Each round begins by handing the learner its batches.

    With overlap, the learner works on them during the round, and its weights act from the next round on.
    """

    recorder: Recorder

    def __init__(self, config: Config, env_spec: EnvironmentSpec, run: Run) -> None:
        self.config, self._env_spec = config, env_spec
        self._kind = agent_info(config.agent.name).experience
        self.collector = Collector(config, env_spec, run)
        self.envs, self.replay = self.collector.envs, self.collector.replay
        self._sampler = Sampler(config, env_spec, self.collector)
        self.learning = LearnerThread(config, env_spec, run)
        self._inputs = Inputs.of(config, env_spec)
        self.normalizer = Normalizer(config, self._inputs)
        self._shield = Shield(config, env_spec, run) if config.safety.policy else None
        self.env_seconds = 0.0
        # The config with the changes that have come into force.
        self._current, self._changes_applied = config, 0
        self._epsilon = schedules.epsilon(config, schedules.Clock(0, 0))
        self._acting: Report | None = None
        self._pending: Future[Report] | None = None
        self._policy: Policy | None = None

    def tick(self) -> None:
        ticks, collector = self.replay.end, self.collector
        # The first tick only resets the environments.
        if ticks > 1 and (ticks - 1) % self.config.train.collect_steps == 0:
            self._exchange()
        began = time.perf_counter()
        if ticks == 0 or (self._sampler.warming_up and not self.config.run.start_from):
            actions = collector.random_actions()
        else:
            self._policy = self._policy or self._make_policy(self._report().weights, self.config.env.action_repeat)
            actions = collector.explore(self._policy, self._current.explore, self._epsilon)
        if self._shield and ticks:
            actions = self._shield.screen(
                actions, self.envs, self.normalizer.scaling, self._report(), collector.decisions
            )
        for each in collector.step(actions).finished:
            self.recorder.episode(each.episode, self.envs.env_steps)
        self.env_seconds += time.perf_counter() - began

    def snapshot(self, turn: int = 0) -> Policy:
        """The policy to evaluate and keep, as of this tick. `turn` chooses among the repeats of evaluation."""
        settings = self.config.eval
        repeats = (settings.action_repeat or self.config.env.action_repeat, *settings.other_repeats)
        return self._make_policy(self._report().evaluated, repeats[turn % len(repeats)])

    def scheduled(self) -> dict[str, float | None]:
        return {
            "learning_rate": None if self._kind == "none" else schedules.learning_rate(self._current, self._clock()),
            "epsilon": self._epsilon if self._current.explore.epsilon else None,
            "takeovers": self._shield.takeovers if self._shield else None,
        }

    def inherit(self, checkpoint: Tree) -> None:
        """Take the weights from another run's checkpoint.

        Its policy, which is what gets scored, can be a running average or a round behind its learner.
        """
        state, weights = checkpoint["rounds"], checkpoint["policy"]["weights"]
        self.learning.restore({**state["learner"], "policy": weights}, weights_only=True)
        self.normalizer.restore(state["normalizer"])
        if self.config.env.normalize_rewards and self._sampler.rewards:
            self._sampler.rewards.inherit(state["sampler"]["rewards"])
        self._acting = self._report()._replace(weights=weights, evaluated=weights)

    def state(self) -> Tree:
        """All but the replay. Waits for the learner's round, whose result still takes effect at its own tick."""
        return {
            "pending": self._pending.result()._asdict() if self._pending else None,
            "acting": self._report()._asdict(),
            "learner": self.learning.state(),
            "collector": self.collector.state(),
            "sampler": self._sampler.state(),
            "normalizer": self.normalizer.state(),
            "epsilon": self._epsilon,
            "changes_applied": self._changes_applied,
            **(self._shield.state() if self._shield else {}),
        }

    def restore(self, state: Tree) -> int:
        """Returns the number of episodes in progress that could not be restored."""
        lost = self.collector.restore(state["collector"])
        self.learning.restore(state["learner"])
        self.normalizer.restore(state["normalizer"])
        self._sampler.restore(state["sampler"])
        self._epsilon = state["epsilon"]
        self._apply_changes(state["changes_applied"])
        if self._shield:
            self._shield.restore(state)
        self._acting = Report(**state["acting"])
        if state["pending"]:
            self._pending = Future()
            self._pending.set_result(Report(**state["pending"]))
        return lost

    def _exchange(self) -> None:
        config, clock = self.config, self._clock()
        self._apply_changes(sum(change.step <= self.envs.env_steps for change in config.changes))
        finished, self._pending = self._pending, None
        if experience := self._sampler.draw(self.normalizer.scaling):
            self._report()  # The starting weights act until the first round's are due.
            rate = schedules.learning_rate(self._current, clock)
            self._pending = self.learning.learn(experience, rate, self.envs.env_steps)
            if config.run.threads == 1:
                self._pending.result()
            if self._kind == "rollout" or not config.train.overlap:
                finished, self._pending = self._pending, None
        searching = self._sampler.awaits_reward and not config.run.start_from
        self._epsilon = 1.0 if searching else schedules.epsilon(self._current, clock)
        if self.normalizer.active:
            self.normalizer.update(self.replay.recent_views(config.train.collect_steps))
        if finished:
            self._acting = finished.result()
            self.recorder.learned(self._acting)
        self._policy = None

    def _apply_changes(self, count: int) -> None:
        if count > self._changes_applied:
            changes = sorted(self.config.changes, key=lambda change: change.step)[:count]
            self._current = with_values(self.config, {change.key: change.value for change in changes})
            self._changes_applied = count

    def _clock(self) -> schedules.Clock:
        return schedules.Clock(self.collector.decisions, self.recorder.totals.episodes)

    def _report(self) -> Report:
        self._acting = self._acting or self.learning.report().result()
        return self._acting

    def _make_policy(self, weights: np.ndarray, action_repeat: int) -> Policy:
        env, network = self.config.env, self.learning.learner.network
        takes_stacks = family_of(env.id).takes_stacks
        limit = self.config.eval.max_episode_steps or self._env_spec.max_episode_steps
        env_spec = replace(self._env_spec, max_episode_steps=limit)
        spec = PolicySpec(env_spec, self._inputs, network, action_repeat, env.history, env.frame_stack, takes_stacks)
        return Policy(spec, weights, self.normalizer.scaling, self.envs.env_steps)
