"""What `gymdeck check` says of an environment: its trial's findings, and some random play."""

import itertools
import statistics
import time

import numpy as np
from msgspec import Struct

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import EnvBatch, Episode
from gymdeck.engine.envs.notices import cut_notice, feature_notices, wrapper_notices
from gymdeck.engine.envs.probe import open_hosts, probe, tried
from gymdeck.engine.envs.python import program
from gymdeck.engine.envs.random_actions import random_actions
from gymdeck.engine.envs.spec import DEFAULT_LIMITS
from gymdeck.engine.errors import InputError, RunError

_MOST_EPISODES = 100


class Report(Struct):
    env: str
    python: str
    python_version: str
    observation_space: str
    # For each part of an observation: the least and the most that random play saw.
    observation_ranges: dict[str, tuple[float, float]]
    action_space: str
    # Where the action masks come from, if a run would use any.
    masks: str | None
    hindsight: bool
    max_episode_steps: int
    has_time_limit: bool
    target: float | None
    steps_per_second: float
    waiting_share: float
    random_return: float | None
    random_length: float | None
    random_returns: list[float]
    # These six are as in `Traits`.
    exclusive: str
    evidence: str
    repeatable: bool
    history: bool
    restorable: bool
    carried: list[str]
    # How a run would train on it.
    agent: str
    copies: int
    processes: int
    copied: list[str]
    fingerprinted: list[str]
    variables: list[str]
    notes: list[str]
    # Those that it would race, if there are several.
    recipes: list[str] = []


def report_on(config: Config, seconds: float) -> Report:
    facts, traits, code = tried(config)
    try:
        episodes, ranges = _random_play(config, seconds)
    except RunError as error:
        raise InputError(str(error)) from None
    files = {path: file.kind for path, file in code.files.items()} if code else {}
    folder = f"{code.first_paths[-1]}/" if code else ""
    return Report(
        env=config.env.id.removeprefix(folder),
        python=program(config.env.python),
        python_version=facts.python,
        observation_space=facts.spaces[0],
        observation_ranges=ranges,
        action_space=facts.spaces[1],
        masks=traits.masks if config.env.masks else None,
        hindsight=bool(config.replay.hindsight),
        max_episode_steps=config.env.max_episode_steps,
        has_time_limit=bool(facts.limit) or config.env.max_episode_steps not in DEFAULT_LIMITS,
        target=config.eval.target,
        steps_per_second=1 / traits.step_seconds,
        waiting_share=1 - traits.busy_seconds / traits.step_seconds,
        random_return=statistics.fmean(each.score for each in episodes) if episodes else None,
        random_length=statistics.fmean(each.steps for each in episodes) if episodes else None,
        random_returns=[each.score for each in episodes],
        **{
            name: getattr(traits, name)
            for name in ("exclusive", "evidence", "repeatable", "history", "restorable", "carried")
        },
        agent=config.agent.name,
        copies=config.env.count,
        processes=config.env.processes,
        copied=sorted(path.removeprefix(folder) for path, kind in files.items() if kind in ("code", "data")),
        fingerprinted=sorted(path.removeprefix(folder) for path, kind in files.items() if kind not in ("code", "data")),
        variables=list(code.variables) if code else [],
        notes=wrapper_notices(facts) + feature_notices(config, traits) + cut_notice(episodes),
    )


def _random_play(config: Config, seconds: float) -> tuple[list[Episode], dict[str, tuple[float, float]]]:
    env_spec, random = probe(config), np.random.default_rng(0)
    with open_hosts(config, None, 1, 1, trial=True) as hosts:
        envs = EnvBatch(config, env_spec, itertools.count().__next__, count=1, repeat=1, hosts=hosts)
        episodes: list[Episode] = []
        deadline = time.monotonic() + seconds
        while len(episodes) < _MOST_EPISODES and (envs.env_steps == 0 or time.monotonic() < deadline):
            tick = envs.step(random_actions(env_spec.actions, random, 1, envs.masks))
            episodes += [each.episode for each in tick.finished]
        return episodes, hosts.ask("findings")[0]["ranges"]
