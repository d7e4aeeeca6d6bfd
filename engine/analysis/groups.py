"""Sorting runs into groups that differ only by seed, and naming each group by what sets it apart."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from gymdeck.engine.config.agents import split_reference
from gymdeck.engine.config.settings import Config
from gymdeck.engine.errors import InputError, suggest
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.identity import identity
from gymdeck.engine.runs.status import Status

_TASK = ("env.id", "agent.name")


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


def group_runs(runs: Iterable[Run]) -> list[Group]:
    """In the order of each group's first run."""
    found = defaultdict(list)
    order: dict[frozenset[tuple[str, str]], dict[str, str]] = {}
    for run in runs:
        config = run.config()
        settings = identity(config, run.code)
        order[key := frozenset(settings.items())] = settings
        found[key].append(Member(run, run.status(), config))
    everything = list(order.values())
    differing = _differing(everything)
    return [
        Group(label, {key: settings[key] for key in differing if key in settings}, members)
        for label, settings, members in zip(_labels(everything), everything, found.values(), strict=True)
    ]


def _labels(everything: Sequence[dict[str, str]]) -> list[str]:
    """Each agent and environment brings its own defaults, so name other settings only if they vary within one."""
    tasks = defaultdict(list)
    for settings in everything:
        tasks[tuple(settings[key] for key in _TASK)].append(settings)
    leading = [key for key in _differing(everything) if key in _TASK]
    within = {task: _differing(alike) for task, alike in tasks.items()}
    names = {name for task in tasks for name in task}
    short = {name: Path(name).name if split_reference(name) else name for name in names}
    if len(set(short.values())) < len(names):
        short = {name: name for name in names}
    labels = []
    for settings in everything:
        env, agent = (settings[key] for key in _TASK)
        parts = [f"{key}={short[settings[key]]}" for key in leading]
        parts += [f"{key}={settings.get(key, 'unset')}" for key in within[env, agent]]
        labels.append(" ".join(parts) or f"{short[agent]} on {short[env]}")
    return labels


def _differing(everything: Sequence[dict[str, str]]) -> list[str]:
    keys = dict.fromkeys(key for settings in everything for key in settings)
    return [key for key in keys if len({settings.get(key) for settings in everything}) > 1]
