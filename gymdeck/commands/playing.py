"""Commands that play a run's policy: eval and video."""

import statistics
from pathlib import Path
from typing import Annotated

import typer

from gymdeck.commands.options import CheckpointOption, HomeOption, JsonOption, LatestCodeOption, RunArgument
from gymdeck.commands.output import note, print_json
from gymdeck.engine.processes import cores, take_stdout
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home
from gymdeck.engine.words import number

app = typer.Typer()

FirstSeedOption = Annotated[
    str, typer.Option("--seed", metavar="N", help="Seed of the first episode; the others count up from it.")
]


@app.command("eval")
def evaluate(
    name: RunArgument,
    episodes: Annotated[str | None, typer.Option(metavar="N", help="Default: the run's eval.target_episodes.")] = None,
    seed: FirstSeedOption = "0",
    checkpoint: CheckpointOption = "best",
    latest_code: LatestCodeOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a run's policy on new episodes."""
    from gymdeck.engine.envs.figures import summarize
    from gymdeck.engine.envs.notices import cut_notice
    from gymdeck.engine.policy.scorers import open_scorer
    from gymdeck.engine.policy.scoring import score
    from gymdeck.engine.runs.policies import load_policy

    run = Home(home).run(name)
    config = run.config()
    seeds = _seeds(seed, episodes or config.eval.target_episodes)
    policy = load_policy(run, checkpoint)
    code, notices = _code(run, latest_code)
    played = score(open_scorer(config, code, len(seeds), cores()), policy, seeds)
    notices += _told(cut_notice(played))
    scores = [episode.score for episode in played]
    result = {
        "name": run.name,
        "checkpoint": checkpoint,
        "env_steps": policy.env_steps,
        "seed": seeds[0],
        "episodes": len(scores),
        "mean_return": (mean := statistics.fmean(scores)),
        "std_return": (deviation := statistics.pstdev(scores)),
        "min_return": min(scores),
        "max_return": max(scores),
        "mean_length": statistics.fmean(episode.steps for episode in played),
        **summarize(config, (episode.figures for episode in played)),
        "returns": scores,
        "notices": notices,
    }
    if as_json:
        print_json(result)
    else:
        print(
            f"{run.name}: mean return {number(mean)} ± {number(deviation)} over {len(scores):,} episodes "
            f"(from {number(min(scores))} to {number(max(scores))}), with the policy of step {policy.env_steps:,}"
            + ("" if result["success_rate"] is None else f"; {result['success_rate']:.0%} succeeded")
        )


@app.command()
def video(
    name: RunArgument,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE.mp4|gif", help="Default: RUN.mp4.")
    ] = None,
    episodes: Annotated[str, typer.Option(metavar="N", help="Episodes to record.")] = "1",
    seed: FirstSeedOption = "0",
    checkpoint: CheckpointOption = "best",
    latest_code: LatestCodeOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record a run's policy. Needs no display."""
    from gymdeck.engine.export.video import record_video
    from gymdeck.engine.runs.policies import load_policy

    run = Home(home).run(name)
    seeds, path = _seeds(seed, episodes), output or Path(f"{run.name}.mp4")
    policy = load_policy(run, checkpoint)
    code, notices = _code(run, latest_code)
    with take_stdout():
        scores, more = record_video(run, policy, path, episodes=len(seeds), seed=seeds[0], code=code)
    notices += _told(more)
    if as_json:
        print_json(
            {"name": run.name, "path": str(path), "episodes": len(scores), "returns": scores, "notices": notices}
        )
    else:
        print(f"Wrote {path} (return {', '.join(map(number, scores))}).")


def _code(run: Run, latest: bool) -> tuple[Path, list[str]]:
    from gymdeck.engine.runs.code import code_to_play

    code, notices = code_to_play(run, latest)
    return code, _told(notices)


def _told(notices: list[str]) -> list[str]:
    for notice in notices:
        note(notice)
    return notices


def _seeds(seed: str, episodes: str | int) -> range:
    from gymdeck.engine.config.schema import check_value

    first = check_value("run.seed", seed)
    return range(first, first + check_value("eval.episodes", episodes))
