"""The Python interface."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gymdeck.engine.config.request import build_request
from gymdeck.engine.errors import RunError
from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.runs import policies
from gymdeck.engine.runs.create import create_run
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.foreground import supervise
from gymdeck.engine.runs.home import Home


def load_policy(run_folder: str | os.PathLike[str], checkpoint: str | int = "best") -> Policy:
    """A run's "best" or "last" policy, or that of a numbered checkpoint."""
    return policies.load_policy(Run(Path(run_folder).expanduser()), checkpoint)


def train(
    preset: str | os.PathLike[str] | None = None,
    *,
    env: str | None = None,
    python: str | os.PathLike[str] | None = None,
    agent: str | None = None,
    seed: int | None = None,
    name: str | None = None,
    start_from: str | None = None,
    steps: int | None = None,
    episodes: int | None = None,
    minutes: float | None = None,
    set: Mapping[str, Any] | list[str] | None = None,
    home: str | os.PathLike[str] | None = None,
) -> dict[str, Any]:
    """Do what `gymdeck train` does, and return what it prints with --json.

    Raises InputError for a request that cannot work, and RunError if the run fails.
    """
    source = None if preset is None else os.fspath(preset)
    program = None if python is None else os.fspath(python)
    request = build_request(source, set or {}, env, agent, seed, start_from, steps, episodes, minutes, program)
    run = create_run(Home(home), request, name)
    supervise(run)
    if (status := run.status()).state == "failed":
        raise RunError(f"{run.name} failed: {status.error}")
    return status.as_dict()
