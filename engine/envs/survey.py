"""A little random play, which measures what the settings of a run without a preset are derived from."""

import itertools
import statistics
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import EnvBatch, Tick
from gymdeck.engine.envs.hosts import Hosts
from gymdeck.engine.envs.probe import Tried, open_hosts, probe, tried
from gymdeck.engine.envs.random_actions import random_actions
from gymdeck.engine.errors import InputError, RunError

# Play is counted in steps and not timed, so that it gives the same on every machine.
_SECONDS, _MOST_TICKS, _ENOUGH_EPISODES = 0.4, 300, 8
_STEPS_AT_ONCE, _MOST_STEPS = 50, 10_000


class Survey(NamedTuple):
    # The most steps in an episode, and those in one of random play. None if no episode ended.
    horizon: int | None
    length: int | None
    # Whether episodes were seen to run into a time limit, and none to end otherwise.
    times_out: bool
    # How much of an observation is left after one step: the mean autocorrelation of its numbers.
    smoothness: float


_surveys: dict[tuple[int, int, float], tuple[Tried, Survey]] = {}


def survey(config: Config, step_seconds: float) -> Survey:
    """One for each trial. It is kept with that trial, so that no other can take its id."""
    trial = tried(config)
    if (key := (id(trial), config.env.max_episode_steps, step_seconds)) not in _surveys:
        masks = config.env.masks and bool(trial.traits.masks)
        plain = {"agent.name": "", "env.masks": masks, "env.history": False, "env.frame_stack": 1}
        _surveys[key] = trial, _measure(with_values(config, plain), step_seconds)
    return _surveys[key][1]


def _measure(config: Config, step_seconds: float) -> Survey:
    """A fault in the environment only ends the survey. Training will meet it too, and say at which step."""
    facts, traits, _ = tried(config)
    steps, views, endings = int(_SECONDS / step_seconds), list[np.ndarray](), list[tuple[int, bool]]()
    limit = config.env.max_episode_steps or facts.limit

    def note(tick: Tick) -> None:
        endings.extend((each.episode.steps, tick.terminal[0]) for each in tick.finished if not each.episode.cut)

    patience = 5 + 3 * _STEPS_AT_ONCE * step_seconds + 3 * traits.slowest_seconds
    with suppress(InputError, RunError), open_hosts(config, None, 1, 1, trial=True) as hosts:
        hosts.give_up_after(patience)
        for tick, view in itertools.islice(_play(config, hosts, 1), min(steps, _MOST_TICKS)):
            views.append(view if tick.ages[0] else view * np.nan)
            note(tick)
            if len(endings) >= _ENOUGH_EPISODES:
                break
        if not (endings or limit):
            longer = _play(config, hosts, _STEPS_AT_ONCE)
            for tick, _ in itertools.islice(longer, 1 + min(steps, _MOST_STEPS) // _STEPS_AT_ONCE):
                note(tick)
                if endings:
                    break
    lengths = [length for length, _ in endings]
    # Episodes that all last equally long, or that time out, show the environment's own limit.
    own = [length for length, terminal in endings if not terminal or (len(lengths) > 1 and len(set(lengths)) == 1)]
    horizon = min(filter(None, (limit, max(own, default=None))), default=None)
    times_out = bool(endings) and not any(terminal for _, terminal in endings)
    return Survey(horizon, round(statistics.fmean(lengths)) if lengths else horizon, times_out, _smoothness(views))


def _play(config: Config, hosts: Hosts, repeat: int) -> Iterator[tuple[Tick, np.ndarray]]:
    """Each tick, with the numbers that it showed."""
    env_spec, random = probe(config), np.random.default_rng(0)
    envs = EnvBatch(config, env_spec, itertools.count(4000).__next__, count=1, repeat=repeat, hosts=hosts)
    seen = env_spec.observations
    while True:
        tick = envs.step(random_actions(env_spec.actions, random, 1, envs.masks))
        yield tick, envs.stack.newest[0, -1, seen.pixels : seen.pixels + seen.numbers].astype(float)


def _smoothness(views: list[np.ndarray]) -> float:
    """A view of NaN parts two episodes."""
    pairs = np.array([pair for pair in itertools.pairwise(views) if not np.isnan(pair).any()])
    if len(pairs) < 2 or not (varied := (spread := pairs.var((0, 1))) > 0).any():
        return 0.0
    return float(1 - (np.square(pairs[:, 1] - pairs[:, 0]).mean(0)[varied] / (2 * spread[varied])).mean())
