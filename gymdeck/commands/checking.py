"""The check command."""

import statistics
from typing import TYPE_CHECKING, Annotated

import typer

from gymdeck.commands.options import EnvOption, HomeOption, JsonOption, PythonOption, SetOption, SourceArgument
from gymdeck.commands.output import print_json, print_table
from gymdeck.engine.runs.home import Home
from gymdeck.engine.words import number

if TYPE_CHECKING:
    from gymdeck.engine.envs.report import Report

app = typer.Typer()

_MOST_SHOWN = 8
_COPIES = {
    "nothing": "are independent",
    "process": "share state, so each gets a process of its own",
    "machine": "cannot exist side by side, so training and evaluation take turns on one",
}


@app.command()
def check(
    source: SourceArgument = None,
    env: EnvOption = None,
    python: PythonOption = None,
    settings: SetOption = None,
    seconds: Annotated[float, typer.Option(metavar="N", min=0, help="The most time for random play.")] = 3.0,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Try an environment, and report on it. Trains nothing."""
    from gymdeck.engine.config.request import build_request
    from gymdeck.engine.envs.report import report_on
    from gymdeck.engine.planning.lineup import line_up

    request = build_request(source, settings or [], env, python=python)
    lineup = line_up(request, Home(home).path)
    report = report_on(lineup.first, seconds)
    report.recipes = list(lineup.configs) if len(lineup.configs) > 1 else []
    if as_json:
        print_json(report)
    else:
        print_table([row for row in _rows(report) if row[1]])


def _rows(report: Report) -> list[tuple[str, str]]:
    ranges = [f"{name} {number(low)} to {number(high)}" for name, (low, high) in report.observation_ranges.items()]
    waiting = f", {report.waiting_share:.0%} of it waiting" if report.waiting_share > 0.25 else ""
    played = "no episode ended in the time; --seconds gives more"
    if returns := report.random_returns:
        played = (
            f"mean return {number(report.random_return)} ± {number(statistics.pstdev(returns))} "
            f"over {len(returns)} episodes of {number(report.random_length)} steps"
        )
    history = "depend on earlier ones, so one copy plays an evaluation in order" if report.history else ""
    if report.carried:
        history += f" (it keeps {_some(report.carried)})"
    resume = "exact" if report.restorable else "not exact: it keeps its history in something that cannot be saved"
    return [
        ("environment", report.env),
        ("python", f"{report.python} ({report.python_version})"),
        ("observations", " ".join(report.observation_space.split())[:300]),
        ("seen", _some(ranges)),
        ("actions", " ".join(report.action_space.split())[:300]),
        ("masks", f"from {report.masks}" if report.masks else ""),
        ("goals", "found, so off-policy agents use hindsight replay" if report.hindsight else ""),
        (
            "time limit",
            f"{report.max_episode_steps:,} steps" + ("" if report.has_time_limit else ", by default"),
        ),
        ("target", "" if report.target is None else number(report.target)),
        ("speed", f"{number(report.steps_per_second)} steps a second in one copy{waiting}"),
        ("random play", played),
        ("copies", _COPIES[report.exclusive] + (f": {report.evidence}" if report.evidence else "")),
        ("episodes", history or "do not depend on earlier ones"),
        (
            "resume",
            resume if report.repeatable else "restarts episodes in progress: a seed does not repeat one",
        ),
        ("training", f"{report.agent}, with env.count = {report.copies} and env.processes = {report.processes}"),
        ("race", ", ".join(report.recipes)),
        ("frozen", _some(report.copied)),
        ("fingerprinted", _some(report.fingerprinted)),
        ("variables", _some(report.variables)),
        *(("note", text) for text in report.notes),
    ]


def _some(texts: list[str]) -> str:
    return ", ".join(texts[:_MOST_SHOWN]) + (f" and {len(texts) - _MOST_SHOWN} more" if texts[_MOST_SHOWN:] else "")
