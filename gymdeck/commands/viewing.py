"""Commands that take over the terminal: the app, and watch."""

from pathlib import Path
from typing import Annotated

import typer

from gymdeck.commands.options import HomeOption, LatestCodeOption
from gymdeck.commands.output import note
from gymdeck.engine.errors import RunError
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home

app = typer.Typer()


def open_app(home: Path | None) -> None:
    from gymdeck.tui.app import GymdeckApp

    Home(home).names()  # A home that cannot be read is reported before the screen is taken.
    raise typer.Exit(GymdeckApp(Home(home)).open())


@app.command()
def watch(
    name: Annotated[
        str | None, typer.Argument(metavar="RUN", help="A run's name. Default: the walker that comes with gymdeck.")
    ] = None,
    checkpoint: Annotated[
        str,
        typer.Option(metavar="live|best|last|N", help="Which policy. If the run is not training, live means best."),
    ] = "live",
    latest_code: LatestCodeOption = False,
    home: HomeOption = None,
) -> None:
    """Play a run's policy in the terminal."""
    from gymdeck.engine.config.presets import TRAINED_WALKER
    from gymdeck.engine.view.messages import LIVE
    from gymdeck.tui.watch import WatchApp

    run = Home(home).run(name) if name else Run(TRAINED_WALKER)
    if checkpoint != LIVE or not ((status := run.status()).live or status.state == "queued"):
        from gymdeck.engine.runs.policies import load_policy

        load_policy(run, "best" if checkpoint == LIVE else checkpoint)
    code = None
    if latest_code:
        from gymdeck.engine.runs.code import code_to_play

        code, _ = code_to_play(run, latest=True)
    watcher = WatchApp(Home(home), run.path, checkpoint, code)
    exit_status = watcher.open()
    for notice in watcher.view.frame.notices:
        note(notice)
    if error := watcher.view.frame.error:
        raise RunError(error)
    raise typer.Exit(exit_status)
