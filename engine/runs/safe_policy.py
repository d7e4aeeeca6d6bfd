"""Copying the safe policy into a new run's folder."""

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.probe import probe
from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home


def copy_safe_policy(home: Home, run: Run, config: Config) -> None:
    # Imported here because few runs need it, and the commands have to start quickly.
    from gymdeck.engine.policy.inputs import Inputs
    from gymdeck.engine.policy.store import save_policy
    from gymdeck.engine.runs.policies import load_policy

    name, _, which = config.safety.policy.partition(":")
    policy, env_spec = load_policy(home.run(name), which or "best"), probe(config)
    spec = policy.spec
    if spec.network.head == "random":
        raise InputError(f"{name} acts at random, so it cannot be the safe policy.")
    if spec.network.memory:
        raise InputError(f"{name} has memory, so it cannot take over in the middle of an episode.")
    if spec.env_spec.actions.masked and not config.env.masks:
        raise InputError(f"The safe policy {name} needs action masks, which this run does not have.")
    if spec.env_spec.shapes != env_spec.shapes:
        raise InputError(f"{config.env.id} has other observations or actions than the safe policy {name}.")
    if (spec.frame_stack, spec.inputs.slots) != (config.env.frame_stack, Inputs.of(config, env_spec).slots):
        raise InputError(
            f"The safe policy {name} sees another span of observations. "
            "Use its env.frame_stack and env.history, and with history its env.action_repeat."
        )
    save_policy(run.safe_file, policy)
