"""Commands that act on a run: pause, checkpoint, change, stop and rm."""

import sys
from typing import Annotated

import typer

from gymdeck.commands.options import HomeOption, JsonOption, RunArgument
from gymdeck.commands.output import print_json, print_status
from gymdeck.commands.sweeping import stop_sweep
from gymdeck.engine.errors import InputError
from gymdeck.engine.runs import control
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home

app = typer.Typer()


@app.command()
def pause(name: RunArgument, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Save a run and pause it. Its worker stays in memory."""
    print_status(control.pause(Home(home).run(name)), as_json)


@app.command()
def checkpoint(name: RunArgument, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Save a checkpoint now. It is never pruned."""
    print_status(control.checkpoint(Home(home).run(name)), as_json)


@app.command()
def change(
    name: RunArgument,
    assignment: Annotated[str, typer.Argument(metavar="section.key=value")],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change the learning rate or exploration of a live run."""
    from gymdeck.engine.config.schema import parse_assignment

    print_status(control.change(Home(home).run(name), *parse_assignment(assignment)), as_json)


@app.command()
def stop(name: RunArgument, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Save a run and end its worker, or take it off the queue. A sweep's name stops all its runs."""
    if not Run(Home(home).path / name).exists() and any(status.sweep == name for status in Home(home).statuses()):
        stop_sweep(Home(home), name, as_json)
    else:
        print_status(control.stop(Home(home).run(name)), as_json)


@app.command("rm")
def remove(
    name: RunArgument,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete a run that is not training."""
    run = Home(home).run(name)
    if not yes and not sys.stdin.isatty():
        raise InputError(f"Add --yes to delete {run.name} without being asked.")
    removed = yes or typer.confirm(f"Delete {run.name} and all its checkpoints?", err=True)
    if removed:
        control.remove(run)
    if as_json:
        print_json({"name": run.name, "removed": removed})
    else:
        print(f"{'Deleted' if removed else 'Kept'} {run.name}.")
