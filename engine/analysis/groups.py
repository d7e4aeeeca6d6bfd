"""Sorting runs into groups that differ only by seed, and naming each group by what sets it apart."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from gymdeck.engine.config.agents import split_reference
from gymdeck.engine.config.schema import keys_where
from gymdeck.engine.config.settings import Config
from gymdeck.engine.errors import InputError, RunError, describe, suggest
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.identity import identity
from gymdeck.engine.runs.resuming import check_unedited
from gymdeck.engine.runs.status import Status

_LEADING = ("env.id", "agent.name")
# Beside its settings, a run's identity holds the user's own agent and the changes made while it trained.
_RECIPE = ("agent.code", "changes", *keys_where(lambda setting: setting.role == "recipe"))
# What reading a damaged run raises.
UNREADABLE = (InputError, RunError, OSError)


class Member(NamedTuple):
    run: Run
    status: Status
    config: Config


class Group(NamedTuple):
    label: str
    # Every setting in which this group differs from another.
    settings: dict[str, str]
    members: list[Member]


def select_runs(home: Home, names: Iterable[str]) -> list[Run]:
    """The runs that names of runs and of sweeps stand for, each once."""
    sweeps = defaultdict(list)
    for status in home.statuses():
        if status.sweep:
            sweeps[status.sweep].append(Run(home.path / status.name))
    runs = []
    for name in names:
        runs += sweeps.get(name, [])
        try:
            runs.append(home.run(name))
        except InputError:
            if name not in sweeps:
                hint = suggest(name, [*sweeps, *home.names()])
                raise InputError(f"No run or sweep named {name!r} in {home.path}.{hint}") from None
    return list({run.name: run for run in runs}.values())


def group_runs(runs: Iterable[Run]) -> tuple[list[Group], dict[str, str]]:
    """The groups in the order of their first runs, and the reason for each run whose settings cannot be read."""
    unreadable = {}
    found = defaultdict(list)
    order: dict[frozenset[tuple[str, str]], dict[str, str]] = {}
    for run in runs:
        try:
            config, status = run.config(), run.status()
            if not (config.env.id and config.agent.name):
                raise InputError(f"{run.config_file.name} names no environment or no agent.")
            check_unedited(run)
            settings = identity(config, run.code)
        except UNREADABLE as error:
            unreadable[run.name] = as_reason(error)
            continue
        order[key := frozenset(settings.items())] = settings
        found[key].append(Member(run, status, config))
    everything = list(order.values())
    differing = _differing(everything)
    groups = [
        Group(label, {key: settings[key] for key in differing if key in settings}, members)
        for label, settings, members in zip(_labels(everything), everything, found.values(), strict=True)
    ]
    return groups, unreadable


def as_reason(error: BaseException) -> str:
    """Why a damaged run is left out."""
    return describe(error).removesuffix(".")


def _labels(everything: Sequence[dict[str, str]]) -> list[str]:
    """Name every difference in the task or the budget between groups on one environment.

    Each agent and environment brings its own recipe, so name those settings only if they vary within one.
    """
    tasks, envs = defaultdict(list), defaultdict(list)
    for settings in everything:
        envs[settings["env.id"]].append(settings)
        tasks[tuple(settings[key] for key in _LEADING)].append(settings)
    leading = [key for key in _differing(everything) if key in _LEADING]
    within = {task: _differing(alike) for task, alike in tasks.items()}
    terms = {env: [key for key in _differing(alike) if key not in _RECIPE] for env, alike in envs.items()}
    names = {name for task in tasks for name in task}
    short = {name: Path(name).name if split_reference(name) else name for name in names}
    if len(set(short.values())) < len(names):
        short = {name: name for name in names}
    labels = []
    for settings in everything:
        env, agent = (settings[key] for key in _LEADING)
        named = dict.fromkeys(terms[env] + within[env, agent])
        parts = [f"{key}={short[settings[key]]}" for key in leading]
        parts += [f"{key}={settings.get(key, 'unset')}" for key in named]
        labels.append(" ".join(parts) or f"{short[agent]} on {short[env]}")
    return labels


def _differing(everything: Sequence[dict[str, str]]) -> list[str]:
    keys = dict.fromkeys(key for settings in everything for key in settings)
    return [key for key in keys if len({settings.get(key) for settings in everything}) > 1]
