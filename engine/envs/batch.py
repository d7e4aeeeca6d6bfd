"""Several environments stepped together, one decision at a time."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.hosts import Hosts
from gymdeck.engine.envs.probe import open_hosts
from gymdeck.engine.envs.process import Abandoned, EnvError
from gymdeck.engine.envs.spec import DEFAULT_LIMITS, EnvironmentSpec
from gymdeck.engine.errors import RunError
from gymdeck.engine.host.adapter import Senses
from gymdeck.engine.host.copies import Rules


class Episode(NamedTuple):
    score: float
    steps: int
    fell: bool
    # Ended by the limit that gymdeck gives an environment which has none.
    cut: bool = False


class Tick(NamedTuple):
    """What one decision led to, in each environment. Where `ages` is 0, a reset took its place."""

    rewards: list[float]
    terminal: list[bool]
    fell: list[bool]
    ages: list[int]


class EnvBatch:
    """After an episode's end, an environment spends the next tick on its reset, so last observations are seen.

    `next_seed` gives each new episode's seed, or None to leave the environment idle. Seeds are drawn here, in the
    order of the copies, so results do not depend on how the copies are shared out among hosts.

    Given `hosts`, it plays on those and cannot be saved. Otherwise it opens its own, on the run's `code`.
    """

    def __init__(
        self,
        config: Config,
        env_spec: EnvironmentSpec,
        next_seed: Callable[[], int | None],
        *,
        count: int,
        repeat: int,
        code: Path | None = None,
        hosts: Hosts | None = None,
    ) -> None:
        env, self._next_seed = config.env, next_seed
        self.hosts = hosts or open_hosts(config, code, count, config.env.processes)
        self._rules = Rules(
            env_spec.max_episode_steps, repeat, env.history, env.falls, env.fall_reward is not None, hosts is None
        )
        self._by_default = env_spec.max_episode_steps in DEFAULT_LIMITS and not self.hosts.facts.limit
        self.senses = Senses(env_spec.observations, count, env.frame_stack, repeat if env.history else 1)
        self._newest = [self.senses.views[share, -1] for share in self.hosts.shares]
        self._seeds: list[int | None] = [None] * count
        self._ages = [0] * count
        self._within = self.hosts.within is not None
        self._lent: Tree | None = None
        self.over = [True] * count
        self.env_steps = 0
        # Episodes that ended, with their seeds, until the caller takes them.
        self.ended: list[tuple[int | None, Episode]] = []
        # The latest episode that the default time limit cut short.
        self.cut: Episode | None = None
        self._take_charge()

    def step(self, actions: np.ndarray) -> Tick:
        if self._lent:
            self._take_back(self._lent)
        over, views = self.over, self.senses.views
        seeds = [self._next_seed() if each else None for each in over]
        try:
            answers = self.hosts.share_out("tick", actions if self._within else actions.tolist(), seeds)
        except EnvError as error:
            raise self._failure(error) from error.__cause__
        if stacks := views.shape[1] > 1:
            views[:, :-1] = views[:, 1:]
        outcomes = []
        for newest, (more, seen) in zip(self._newest, answers, strict=True):
            newest[:] = seen[:, 0] if self._within else np.frombuffer(seen, views.dtype).reshape(newest.shape)
            outcomes += more
        rewards, terminal, steps, endings = map(list, zip(*outcomes, strict=True))
        self.env_steps += sum(steps)
        self._ages = [age + 1 if taken else 0 for age, taken in zip(self._ages, steps, strict=True)]
        fell = [False] * len(over)
        for index in [index for index, ending in enumerate(endings) if ending or over[index]]:
            if over[index]:
                self._seeds[index], over[index] = seeds[index], seeds[index] is None
                if stacks:
                    views[index, :-1] = 0
                continue
            score, length, fell[index], cut = endings[index]
            over[index], episode = True, Episode(score, length, fell[index], cut and self._by_default)
            self.ended.append((self._seeds[index], episode))
            self.cut = episode if episode.cut else self.cut
        return Tick(rewards, terminal, fell, self._ages)

    def close(self) -> None:
        self.hosts.close()

    def lend(self) -> Hosts:
        """Give the hosts to someone else, until the next `step`."""
        self._lent = self.state()
        return self.hosts

    def state(self) -> Tree:
        if self._lent:
            return self._lent
        with self._asking():
            copies = [copy for answer in self.hosts.ask("state") for copy in answer]
        slots = {
            # As text, because the names of attributes are not fit to be an archive's keys.
            str(index): {**copy, "actions": np.array(copy["actions"]), "carried": json.dumps(copy["carried"])}
            for index, copy in enumerate(copies)
        }
        return {"env_steps": self.env_steps, "views": self.senses.views.copy(), "slots": slots}

    def carried(self) -> str:
        """What the first copy carries from episode to episode, as JSON."""
        return str(self.state()["slots"]["0"]["carried"])

    def restore(self, state: Tree) -> int:
        """Replay the episodes in progress. Returns how many came out differently, and so start anew."""
        self.env_steps, views = state["env_steps"], self.senses.views
        views[:] = state["views"]
        copies = [_plain(state["slots"][str(index)]) for index in range(len(views))]
        lost = []
        with self._asking():
            for share, (stands, seen) in zip(self.hosts.shares, self.hosts.share_out("restore", copies), strict=True):
                newest = np.frombuffer(seen, views.dtype).reshape(views[share, -1].shape)
                lost += [
                    not (copy["over"] or (same and np.array_equal(view, saved)))
                    for copy, same, view, saved in zip(copies[share], stands, newest, views[share, -1], strict=True)
                ]
            self.hosts.share_out("abandon", lost)
        self.over = [copy["over"] or gone for copy, gone in zip(copies, lost, strict=True)]
        self._seeds, self._ages = [copy["seed"] for copy in copies], [len(copy["actions"]) for copy in copies]
        return sum(lost)

    def _take_charge(self) -> None:
        with self._asking():
            self.hosts.ask("follow", tuple(self._rules))

    def _take_back(self, state: Tree) -> None:
        self._lent = None
        self._take_charge()
        self.restore(state)

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except EnvError as error:
            raise self._failure(error) from error.__cause__

    def _failure(self, error: EnvError) -> RunError:
        if isinstance(error, Abandoned):
            return Abandoned(*error.args)
        return RunError(f"The environment failed at step {self.env_steps:,}: {error}.")


def _plain(slot: Tree) -> dict[str, Any]:
    # Checkpoints of format 1 may hold the attributes as a table of numbers.
    carried = json.loads(slot["carried"]) if isinstance(slot["carried"], str) else slot["carried"]
    return {**slot, "actions": slot["actions"].tolist(), "carried": carried}
