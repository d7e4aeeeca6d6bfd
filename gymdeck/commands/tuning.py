"""The tune command."""

import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from gymdeck.commands.options import (
    AgentOption,
    EnvOption,
    EpisodesOption,
    HomeOption,
    JsonOption,
    MinutesOption,
    PythonOption,
    SeedOption,
    SetOption,
    SourceArgument,
    StepsOption,
)
from gymdeck.commands.output import note, print_json, print_table
from gymdeck.commands.sweeping import ClusterOption, SweepNameOption
from gymdeck.engine.runs.home import Home
from gymdeck.engine.words import number
from gymdeck.progress import Progress

if TYPE_CHECKING:
    from gymdeck.engine.tuning.objective import Objective
    from gymdeck.engine.tuning.search import Outcome
    from gymdeck.engine.tuning.tune import Tuned

app = typer.Typer()


@app.command()
def tune(
    source: SourceArgument = None,
    trials: Annotated[
        int, typer.Option(metavar="N", min=1, max=1000, help="Total trials, including earlier ones.")
    ] = 20,
    search: Annotated[
        list[str] | None,
        typer.Option(metavar="section.key=LOW..HIGH|a,b", help="Search this instead of the default space. Repeatable."),
    ] = None,
    seeds: Annotated[int, typer.Option(metavar="N", min=1, max=100, help="New seeds to test the winner on.")] = 3,
    metric: Annotated[
        str, typer.Option(metavar="KEY", help="What to optimise: the return, or a number in info.")
    ] = "return",
    minimize: Annotated[bool, typer.Option("--minimize", help="Lower values of the metric are better.")] = False,
    name: SweepNameOption = None,
    cluster: ClusterOption = None,
    env: EnvOption = None,
    python: PythonOption = None,
    agent: AgentOption = None,
    seed: SeedOption = None,
    steps: StepsOption = None,
    episodes: EpisodesOption = None,
    minutes: MinutesOption = None,
    settings: SetOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Search for better settings, and save them as a preset. Repeat it to resume."""
    from gymdeck.engine.config.request import build_request
    from gymdeck.engine.runs.open_pool import open_pool
    from gymdeck.engine.tuning.objective import Objective
    from gymdeck.engine.tuning.space import parse_space
    from gymdeck.engine.tuning.tune import tune

    request = build_request(source, settings or [], env, agent, seed, None, steps, episodes, minutes, python)
    space, objective = parse_space(search or []), Objective(metric, minimize)
    with open_pool(Home(home), cluster) as pool, Progress() as progress:
        progress.show(0, "Searching")
        tuned = tune(
            pool,
            request,
            space,
            trials=trials,
            seeds=seeds,
            name=name,
            objective=objective,
            on_trial=_tell,
            on_check=progress.show_runs,
        )
    if not as_json:
        _print_result(tuned, seeds, objective)
        return
    check = {"winner_score": tuned.winner_score, "baseline_score": tuned.baseline_score, "seeds": seeds}
    print_json(
        {
            "name": tuned.name,
            "preset": tuned.preset.stem,
            "path": str(tuned.preset),
            "winner": tuned.winner,
            "check": {**check, "comparison": tuned.check.summaries},
            "trials": tuned.trials,
        }
    )


def _tell(outcome: Outcome) -> None:
    note(f"Trial {outcome.number}: {outcome.state}, {outcome.error or f'score {number(outcome.score)}'}")


def _print_result(tuned: Tuned, seeds: int, objective: Objective) -> None:
    from gymdeck.engine.analysis.notes import left_out
    from gymdeck.engine.runs.identity import plain_value

    keys = list(dict.fromkeys(key for trial in tuned.trials for key in trial.values))
    rows = [
        (
            str(trial.number),
            trial.state,
            number(trial.score),
            *(plain_value(trial.values.get(key, "–")) for key in keys),
        )
        for trial in tuned.trials
    ]
    print_table([("TRIAL", "STATE", "SCORE", *keys), *rows])
    winner, baseline = tuned.winner_score, tuned.baseline_score
    print(f"\nTrial {tuned.winner.number} won. A score is the evaluation {objective.metric}, averaged over the budget.")
    if winner is None or baseline is None:
        print("The check on new seeds is incomplete. The same command retries its runs that did not finish.")
        for line in left_out(tuned.check):
            print(line)
    else:
        verdict = "" if objective.merit(winner) > objective.merit(baseline) else " So it is no improvement."
        print(
            f"On new seeds ({seeds}) it scores {number(winner)}, and the starting settings {number(baseline)}.{verdict}"
        )
    metric = f" --metric {shlex.quote(objective.metric)}" * (objective.metric != "return")
    print(f"Saved as {tuned.preset}\n  gymdeck compare {tuned.name}-check{metric}\n  gymdeck train {tuned.preset.stem}")
