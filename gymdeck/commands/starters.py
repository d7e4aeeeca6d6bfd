"""The new command."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from gymdeck.commands.options import JsonOption
from gymdeck.commands.output import print_json
from gymdeck.engine.errors import InputError

app = typer.Typer()

_TEMPLATES = Path(__file__).parents[1] / "templates"
# For each kind: the file's ending, what follows the file's name to refer to it, and how to train it.
_KINDS = {
    "agent": (".py", ":make_agent", "--env CartPole-v1 --agent "),
    "env": (".py", ":MyEnv", "--env "),
    "preset": (".toml", "", ""),
}


@app.command()
def new(
    kind: Annotated[Literal["agent", "env", "preset"], typer.Argument(metavar="agent|env|preset")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A .py file, or .toml for a preset.")],
    masks: Annotated[
        bool, typer.Option("--masks", help="For env: a task with action masks and several decisions in each step.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Write a working agent, environment or preset to start from."""
    suffix, name, arguments = _KINDS[kind]
    if file.suffix != suffix:
        raise InputError(f"The name of a new {kind}'s file must end in {suffix}.")
    if masks and kind != "env":
        raise InputError("--masks is for `gymdeck new env`.")
    template = _TEMPLATES / f"{'masked_' if masks else ''}{kind}{suffix}.template"
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with file.open("xb") as stream:
            stream.write(template.read_bytes())
    except FileExistsError:
        raise InputError(f"{file} exists. Choose another name.") from None
    reference = f"{file}{name}"
    command = f"gymdeck train {arguments}{shlex.quote(reference)}"
    if as_json:
        print_json({"path": str(file), "reference": reference, "command": command})
    else:
        print(f"Wrote {file}. Try it:\n  {command}")
