"""The export command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from gymdeck.commands.options import CheckpointOption, HomeOption, JsonOption, RunArgument
from gymdeck.commands.output import print_json
from gymdeck.engine.runs.home import Home

app = typer.Typer()


@app.command()
def export(
    name: RunArgument,
    file_format: Annotated[
        Literal["onnx", "savedmodel", "tflite"] | None,
        typer.Option("--format", help="Default: the output's extension, or else onnx."),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="PATH", help="Default: RUN.FORMAT.")] = None,
    checkpoint: CheckpointOption = "best",
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a run's policy as a model that plays without gymdeck."""
    from gymdeck.engine.export.portable import SUFFIXES, export_policy, metadata_path
    from gymdeck.engine.runs.policies import load_policy

    run = Home(home).run(name)
    by_suffix = {suffix: each for each, suffix in SUFFIXES.items()}
    chosen = file_format or by_suffix.get(output.suffix.lower() if output else "", "onnx")
    path = output or Path(run.name + SUFFIXES[chosen])
    metadata = export_policy(run, load_policy(run, checkpoint), chosen, path)
    if as_json:
        print_json({"name": run.name, "format": chosen, "path": str(path), "metadata": metadata})
        return
    print(f"Wrote {path} and {metadata_path(chosen, path)}.")
    for each in (*metadata["inputs"], *filter(None, (metadata["mask"], metadata["state"]))):
        print(f"Input {each['name']}: float32 [{', '.join(map(str, ['batch', *each['shape']]))}]")
    if metadata["action_repeat"] > 1:
        print(f"Hold each action for {metadata['action_repeat']} steps.")
