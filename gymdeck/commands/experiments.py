"""The commands for experiments, in one group."""

import typer

from gymdeck.commands import comparing, sweeping, tuning

app = typer.Typer()
for group in (sweeping, comparing, tuning):
    app.add_typer(group.app)
