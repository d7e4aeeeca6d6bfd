"""Baselines: runs that never train, and whose policy is the user's function or random play."""

from contextlib import closing

import numpy as np

from gymdeck.engine.config.request import BUDGETS, Request
from gymdeck.engine.config.schema import SETTINGS, split_argument, with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.probe import holding_code
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.errors import InputError
from gymdeck.engine.evaluation.evaluate import Report, episode_seeds, play
from gymdeck.engine.evaluation.results import Evaluation
from gymdeck.engine.planning.resolve import resolve_with_spec
from gymdeck.engine.policy.inputs import Inputs, Scaling
from gymdeck.engine.policy.network import Network
from gymdeck.engine.policy.policy import Policy, PolicySpec
from gymdeck.engine.policy.scorers import open_scorer
from gymdeck.engine.policy.store import save_policy
from gymdeck.engine.processes import cores
from gymdeck.engine.runs.config_record import write_trained
from gymdeck.engine.runs.create import name_in_use, store_run
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home, check_name
from gymdeck.engine.runs.status import Status

RANDOM = "random"


@holding_code()
def create_baseline(
    home: Home,
    rule: str,
    request: Request,
    name: str | None,
    *,
    episodes: int | str | None,
    seed: int | str,
    report: Report,
) -> Evaluation:
    """Score `rule`, which is "random" or refers to a function, and store it. One that fails leaves nothing behind."""
    if rule != RANDOM and ":" not in rule:
        raise InputError(f"A baseline is FILE.py:function, package.module:function or {RANDOM}, not {rule!r}.")
    if "env.id" not in request.values:
        raise InputError("Name the environment that the baseline plays, with --env.")
    for key in request.checked_values():
        if SETTINGS[split_argument(key)[0]].role == "recipe" or key.startswith(("run.", "eval.")):
            raise InputError(f"{key} has no effect on a baseline. Give its environment arguments as env.kwargs.NAME.")
    if name is not None and (home.path / check_name(name)).exists():
        raise name_in_use(name)
    values = {"agent.name": RANDOM, "agent.rule": "" if rule == RANDOM else rule}
    config, env_spec = resolve_with_spec(request.with_defaults(values))
    config = with_values(config, {**dict.fromkeys((*BUDGETS, "run.patience"), 0), "eval.target": None})
    seeds = episode_seeds(seed, config.eval.target_episodes if episodes is None else episodes)
    policy, results = _policy(config, env_spec), []

    def score(draft: Run, status: Status) -> None:
        with closing(open_scorer(config, draft.code, len(seeds), cores())) as scorer:
            results.append(result := play(scorer, config, draft.code, policy, seeds, name or status.agent, report))
        result.write(draft.baseline_file)
        save_policy(draft.best_file, policy)
        write_trained(draft, config, 0)
        status.state, status.progress, status.best_return = "finished", 1.0, result.report()["mean_return"]

    run = store_run(home, config, name, complete=score)
    results[0].name = run.name
    return results[0]


def _policy(config: Config, env_spec: EnvironmentSpec) -> Policy:
    """It acts at random. Where there is a rule, the host plays that in place of these actions."""
    env, nothing = config.env, np.zeros(0, np.float32)
    network, inputs = Network((), "random"), Inputs.of(config, env_spec)
    spec = PolicySpec(env_spec, inputs, network, env.action_repeat, env.history, env.frame_stack)
    return Policy(spec, nothing, Scaling(nothing, nothing))
