"""Scoring several runs on the same episodes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from gymdeck.engine.archive import DamagedError
from gymdeck.engine.config.request import Request
from gymdeck.engine.config.schema import check_value
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import Episode
from gymdeck.engine.envs.figures import info_columns, summarize
from gymdeck.engine.envs.notices import cut_notice
from gymdeck.engine.envs.probe import holding_code
from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.evaluation.results import Evaluation, result_file
from gymdeck.engine.evaluation.stage import Setup, checked_changes, fitted, open_stage, set_up
from gymdeck.engine.evaluation.task import task_of
from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.policy.scoring import Scorer
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import check_name
from gymdeck.engine.runs.policies import load_policy

# It gets the share of the work that is done, and a few words on it.
Report = Callable[[float, str], None]


class Evaluated(NamedTuple):
    results: list[Evaluation]
    # Why each of the other runs could not be scored, by name.
    left_out: dict[str, str]


def episode_seeds(first: int | str, episodes: int | str) -> range:
    start = check_value("run.seed", first)
    return range(start, start + check_value("eval.episodes", episodes))


@holding_code()
def evaluate(
    runs: Sequence[Run],
    request: Request,
    *,
    episodes: int | str | None,
    seed: int | str,
    checkpoint: str,
    latest_code: bool,
    save: str | None,
    report: Report,
) -> Evaluated:
    """`request` has any changes to the environment. A run that cannot be played is left out, unless all are."""
    changes, errors, setups = checked_changes(request), dict[str, InputError | RunError](), []
    if save is not None:
        check_name(save)
    for run in runs:
        with _noting(errors, [run]):
            load_policy(run, _checkpoint(run.config(), checkpoint))
            setups.append(set_up(run, changes, latest_code))
    usual = max((setup.config.eval.target_episodes for setup in setups), default=1)
    seeds, results = episode_seeds(seed, usual if episodes is None else episodes), dict[str, Evaluation]()

    def show(share: float, words: str) -> None:
        report((len(results) + share) / len(setups), words)

    for group in _alike(setups):
        with _noting(errors, [each.run for each in group]), open_stage(group[0], bool(changes), len(seeds)) as stage:
            for setup in group:
                run, run_steps = setup.run, setup.run.status().env_steps
                which = _checkpoint(setup.config, checkpoint)
                policy = fitted(load_policy(run, which), setup, stage, changes)
                result = play(stage.scorer, setup.config, stage.code, policy, seeds, run.name, show)
                result.checkpoint, result.run_steps, result.notices = which, run_steps, setup.notices + result.notices
                if save is not None:
                    result.write(result_file(run, save))
                results[run.name] = result
    if not results:
        raise next(iter(errors.values()))
    left_out = {name: str(error) for name, error in errors.items() if name not in results}
    return Evaluated([results[run.name] for run in runs if run.name in results], left_out)


def play(
    scorer: Scorer, config: Config, code: Path, policy: Policy, seeds: range, name: str, report: Report
) -> Evaluation:
    played: list[Episode] = []
    report(0, f"{name}: 0 of {len(seeds):,} episodes")
    for chunk in scorer.play(policy, seeds):
        played += chunk
        report(len(played) / len(seeds), f"{name}: {len(played):,} of {len(seeds):,} episodes")
    info = info_columns([episode.info for episode in played])
    gaps = [
        f"The mean of {key} is over the {len(column) - missing:,} of {len(column):,} episodes that report a finite one."
        for key, column in info.items()
        if (missing := column.count(None))
    ]
    return Evaluation(
        name=name,
        checkpoint="best",
        env_steps=policy.env_steps,
        run_steps=policy.env_steps,
        task=task_of(config, policy.spec.env_spec.max_episode_steps, code),
        seed=seeds[0],
        returns=[episode.score for episode in played],
        lengths=[episode.steps for episode in played],
        info=info,
        figures=summarize(config, (episode.figures for episode in played)),
        notices=cut_notice(played) + gaps[:3] + [f"{len(gaps) - 3} more numbers have such gaps."] * (len(gaps) > 3),
    )


@contextmanager
def _noting(errors: dict[str, InputError | RunError], runs: Sequence[Run]) -> Iterator[None]:
    """Bad input and damage leave runs out. An environment that fails ends the whole evaluation."""
    try:
        yield
    except (InputError, DamagedError) as error:
        errors |= dict.fromkeys((run.name for run in runs), error)


def _alike(setups: Sequence[Setup]) -> list[list[Setup]]:
    """Those that can share a stage."""
    groups = defaultdict(list)
    for setup in setups:
        config = setup.config
        key = [config.env, config.atari, config.agent.rule, task_of(config, 0, setup.code).files]
        groups[msgspec.json.encode(key, order="sorted")].append(setup)
    return list(groups.values())


def _checkpoint(config: Config, asked: str) -> str:
    """A baseline has only one policy."""
    return "best" if config.is_baseline else asked
