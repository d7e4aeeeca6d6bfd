"""Refusing NAF's convolutions, imagination and safe exploration where they cannot work."""

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.errors import InputError


def check_variants(config: Config, env_spec: EnvironmentSpec) -> None:
    seen, env = env_spec.observations, config.env
    if config.naf.convolutions and seen.image:
        raise InputError(f"naf.convolutions are 1-D, but {env.id} gives images. Use agent.convolutions.")
    if config.imagination.updates and (seen.image or seen.counts):
        raise InputError(f"Imagination needs observations that are plain numbers; {env.id} has images or categories.")
    if config.imagination.updates and env.masks:
        raise InputError(
            "Imagination cannot tell which actions are legal in the states that it makes up. Set env.masks=false."
        )
    if config.agent.memory and (config.imagination.updates or config.safety.estimates_risk):
        raise InputError("agent.memory cannot be combined with imagination or safe exploration.")
    if config.safety.estimates_risk and seen.image:
        raise InputError(f"The risk of a fall cannot be learned from images, which {env.id} gives.")
    if config.safety.estimates_risk and env.falls == "none":
        raise InputError("Safe exploration needs env.falls, which says what a fall is.")
