"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from gymdeck.engine.runs.home import Home


def _run_names(incomplete: str) -> list[str]:
    return [name for name in Home().names() if name.startswith(incomplete)]


def _runs_and_sweeps(incomplete: str) -> list[str]:
    names = {name for status in Home().statuses() for name in (status.name, status.sweep) if name}
    return sorted(name for name in names if name.startswith(incomplete))


def _preset_names(incomplete: str) -> list[str]:
    from gymdeck.engine.config.presets import preset_files

    return [name for name in preset_files(Home().presets) if name.startswith(incomplete)]


HomeOption = Annotated[Path | None, typer.Option("--home", help="Folder of runs. Default: $GYMDECK_HOME, or ./runs.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="A run's name.", autocompletion=_run_names)]
RunsArgument = Annotated[
    list[str], typer.Argument(metavar="RUN|SWEEP", help="Names of runs and sweeps.", autocompletion=_runs_and_sweeps)
]
SourceArgument = Annotated[
    str | None,
    typer.Argument(metavar="PRESET|FILE.toml", help="The settings to start from.", autocompletion=_preset_names),
]
EnvOption = Annotated[str | None, typer.Option("--env", metavar="ID|package:ID|file.py:Name", help="The environment.")]
PythonOption = Annotated[
    str | None,
    typer.Option(
        "--python",
        metavar="PATH",
        help="The Python that runs the environment. Default: the active one if it has gymnasium or gym.",
    ),
]
LatestCodeOption = Annotated[
    bool, typer.Option("--latest-code", help="Use your current code and data instead of the run's copies.")
]
AgentOption = Annotated[str | None, typer.Option("--agent", metavar="NAME|file.py:name", help="The algorithm.")]
# Numbers arrive as text, so that 1e5 and 100_000 work as they do in config files.
SeedOption = Annotated[str | None, typer.Option("--seed", metavar="N", help="Seed of every random stream.")]
NameOption = Annotated[str | None, typer.Option("--name", metavar="NAME", help="The run's name. Default: a new one.")]
FromOption = Annotated[
    str | None,
    typer.Option("--from", metavar="RUN[:N]", help="Start with the weights of a run's last or Nth checkpoint."),
]
StepsOption = Annotated[str | None, typer.Option("--steps", metavar="N", help="Budget in environment steps.")]
EpisodesOption = Annotated[str | None, typer.Option("--episodes", metavar="N", help="Budget in training episodes.")]
MinutesOption = Annotated[str | None, typer.Option("--minutes", metavar="N", help="Budget in minutes, without pauses.")]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="section.key=value", help="Change a setting. Repeatable.")
]
CheckpointOption = Annotated[
    str, typer.Option("--checkpoint", metavar="best|last|N", help="Which of the run's policies.")
]
