"""Playing many greedy episodes, so that the result does not depend on the machine."""

import json
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import EnvBatch, Episode
from gymdeck.engine.envs.hosts import Hosts
from gymdeck.engine.envs.probe import open_hosts, traits_of
from gymdeck.engine.envs.process import Abandoned, EnvError
from gymdeck.engine.errors import RunError
from gymdeck.engine.policy.policy import Policy

_MOST_ENVS, MOST_HOSTED = 16, 8


class Scorer(Protocol):
    def play(self, policy: Policy, seeds: Sequence[int], carried: str | None = None) -> Iterator[list[Episode]]:
        """The episodes in order, a few at a time. Those not yet asked for are mostly never played.

        An environment with a history starts as new. A check gives `carried`, the state to go on from instead.
        """

    def close(self) -> None:
        """End its processes. A `play` under way raises."""


def chunks(seeds: Sequence[int], least: int, may_stop: bool) -> Iterator[Sequence[int]]:
    """About twenty parts. If the caller may stop early, they begin small and grow."""
    first = 0
    while first < len(seeds):
        size = max(least, min(len(seeds) // 20, first // 8 if may_stop else len(seeds)))
        yield seeds[first : first + size]
        first += size


def play_episodes(config: Config, policy: Policy, seeds: Sequence[int], code: Path | None = None) -> list[Episode]:
    """One episode for each seed, in that order, on new environments."""
    with open_hosts(config, code, copies_for(seeds), 1) as hosts:
        return play_on(hosts, config, policy, seeds)


def copies_for(seeds: Sequence[int]) -> int:
    return min(_MOST_ENVS, max(1, len(seeds) // 4))


class HostScorer:
    """Scores on copies of the user's environment, which live on from one episode and one call to the next.

    If episodes depend on earlier ones, a single copy plays them all in order, as the user's own script would.
    `episodes` is how many a call usually plays. `lent` are the hosts of training, if there can be only one copy.
    """

    def __init__(self, config: Config, code: Path, episodes: int, niceness: int = 0, lent: Hosts | None = None) -> None:
        self._config, self._code, self._niceness = config, code, niceness
        self._traits, self._lent = traits_of(config, code), lent
        self._count = min(config.env.count, MOST_HOSTED, episodes)
        self._hosts: Hosts | None = None
        self._in_order = False
        self._closed, self._playing = threading.Event(), threading.Lock()

    def play(self, policy: Policy, seeds: Sequence[int], carried: str | None = None) -> Iterator[list[Episode]]:
        for place, chunk in enumerate(chunks(seeds, 2 * self._count, carried is not None)):
            with self._playing:
                try:
                    if place == 0:
                        self._prepare(self._traits.history, carried)
                    played = self._play(policy, chunk, carried)
                except Abandoned:
                    raise
                except RunError as error:
                    cause = f"The environment failed: {error}." if isinstance(error, EnvError) else error
                    raise RunError(f"In evaluation: {cause}") from error.__cause__
            yield played

    def close(self) -> None:
        self._closed.set()
        with self._playing:
            self._release()

    def _play(self, policy: Policy, seeds: Sequence[int], carried: str | None) -> list[Episode]:
        if not self._hosts:
            raise Abandoned
        played = play_on(self._hosts, self._config, policy, seeds, self._closed)
        # A trial of random play can miss a history that only success begins, such as a curriculum's.
        if not self._in_order and any(self._hosts.ask("remembers")):
            self._release()
            self._prepare(True, carried)
            return self._play(policy, seeds, carried)
        return played

    def _prepare(self, in_order: bool, carried: str | None) -> None:
        if self._closed.is_set():
            raise Abandoned
        if self._lent:
            self._hosts, self._in_order = self._lent, True
            self._hosts.cancel_on(self._closed)
            self._hosts.ask("recall", json.loads(carried or "{}"))
            return
        goes_on = self._in_order and carried is not None
        in_order = in_order or goes_on
        if self._hosts and self._in_order and not goes_on:
            if in_order and self._traits.exclusive == "nothing":
                self._hosts.ask("renew")
            else:
                self._release()
        if not self._hosts:
            count = 1 if in_order else self._count
            options = {"niceness": self._niceness, "cancel": self._closed}
            self._hosts = open_hosts(self._config, self._code, count, self._config.env.processes, **options)
            self._in_order = in_order
            if not in_order:
                self._hosts.ask("remembers")
        if in_order and carried not in (None, "{}"):
            self._hosts.ask("recall", json.loads(carried or "{}"))

    def _release(self) -> None:
        hosts, self._hosts, self._in_order = self._hosts, None, False
        if hosts and self._lent:
            hosts.cancel_on(threading.Event())
        elif hosts:
            hosts.close()


def play_on(
    hosts: Hosts, config: Config, policy: Policy, seeds: Sequence[int], end: threading.Event | None = None
) -> list[Episode]:
    waiting, spec = iter(seeds), policy.spec
    envs = EnvBatch(
        config, spec.env_spec, lambda: next(waiting, None), count=hosts.count, repeat=spec.action_repeat, hosts=hosts
    )
    policy.reset(seeds[0])
    state, played = policy.initial_state(hosts.count), dict[int | None, Episode]()
    while len(played) < len(seeds):
        if end and end.is_set():
            raise Abandoned
        actions, state = policy.decide(envs.stack.features, envs.masks, state)
        tick = envs.step(np.asarray(actions))
        if state is not None:
            state[np.equal(tick.ages, 0)] = 0
        for each in tick.finished:
            played[each.seed] = each.episode
    return [played[seed] for seed in seeds]
