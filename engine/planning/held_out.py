"""Trying the environment that `eval.kwargs` gives evaluation, and fitting a run to it."""

from typing import Any

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.probe import tried
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.errors import InputError


def held_out_defaults(config: Config, env_spec: EnvironmentSpec) -> dict[str, Any]:
    """Its time limit and target. Raises InputError if the run's policy could not play it."""
    trained = tried(config)
    try:
        facts, traits, _ = tried(config.for_evaluation())
    except InputError as error:
        raise InputError(f"With eval.kwargs: {error}") from None
    facts.check_like(env_spec, "With eval.kwargs, the environment")
    if "machine" in (traits.exclusive, trained.traits.exclusive):
        raise InputError(
            "Only one copy of the environment can exist, so evaluation cannot have other arguments. "
            "Leave out eval.kwargs, and use `gymdeck eval --set` afterwards."
        )
    if config.env.masks and not traits.masks:
        raise InputError("With eval.kwargs, the environment has no action masks, which the policy needs.")
    return {"eval.max_episode_steps": facts.limit_beside(trained.facts, 0), "eval.target": facts.threshold}
