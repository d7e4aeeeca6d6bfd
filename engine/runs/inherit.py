"""Copying what a new run takes from earlier ones, so that its folder stands alone."""

import shutil

from gymdeck.engine.config.schema import flatten, format_value
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.probe import probe
from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.checkpoints import find_checkpoint
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.safe_policy import copy_safe_policy

# Settings that fix the shapes and the meaning of the weights.
_SHAPING = (
    "layers",
    "convolutions",
    "agent.name",
    "agent.activation",
    "agent.motion",
    "agent.layer_norm",
    "agent.critics",
    "agent.quantiles",
    "agent.dueling",
    "agent.atoms",
    "env.history",
    "env.frame_stack",
    "env.normalize",
    "naf.policy",
    "naf.policy_on_trunk",
    "table.buckets",
)


def inherit(home: Home, run: Run, config: Config) -> None:
    if config.safety.estimates_risk and not config.safety.learning_rate and not _inherits_risk(home, config):
        raise InputError("With a safety.learning_rate of 0, start --from a run that learned the risk.")
    if config.run.start_from:
        name, _, which = config.run.start_from.partition(":")
        source = home.run(name)
        _check_same_networks(source, config)
        shutil.copy(find_checkpoint(source, which or "last").path, run.start_file)
    if config.safety.policy:
        copy_safe_policy(home, run, config)


def _inherits_risk(home: Home, config: Config) -> bool:
    name = config.run.start_from.partition(":")[0]
    return bool(name) and home.run(name).config().safety.estimates_risk


def _check_same_networks(source: Run, config: Config) -> None:
    earlier = source.config()
    old, new = flatten(earlier), flatten(config)
    for key in old:
        shaping = key.endswith(_SHAPING) or (key == "env.action_repeat" and config.env.history)
        if shaping and key in new and old[key] != new[key]:
            raise InputError(f"To start from {source.name}, {key} must be {format_value(old[key])}, as it is there.")
    if probe(earlier, source.code).shapes != probe(config).shapes:
        raise InputError(f"{config.env.id} has other observations or actions than {source.name} was trained on.")
