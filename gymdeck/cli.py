"""The `gymdeck` command.

Command modules import the engine inside their functions, so that `--help` and `ls` start quickly.
"""

import os
import sys
import warnings
from typing import Annotated

import typer

from gymdeck.commands import checking, experiments, inspect, playing, steering, training, viewing
from gymdeck.commands.options import HomeOption
from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.processes import prepare_environment

app = typer.Typer(
    help="Train reinforcement-learning agents. With no command, open the app.",
    pretty_exceptions_enable=False,
    # Plain help loads no Rich, which would double the time it takes.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for group in (training, checking, inspect, steering, playing, viewing, experiments):
    app.add_typer(group.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"gymdeck {version('gymdeck')}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    home: HomeOption = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None:
    if home:
        os.environ["GYMDECK_HOME"] = str(home)
    if context.invoked_subcommand is None:
        viewing.open_app(home)


def main() -> None:
    prepare_environment()
    warnings.formatwarning = lambda message, *_, **__: f"gymdeck: {message}\n"
    try:
        app(prog_name="gymdeck")
    except (InputError, RunError) as error:
        print(f"gymdeck: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        print(
            f"gymdeck: {error.strerror or error}{f': {error.filename}' if error.filename else ''}.",
            file=sys.stderr,
        )
        bad_path = isinstance(
            error,
            FileNotFoundError | FileExistsError | NotADirectoryError | IsADirectoryError | PermissionError,
        )
        sys.exit(2 if bad_path else 1)
