"""Commands that play a policy: eval, baseline and video."""

from pathlib import Path
from typing import Annotated, Any

import typer

from gymdeck.commands.options import (
    CheckpointOption,
    EnvOption,
    HomeOption,
    JsonOption,
    LatestCodeOption,
    NameOption,
    PythonOption,
    RunArgument,
    RunsArgument,
)
from gymdeck.commands.output import note, print_json, print_table
from gymdeck.engine.processes import take_stdout
from gymdeck.engine.runs.home import Home
from gymdeck.engine.words import number
from gymdeck.reports import describe_score, score_rows

app = typer.Typer()

FirstSeedOption = Annotated[
    str, typer.Option("--seed", metavar="N", help="Seed of the first episode; the others count up from it.")
]
ArgumentsOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="env.kwargs.key=value", help="Change the environment. Repeatable."),
]


@app.command("eval")
def evaluate(
    names: RunsArgument,
    episodes: Annotated[
        str | None, typer.Option(metavar="N", help="Default: the largest eval.target_episodes of the runs.")
    ] = None,
    seed: FirstSeedOption = "0",
    checkpoint: CheckpointOption = "best",
    env: Annotated[
        str | None, typer.Option("--env", metavar="ID|package:ID|file.py:Name", help="Play another environment.")
    ] = None,
    python: Annotated[
        str | None, typer.Option("--python", metavar="PATH", help="Run the environment in another Python.")
    ] = None,
    settings: ArgumentsOption = None,
    save: Annotated[
        str | None, typer.Option(metavar="NAME", help="Store the result with each run, for `compare --on NAME`.")
    ] = None,
    latest_code: LatestCodeOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score the policies of runs, sweeps and baselines, all on the same new episodes."""
    from gymdeck.jobs import evaluate_runs

    options: dict[str, Any] = {"episodes": episodes, "seed": seed, "checkpoint": checkpoint, "save": save}
    found = evaluate_runs(Home(home), names, env, python, settings or [], latest_code=latest_code, **options)
    if as_json:
        print_json(found)
    elif isinstance(found, dict):
        print(describe_score(found))
    else:
        print_table(score_rows(found))
    if save is not None and not as_json:
        note(f"Saved as {save}. For intervals and differences: gymdeck compare {' '.join(names)} --on {save}")


@app.command()
def baseline(
    rule: Annotated[str, typer.Argument(metavar="FILE.py:function|random")],
    env: EnvOption = None,
    name: NameOption = None,
    python: PythonOption = None,
    settings: ArgumentsOption = None,
    episodes: Annotated[str | None, typer.Option(metavar="N", help="Episodes to score it on. Default: 100.")] = None,
    seed: FirstSeedOption = "0",
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a function from an observation to an action, or random play, and keep it as a run."""
    from gymdeck.jobs import add_baseline

    found = add_baseline(Home(home), rule, env, python, settings or [], name, episodes=episodes, seed=seed)
    if as_json:
        print_json(found)
    else:
        print(describe_score(found))


@app.command()
def video(
    name: RunArgument,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE.mp4|gif", help="Default: RUN.mp4.")
    ] = None,
    episodes: Annotated[str, typer.Option(metavar="N", help="Episodes to record.")] = "1",
    seed: FirstSeedOption = "0",
    checkpoint: CheckpointOption = "best",
    settings: ArgumentsOption = None,
    latest_code: LatestCodeOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record a run's policy. Needs no display."""
    from gymdeck.engine.config.request import build_request
    from gymdeck.engine.evaluation.evaluate import episode_seeds
    from gymdeck.engine.evaluation.stage import checked_changes, fitted, open_stage, set_up
    from gymdeck.engine.export.video import record_video
    from gymdeck.engine.runs.policies import load_policy

    run, changes = Home(home).run(name), checked_changes(build_request(None, settings or []))
    seeds, path = episode_seeds(seed, episodes), output or Path(f"{run.name}.mp4")
    policy, setup = load_policy(run, checkpoint), set_up(run, changes, latest_code)
    with take_stdout(), open_stage(setup, bool(changes), len(seeds)) as stage:
        policy = fitted(policy, setup, stage, changes)
        scores, more = record_video(
            run, policy, path, episodes=len(seeds), seed=seeds[0], config=setup.config, code=stage.code
        )
    for notice in (notices := setup.notices + more):
        note(notice)
    if as_json:
        print_json(
            {"name": run.name, "path": str(path), "episodes": len(scores), "returns": scores, "notices": notices}
        )
    else:
        print(f"Wrote {path} (return {', '.join(map(number, scores))}).")
