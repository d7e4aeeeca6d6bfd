"""The compare command."""

import math
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
import typer

from gymdeck.commands.options import HomeOption, JsonOption
from gymdeck.commands.output import note, print_json, print_table
from gymdeck.engine.errors import InputError
from gymdeck.engine.files import write_whole
from gymdeck.engine.runs.home import Home

if TYPE_CHECKING:
    from gymdeck.engine.analysis.compare import Comparison
    from gymdeck.engine.analysis.history import Axis

app = typer.Typer()

_FORMATS = ("png", "svg", "pdf", "csv", "json")
_MOST_NOTES = 12


def _runs_and_sweeps(incomplete: str) -> list[str]:
    names = {name for status in Home().statuses() for name in (status.name, status.sweep) if name}
    return sorted(name for name in names if name.startswith(incomplete))


@app.command()
def compare(
    names: Annotated[
        list[str], typer.Argument(metavar="RUN|SWEEP", help="What to compare.", autocompletion=_runs_and_sweeps)
    ],
    outputs: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", metavar="FILE", help="Curves (.png .svg .pdf) or the table (.csv .json)."),
    ] = None,
    axis: Annotated[
        Literal["steps", "episodes", "seconds"], typer.Option("--x", help="The curves' horizontal axis.")
    ] = "steps",
    returns: Annotated[
        Literal["evaluation", "training"] | None,
        typer.Option(help="Which returns. Default: evaluation, if every finished run has them."),
    ] = None,
    target: Annotated[
        float | None, typer.Option(metavar="RETURN", help="Measure steps and time to this return instead.")
    ] = None,
    unfinished: Annotated[bool, typer.Option("--unfinished", help="Include unfinished runs, and label them.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compare settings over seeds, in a table and in learning curves."""
    from gymdeck.engine.analysis.groups import select_runs
    from gymdeck.engine.export.destination import check_output

    for path in outputs or []:
        if _format(path) not in _FORMATS:
            raise InputError(f"{path} must end in one of {', '.join(f'.{each}' for each in _FORMATS)}.")
        check_output(path)
    if target is not None and not math.isfinite(target):
        raise InputError("--target must be a finite number.")
    runs = select_runs(Home(home), names)

    # After the checks, so that a mistyped name does not wait for SciPy.
    from gymdeck.engine.analysis.compare import compare_runs

    comparison = compare_runs(runs, unfinished=unfinished, returns=returns, target=target)
    along: Axis = "env_steps" if axis == "steps" else axis
    # Files come first, because printing ends the command if its reader has left, as `head` does.
    contents = {path: _content(comparison, along, _format(path)) for path in outputs or []}
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content)
    if as_json:
        print_json(comparison.summaries)
    else:
        print_comparison(comparison, along)
    for path in contents:
        note(f"Wrote {path}.")


def print_comparison(comparison: Comparison, axis: Axis = "env_steps") -> None:
    from rich.console import Console

    from gymdeck.engine.analysis.chart import text_chart
    from gymdeck.engine.analysis.curves import learning_curves
    from gymdeck.engine.analysis.table import HEADER, table_rows

    print_table([HEADER, *table_rows(comparison)])
    curves = learning_curves(comparison, axis)
    for env in dict.fromkeys(curve.summary.env for curve in curves):
        width = min(100, shutil.get_terminal_size().columns)
        print()
        Console().print(text_chart([each for each in curves if each.summary.env == env], axis, width), soft_wrap=True)
    notes = comparison.notes()
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES - 3 : -2] = ["More were left out; --json names them all."]
    if any(
        reason in ("running", "paused", "stopped") for row in comparison.summaries for reason in row.left_out.values()
    ):
        notes.append("`compare --unfinished` counts runs as far as they have come.")
    if notes:
        print("", *notes, sep="\n")


def _format(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def _content(comparison: Comparison, axis: Axis, file_format: str) -> bytes:
    from gymdeck.engine.analysis.curves import learning_curves
    from gymdeck.engine.analysis.table import as_csv

    if file_format == "csv":
        return as_csv(comparison).encode()
    if file_format == "json":
        return msgspec.json.format(msgspec.json.encode(comparison.summaries))
    if not (curves := learning_curves(comparison, axis)):
        raise InputError("There is no curve to draw: no finished run has returns. --unfinished counts the others.")

    from gymdeck.engine.analysis.plot import draw_figure

    return draw_figure(curves, axis, file_format)
