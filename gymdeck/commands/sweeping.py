"""The sweep command."""

from pathlib import Path
from typing import Annotated

import typer

from gymdeck.commands.comparing import print_comparison
from gymdeck.commands.options import (
    AgentOption,
    EnvOption,
    EpisodesOption,
    FromOption,
    HomeOption,
    JsonOption,
    MinutesOption,
    PythonOption,
    SourceArgument,
    StepsOption,
)
from gymdeck.commands.output import note, print_json, print_table
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.status import Status

app = typer.Typer()

SweepNameOption = Annotated[
    str | None, typer.Option("--name", metavar="NAME", help="Default: a name derived from the arguments.")
]
ClusterOption = Annotated[
    str | None, typer.Option("--cluster", metavar="ADDRESS", help="Train on the Dask cluster with this scheduler.")
]


@app.command()
def sweep(
    source: SourceArgument = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="section.key=a,b", help="Values to try. Repeatable.")
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Seeds for each setting. Default: the file's, or 1.")
    ] = None,
    name: SweepNameOption = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait, then compare. Ctrl-C saves and stops the runs.")] = False,
    cluster: ClusterOption = None,
    env: EnvOption = None,
    python: PythonOption = None,
    agent: AgentOption = None,
    seed: Annotated[
        str | None, typer.Option("--seed", metavar="N", help="The first seed; the others count up from it.")
    ] = None,
    start_from: FromOption = None,
    steps: StepsOption = None,
    episodes: EpisodesOption = None,
    minutes: MinutesOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train a grid of settings times seeds. Repeat it to finish what is missing."""
    from gymdeck.engine.config.grid import parse_grid, split_grid
    from gymdeck.engine.config.request import build_request
    from gymdeck.jobs import check_no_failures, run_sweep

    fixed, grid = split_grid(parse_grid(settings or []))
    request = build_request(source, fixed, env, agent, seed, start_from, steps, episodes, minutes, python)
    found = run_sweep(Home(home), request, grid, seeds, name, wait=wait, cluster=cluster)
    if as_json:
        print_json(found)
    elif wait:
        from gymdeck.engine.analysis.compare import compare_runs

        print_comparison(compare_runs(Run(Path(status.folder)) for status in found["runs"]))
    else:
        _print_states(found["runs"])
        note(f"Follow them with `gymdeck`, then: gymdeck compare {found['name']}")
    if wait:
        check_no_failures(found)


def stop_sweep(home: Home, name: str, as_json: bool) -> None:
    from gymdeck.engine.runs.pool import stop_all
    from gymdeck.engine.runs.sweep import sweep_runs

    stop_all(runs := sweep_runs(home, name))
    statuses = [run.status() for run in runs]
    if as_json:
        print_json({"name": name, "runs": statuses})
    else:
        _print_states(statuses)


def _print_states(statuses: list[Status]) -> None:
    print_table([("NAME", "STATE"), *((status.name, status.state) for status in statuses)])
