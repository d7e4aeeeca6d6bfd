"""Commands that start work: train, queue, resume and presets."""

import os
import signal
from contextlib import suppress
from types import FrameType
from typing import Annotated

import typer

from gymdeck.commands.options import (
    AgentOption,
    EnvOption,
    EpisodesOption,
    FromOption,
    HomeOption,
    JsonOption,
    LatestCodeOption,
    MinutesOption,
    NameOption,
    PythonOption,
    RunArgument,
    SeedOption,
    SetOption,
    SourceArgument,
    StepsOption,
)
from gymdeck.commands.output import note, print_json, print_status, print_table
from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.processes import STOP_SIGNALS
from gymdeck.engine.runs import control, queue
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.foreground import supervise
from gymdeck.engine.runs.home import Home
from gymdeck.engine.words import number
from gymdeck.progress import Progress

app = typer.Typer()


@app.command()
def presets(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """List the presets."""
    from gymdeck.engine.config.presets import list_presets

    found = list_presets(Home(home).presets)
    if as_json:
        print_json([preset._asdict() for preset in found])
        return
    rows = [(each.name, each.agent, number(each.target), each.typical_time or "–", each.description) for each in found]
    print_table([("NAME", "AGENT", "TARGET", "TIME", "DESCRIPTION"), *rows])


@app.command("queue", help="Train in the background, when cores are free.")
@app.command("train", help="Train in the foreground. Ctrl-C saves and stops.")
def start(
    context: typer.Context,
    source: SourceArgument = None,
    env: EnvOption = None,
    python: PythonOption = None,
    agent: AgentOption = None,
    seed: SeedOption = None,
    name: NameOption = None,
    start_from: FromOption = None,
    steps: StepsOption = None,
    episodes: EpisodesOption = None,
    minutes: MinutesOption = None,
    settings: SetOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    from gymdeck.engine.config.request import build_request
    from gymdeck.engine.runs.create import create_run

    request = build_request(source, settings or [], env, agent, seed, start_from, steps, episodes, minutes, python)
    run = create_run(Home(home), request, name)
    _go(Home(home), run, context.info_name == "queue", as_json)


@app.command()
def resume(
    name: RunArgument,
    steps: StepsOption = None,
    episodes: EpisodesOption = None,
    minutes: MinutesOption = None,
    in_queue: Annotated[bool, typer.Option("--queue", help="Continue in the background.")] = False,
    latest_code: LatestCodeOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Continue a paused, stopped, failed or finished run. A budget counts from the run's start."""
    from gymdeck.engine.config.request import build_request

    run = Home(home).run(name)
    status = control.await_exit(run)
    budget = build_request(None, {}, steps=steps, episodes=episodes, minutes=minutes).values
    if latest_code:
        control.take_latest_code(run, budget)
        _go(Home(home), run, in_queue or status.state == "paused", as_json, budget)
    elif status.state == "paused":
        print_status(control.wake(run, budget), as_json)
    elif status.live and budget:
        raise InputError(f"{run.name} is already training. Pause or stop it to change its budget.")
    elif status.state == "finished" and not (budget or status.baseline):
        status.notices = ["This run has finished. To train on, give it a larger --steps, --episodes or --minutes."]
        print_status(status, as_json)
    else:
        _go(Home(home), run, in_queue, as_json, budget)


class _Signalled(BaseException):
    pass


def _go(home: Home, run: Run, in_queue: bool, as_json: bool, budget: control.Budget | None = None) -> None:
    if in_queue:
        queue.resume(home, run, budget)
        print_status(run.status(), as_json)
        return
    received: list[int] = []

    def on_signal(number: int, frame: FrameType | None) -> None:
        received.append(number)
        if len(received) == 1:
            raise _Signalled
        # An impatient second Ctrl-C must not cost the checkpoint, but a hung environment needs a way out.
        if received.count(signal.SIGINT) == 2:
            note("Saving. Press Ctrl-C once more to leave without that.")
        elif received.count(signal.SIGINT) > 2 and (pid := run.status().pid):
            os.kill(pid, signal.SIGKILL)

    exit_status = 0
    with suppress(_Signalled), Progress() as progress:
        for each in STOP_SIGNALS:
            if each != signal.SIGHUP or signal.getsignal(each) != signal.SIG_IGN:  # nohup
                signal.signal(each, on_signal)
        exit_status = supervise(run, progress.show_run, budget)
    status = control.stop(run) if received else run.status()
    with suppress(OSError):  # After a hang-up there is no terminal to print to.
        print_status(status, as_json)
    if status.state == "failed" and exit_status >= 0:
        raise RunError(f"{run.name} failed: {status.error}")
    raise typer.Exit(128 + received[0] if received else 128 - exit_status if exit_status < 0 else exit_status)
