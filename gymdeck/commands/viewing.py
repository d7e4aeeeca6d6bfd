"""Commands that take over the terminal: the app, and watch."""

from pathlib import Path

import typer

app = typer.Typer()


def open_app(home: Path | None) -> None:
    raise NotImplementedError
