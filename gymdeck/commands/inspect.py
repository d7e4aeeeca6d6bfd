"""Commands that read runs: ls, show, logs and metrics."""

import shutil
import sys
import time
from typing import Annotated

import typer

from gymdeck.commands.options import HomeOption, JsonOption, RunArgument
from gymdeck.commands.output import note, print_json, print_json_list, print_status, print_table
from gymdeck.engine.runs.contents import Table
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.queue import revive
from gymdeck.engine.words import duration, number

app = typer.Typer()


@app.command("ls")
def list_runs(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """List the runs."""
    statuses = Home(home).statuses()
    revive(Home(home), statuses)
    if as_json:
        print_json(statuses)
    elif not statuses:
        note(f"No runs in {Home(home).path}. Try: gymdeck train walker")
    else:
        rows = [
            (
                status.name,
                status.state + (", solved" if status.solved else ""),
                status.env,
                status.agent,
                f"{status.env_steps:,}",
                number(status.best_return),
                duration(status.seconds),
                duration(status.seconds_left),
            )
            for status in statuses
        ]
        print_table([("NAME", "STATE", "ENV", "AGENT", "STEPS", "BEST", "TIME", "LEFT"), *rows])


@app.command()
def show(name: RunArgument, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Show one run's state and progress."""
    status = Home(home).run(name).status()
    revive(Home(home), [status])
    print_status(status, as_json)


@app.command()
def logs(
    name: RunArgument,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing until the run ends.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a run's log."""
    run = Home(home).run(name)
    with run.log_file.open(errors="replace") as log:
        if as_json:
            print_json({"name": run.name, "lines": log.read().splitlines()})
            return
        going = True
        while going:
            going = follow and ((status := run.status()).live or status.state == "queued")
            shutil.copyfileobj(log, sys.stdout)
            sys.stdout.flush()
            time.sleep(0.25 if going else 0)


@app.command()
def metrics(
    name: RunArgument,
    table: Annotated[Table, typer.Option(help="Which of the run's tables.")] = "metrics",
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a run's metrics as CSV."""
    from gymdeck.engine.runs.tables import read_lines, read_rows

    run = Home(home).run(name)
    if as_json:
        print_json_list(read_rows(run, table))
    else:
        sys.stdout.writelines(read_lines(run, table))
