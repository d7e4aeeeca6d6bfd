"""The sweep command."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
from gymdeck.commands.progress import progress_bar
from gymdeck.engine.errors import RunError
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.status import Status
from gymdeck.engine.words import number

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
    from gymdeck.engine.config.grid import parse_grid
    from gymdeck.engine.config.request import build_request
    from gymdeck.engine.runs.open_pool import open_pool
    from gymdeck.engine.runs.pool import stop_all
    from gymdeck.engine.runs.sweep import store_sweep

    given = parse_grid(settings or [])
    fixed = {key: values[0] for key, values in given.items() if len(values) == 1}
    request = build_request(source, fixed, env, agent, seed, start_from, steps, episodes, minutes, python)
    grid = {key: values for key, values in given.items() if key not in fixed}
    with open_pool(Home(home), cluster) as pool:
        with progress_bar() as show_race:
            stored = store_sweep(Home(home), request, grid, seeds, name, show_race)
        try:
            pool.submit(missing := stored.missing())
            note(f"{stored.name}: queued {len(missing)} of {len(stored.runs)} runs.")
            for left_out, reason in stored.left_out.items():
                note(f"Left out {left_out}: {reason}")
            if stored.others:
                note(f"It also has {len(stored.others)} earlier runs, with other settings, seeds or code.")
            if wait:
                with batch_progress() as show:
                    statuses = pool.wait(stored.runs, show)
            else:
                statuses = [run.status() for run in stored.runs]
        except KeyboardInterrupt:
            note("Saving and stopping the runs. The same command continues them.")
            stop_all(stored.runs)
            raise

    if as_json:
        queued = [run.name for run in missing]
        print_json({"name": stored.name, "queued": queued, "left_out": stored.left_out, "runs": statuses})
    elif wait:
        from gymdeck.engine.analysis.compare import compare_runs

        print_comparison(compare_runs(run for run in stored.runs if run.path.exists()))
    else:
        _print_states(statuses)
        note(f"Follow them with `gymdeck`, then: gymdeck compare {stored.name}")
    if wait and (failed := [status for status in statuses if status.state == "failed"]):
        raise RunError(f"{len(failed)} of {len(statuses)} runs failed. {failed[0].name}: {failed[0].error}")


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


@contextmanager
def batch_progress(first_words: str = "") -> Iterator[Callable[[list[Status]], None]]:
    """A function that shows how runs stand: a line for each that ends and, on a terminal, a live count."""
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True)
    states: dict[str, str] = {}

    def show(statuses: list[Status]) -> None:
        for status in statuses:
            if states.get(status.name, status.state) != status.state and not (status.live or status.state == "queued"):
                line = f"{status.name}: {status.state}, {status.error or f'best return {number(status.best_return)}'}"
                console.print(Text(line), soft_wrap=True)
            states[status.name] = status.state
        counts = Counter(status.state for status in statuses)
        done = sum(status.progress for status in statuses) / max(1, len(statuses))
        spinner.update(Text(f"{done:.0%}: " + ", ".join(f"{count} {state}" for state, count in counts.items())))

    with console.status(first_words, refresh_per_second=4) as spinner:
        yield show
