"""Setting up the environment that a stored policy is scored on: its run's own, or one that the user changes."""

import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from gymdeck.engine.config.request import Request
from gymdeck.engine.config.schema import split_argument, with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.frozen import read_frozen
from gymdeck.engine.envs.hosts import Facts
from gymdeck.engine.envs.originals import edited_files
from gymdeck.engine.envs.probe import open_hosts, staged, tried
from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.evaluation.task import file_of
from gymdeck.engine.planning.interpreter import with_python
from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.policy.scorers import open_scorer
from gymdeck.engine.policy.scoring import Scorer
from gymdeck.engine.processes import cores
from gymdeck.engine.runs.code import code_to_play
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.tasks.catalog import is_built_in

_LIMIT = "env.max_episode_steps"
_CHANGEABLE = ("env.id", "env.python", "env.kwargs", _LIMIT)


class Setup(NamedTuple):
    """How one run is to be played."""

    run: Run
    # With the environment to play, and its folder of code.
    config: Config
    code: Path
    notices: list[str]


class Stage(NamedTuple):
    """An open environment, which every run with the same setup can use."""

    scorer: Scorer
    code: Path
    # None unless the user changed the environment.
    facts: Facts | None


def checked_changes(request: Request) -> dict[str, Any]:
    changes = request.checked_values()
    for key in changes:
        if split_argument(key)[0] not in _CHANGEABLE:
            raise InputError(f"A trained policy keeps its {key}. Only env.kwargs.NAME and {_LIMIT} can be set here.")
    return changes


def set_up(run: Run, changes: Mapping[str, Any], latest: bool) -> Setup:
    """Another `env.id` takes the user's files as they are now. Other arguments keep to the run's own copies."""
    config = run.config().for_evaluation()
    if "env.id" not in changes:
        if is_built_in(config.env.id, config.env.python) and "env.python" in changes:
            changes = {"env.id": config.env.id, **changes}
        else:
            config = with_values(config, changes)
            config = with_python(config, True) if "env.python" in changes else config
            return Setup(run, config, *code_to_play(run, latest))
    frozen, notices = read_frozen(run.code), []
    if (
        frozen
        and frozen.env
        and not latest
        and file_of(config.agent.rule, frozen.env) in edited_files(frozen, run.code)
    ):
        raise InputError(f"The function of {run.name} was edited. Make a new baseline, or add --latest-code.")
    if _name(changes["env.id"]) != _name(config.env.id):
        if dropped := [name for name in config.env.kwargs if f"env.kwargs.{name}" not in changes]:
            notices.append(
                f"Another environment does not get the run's own {', '.join(dropped)}. --set passes arguments."
            )
        config = with_values(config, {"env.kwargs": {}, "env.falls": "none"})
    # A policy holds all of its agent, whose file need not exist any more.
    config = with_python(with_values(config, {"agent.name": "random", **changes}), True)
    code = staged(config, keeps_normalisers=frozen.keeps_normalisers if frozen else not config.env.processes)
    return Setup(run, config, code or run.code, notices)


@contextmanager
def open_stage(setup: Setup, changed: bool, episodes: int) -> Iterator[Stage]:
    config, code, facts = setup.config, setup.code, None
    with tempfile.TemporaryDirectory(prefix="gymdeck-") as folder:
        if changed:
            code = _linked(code, Path(folder, "code"))
            try:
                with open_hosts(config, code, 1, 1) as hosts:
                    facts = hosts.facts
            except RunError as error:
                raise InputError(str(error)) from None
        with closing(open_scorer(config, code, episodes, cores())) as scorer:
            yield Stage(scorer, code, facts)


def fitted(policy: Policy, setup: Setup, stage: Stage, changes: Mapping[str, Any]) -> Policy:
    """The policy with the time limit of a changed environment. Raises InputError if it cannot play that."""
    if not stage.facts:
        return policy
    run, env_spec = setup.run, policy.spec.env_spec
    stage.facts.check_like(env_spec, f"For {run.name}, the environment")
    limit = changes.get(_LIMIT) or _own_limit(run, stage.facts, env_spec.max_episode_steps)
    spec = replace(policy.spec, env_spec=replace(env_spec, max_episode_steps=limit))
    return Policy(spec, policy.weights, policy.scaling, policy.env_steps)


def _own_limit(run: Run, facts: Facts, usual: int) -> int:
    """`usual` is the policy's, which goes with the environment of the run's evaluations."""
    config = run.config()
    trained = tried(config, run.code).facts
    if config.eval.kwargs and config.eval.max_episode_steps:
        with open_hosts(config.for_evaluation(), run.code, 1, 1) as hosts:
            if hosts.facts.limit == facts.limit:
                return usual
        usual = config.env.max_episode_steps
    return facts.limit_beside(trained, usual)


def _name(env_id: str) -> str:
    """Without the file or module that it is taken from."""
    return env_id.rpartition(":")[2]


def _linked(code: Path, folder: Path) -> Path:
    """A stand-in for a run's code. Files that only the new arguments lead to are copied into it, as they are now."""
    if not (frozen := read_frozen(code)):
        return code
    ignore = shutil.ignore_patterns("*-diverted")
    shutil.copytree(code, folder, copy_function=lambda file, link: Path(link).symlink_to(file), ignore=ignore)
    frozen.frozen_at = time.time()
    frozen.write(folder)
    return folder
