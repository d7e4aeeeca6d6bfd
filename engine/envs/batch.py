"""Several environments stepped together, one decision at a time."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.figures import read_figures
from gymdeck.engine.envs.frame_stack import FrameStack
from gymdeck.engine.envs.hosts import Hosts
from gymdeck.engine.envs.probe import open_hosts
from gymdeck.engine.envs.process import Abandoned, EnvError
from gymdeck.engine.envs.spec import DEFAULT_LIMITS, EnvironmentSpec
from gymdeck.engine.errors import RunError
from gymdeck.engine.host.copies import Ending, Rules


class Episode(NamedTuple):
    score: float
    steps: int
    # As `read_figures` gives them.
    figures: dict[str, float]
    # Ended by the limit that gymdeck gives an environment which has none.
    cut: bool = False
    # The numbers and flags in its last `info`.
    info: dict[str, bool | float] = {}  # noqa: RUF012


class Finish(NamedTuple):
    """An episode that ended in a tick."""

    copy: int
    seed: int | None
    episode: Episode
    last_reward: float


class Tick(NamedTuple):
    """What one decision led to, in each environment. Where `ages` is 0, a reset took its place."""

    rewards: list[float]
    terminal: list[bool]
    ages: list[int]
    finished: list[Finish]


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
        env, actions = config.env, env_spec.actions
        self._config, self._next_seed = config, next_seed
        self.hosts = hosts or open_hosts(config, code, count, config.env.processes)
        self._rules = Rules(env_spec.max_episode_steps, repeat, env.history, actions.joint, actions.masked, not hosts)
        self._by_default = env_spec.max_episode_steps in DEFAULT_LIMITS and not self.hosts.facts.limit
        self.stack = FrameStack(env_spec.observations, count, env.frame_stack, repeat if env.history else 1)
        # The action masks that go with the newest observations, or None without masks.
        self.masks = np.ones((count, sum(actions.choices)), bool) if actions.masked else None
        self._seeds: list[int | None] = [None] * count
        self._ages = [0] * count
        self._within = self.hosts.within is not None
        self._lent: Tree | None = None
        self.over = [True] * count
        self.env_steps = 0
        # The latest episode that the default time limit cut short.
        self.cut: Episode | None = None
        self._take_charge()

    def step(self, actions: np.ndarray) -> Tick:
        if self._lent:
            self._take_back(self._lent)
        over = self.over
        seeds = [self._next_seed() if each else None for each in over]
        try:
            answers = self.hosts.share_out("tick", actions if self._within else actions.tolist(), seeds)
        except EnvError as error:
            raise self._failure(error) from error.__cause__
        self.stack.shift()
        outcomes = []
        for share, (more, seen, masks) in zip(self.hosts.shares, answers, strict=True):
            _fill(self.stack.newest[share], seen)
            if self.masks is not None:
                _fill(self.masks[share], masks)
            outcomes += more
        rewards, terminal, steps, endings = map(list, zip(*outcomes, strict=True))
        self.env_steps += sum(steps)
        self._ages = [age + 1 if taken else 0 for age, taken in zip(self._ages, steps, strict=True)]
        finished = []
        for index in [index for index, ending in enumerate(endings) if ending or over[index]]:
            if over[index]:
                self._seeds[index], over[index] = seeds[index], seeds[index] is None
                self.stack.begin_episode(index)
            else:
                over[index] = True
                finished.append(self._finish(index, Ending(*endings[index])))
        return Tick(rewards, terminal, self._ages, finished)

    def goal_rewards(self, achieved: np.ndarray, desired: np.ndarray) -> np.ndarray:
        """What the environment's `compute_reward` pays for each row of encoded goals."""
        with self._asking():
            self.hosts.members[0].send("goal_rewards", achieved.tobytes(), desired.tobytes())
            return np.frombuffer(self.hosts.members[0].receive(), np.float32)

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
        masks = {} if self.masks is None else {"masks": self.masks.copy()}
        return {"env_steps": self.env_steps, "views": self.stack.views.copy(), "slots": slots, **masks}

    def carried(self) -> str:
        """What the first copy carries from episode to episode, as JSON."""
        return str(self.state()["slots"]["0"]["carried"])

    def restore(self, state: Tree) -> int:
        """Replay the episodes in progress. Returns how many came out differently, and so start anew."""
        self.env_steps, views = state["env_steps"], self.stack.views
        views[:] = state["views"]
        if self.masks is not None:
            self.masks[:] = state["masks"]
        copies = [_plain(state["slots"][str(index)]) for index in range(len(views))]
        lost = []
        with self._asking():
            answers = self.hosts.share_out("restore", copies)
            for share, (stands, seen, masks) in zip(self.hosts.shares, answers, strict=True):
                same = np.array(stands) & _equal_rows(views[share, -1], seen)
                if self.masks is not None:
                    same &= _equal_rows(self.masks[share], masks)
                lost += [not (copy["over"] or alike) for copy, alike in zip(copies[share], same, strict=True)]
            self.hosts.share_out("abandon", lost)
        self.over = [copy["over"] or gone for copy, gone in zip(copies, lost, strict=True)]
        self._seeds, self._ages = [copy["seed"] for copy in copies], [len(copy["actions"]) for copy in copies]
        return sum(lost)

    def _finish(self, index: int, ending: Ending) -> Finish:
        cut = ending.at_limit and self._by_default
        episode = Episode(ending.score, ending.steps, read_figures(self._config, ending), cut, ending.info)
        self.cut = episode if cut else self.cut
        return Finish(index, self._seeds[index], episode, ending.last_reward)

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


def _fill(array: np.ndarray, values: np.ndarray | bytes) -> None:
    """An array from another process arrives as its bytes."""
    array[:] = np.frombuffer(values, array.dtype).reshape(array.shape) if type(values) is bytes else values


def _equal_rows(array: np.ndarray, values: np.ndarray | bytes) -> np.ndarray:
    return np.asarray(
        (np.frombuffer(values, array.dtype).reshape(len(array), -1) == array.reshape(len(array), -1)).all(1)
    )


def _plain(slot: Tree) -> dict[str, Any]:
    return {**slot, "actions": slot["actions"].tolist(), "carried": json.loads(slot["carried"])}
