"""Choosing the Python in which a new run's environment runs."""

import sys
from contextlib import suppress

from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.notebook import is_from_notebook
from gymdeck.engine.envs.probe import probe
from gymdeck.engine.envs.python import active_python, check_python
from gymdeck.engine.errors import InputError
from gymdeck.engine.tasks.catalog import family_of, is_built_in


def with_python(config: Config, asked_for: bool) -> Config:
    """Settle `env.python`. Unless its environment was `asked_for`, a preset keeps the Python it was tuned in."""
    env, rule = config.env, config.agent.rule
    if rule and family_of(env.id).built_in_only:
        raise InputError(f"{env.id} runs on gymdeck's own emulator, where no function of yours can play it.")
    python = check_python(env.python) if env.python else _default(config, asked_for)
    # A notebook's code needs the packages of its kernel, and a rule needs a host, as built-in tasks do not.
    if is_from_notebook(env.id) or is_from_notebook(rule) or (rule and is_built_in(env.id, python)):
        python = python or sys.executable
    return with_values(config, {"env.python": python})


def _default(config: Config, asked_for: bool) -> str:
    env = config.env
    if family_of(env.id).built_in_only or not (asked_for or ":" in env.id) or not (python := active_python()):
        return ""
    try:
        probe(with_values(config, {"env.python": python}))
    except InputError:
        # Their Python may lack what one of Gymnasium's own tasks needs, such as Box2D.
        with suppress(InputError):
            if ":" not in env.id and probe(config):
                return ""
        raise
    return python
