"""The Typer commands, grouped by topic."""
