"""Copying what a new run takes from earlier ones, so that its folder stands alone."""

import shutil
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from gymdeck.engine.config.agents import agent_info
from gymdeck.engine.config.schema import SETTINGS, flatten, format_value
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.probe import probe
from gymdeck.engine.errors import InputError
from gymdeck.engine.planning.table import table_axes
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.policies import read_checkpoint
from gymdeck.engine.runs.resuming import check_unedited
from gymdeck.engine.runs.safe_policy import copy_safe_policy


def inherit(home: Home, run: Run, config: Config, like: Collection[Run] = ()) -> None:
    """Where a run in `like` has the same source, reuse its copy, as the source may have trained further since."""
    if config.safety.estimates_risk and not config.safety.learning_rate and not _inherits_risk(home, config):
        raise InputError("With a safety.learning_rate of 0, start --from a run that learned the risk.")
    if config.run.start_from:
        name, _, which = config.run.start_from.partition(":")
        source = home.run(name)
        checkpoint, _ = read_checkpoint(source, which or "last")
        check_unedited(source)
        _check_same_networks(source, config)
        shutil.copy(checkpoint.path, run.start_file)
    if config.safety.policy:
        copy_safe_policy(home, run, config)
    _take_from_alike(run.start_file, config, like, lambda each: each.run.start_from)
    _take_from_alike(run.safe_file, config, like, lambda each: each.safety.policy)


def _take_from_alike(file: Path, config: Config, like: Collection[Run], source: Callable[[Config], str]) -> None:
    for other in like if source(config) else ():
        if (other.path / file.name).exists() and source(other.config()) == source(config):
            shutil.copy(other.path / file.name, file)
            return


def _inherits_risk(home: Home, config: Config) -> bool:
    name = config.run.start_from.partition(":")[0]
    return bool(name) and home.run(name).config().safety.estimates_risk


def _check_same_networks(source: Run, config: Config) -> None:
    earlier = source.config()
    old, new = flatten(earlier), flatten(config)
    shaping = [key for key in old if SETTINGS[key].shapes_weights]
    if config.env.history:
        shaping.append("env.action_repeat")
    if bool(earlier.agent.average) != bool(config.agent.average):
        shaping.append("agent.average")
    if "td_errors" in config.log.summaries:
        shaping.append("agent.batch_size")
    _require_same(source, old, new, shaping)
    before, now = probe(earlier, source.code), probe(config)
    if before.shapes != now.shapes:
        raise InputError(f"{config.env.id} has other observations or actions than {source.name} was trained on.")
    tabular = "table" in agent_info(config.agent.name).features
    if tabular and (axes := table_axes(earlier, before)) != table_axes(config, now):
        boxes = axes[: before.observations.numbers]
        raise InputError(
            f"To start from {source.name}, the table's rows must mean what they do there. "
            f"Set table.buckets to {format_value([axis.buckets for axis in boxes])} "
            f"and table.ranges to {format_value([[axis.low, axis.high] for axis in boxes])}."
        )


def _require_same(source: Run, old: dict[str, Any], new: dict[str, Any], keys: list[str]) -> None:
    for key in keys:
        if key in old and key in new and old[key] != new[key]:
            raise InputError(f"To start from {source.name}, {key} must be {format_value(old[key])}, as it is there.")
