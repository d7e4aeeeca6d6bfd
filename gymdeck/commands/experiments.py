"""The commands for experiments, in one group."""

import typer

from gymdeck.commands import comparing, doctor, exporting, starters, sweeping, tuning

app = typer.Typer()
for group in (sweeping, comparing, tuning, exporting, starters, doctor):
    app.add_typer(group.app)
