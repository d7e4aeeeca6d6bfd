"""The compare command."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gymdeck.commands.options import HomeOption, JsonOption, RunsArgument
from gymdeck.commands.output import note, print_json, print_table
from gymdeck.engine.runs.home import Home

if TYPE_CHECKING:
    from gymdeck.engine.analysis.compare import Comparison
    from gymdeck.engine.analysis.history import Axis

app = typer.Typer()

_MOST_LEFT_OUT = 10


@app.command()
def compare(
    names: RunsArgument,
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="A figure (.png .svg .pdf) or a table (.md .tex .csv .json)."
        ),
    ] = None,
    on: Annotated[
        str | None, typer.Option(metavar="NAME", help="Take the scores that `eval --save NAME` stored.")
    ] = None,
    metrics: Annotated[
        list[str] | None,
        typer.Option("--metric", metavar="KEY", help="A number in info, to add to the table and to draw. Repeatable."),
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="NAME", help="The row to subtract. Default: the best baseline, or the first.")
    ] = None,
    x: Annotated[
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
    labels: Annotated[
        list[str] | None,
        typer.Option("--label", metavar="NAME=LABEL", help="Your own label for a run, a sweep or a row. Repeatable."),
    ] = None,
    title: Annotated[str, typer.Option(metavar="TEXT", help="The title of the figure and the table.")] = "",
    xlabel: Annotated[str, typer.Option(metavar="TEXT", help="The name of the horizontal axis.")] = "",
    ylabels: Annotated[
        list[str] | None,
        typer.Option("--ylabel", metavar="TEXT", help="The name of a metric's axis and column. One for each --metric."),
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compare settings over seeds, and with baselines, in a table and a figure."""
    from gymdeck.engine.analysis.compare import compare_runs
    from gymdeck.engine.analysis.history import axis_of
    from gymdeck.engine.analysis.wording import Wording
    from gymdeck.engine.export.comparison import check_outputs, write_outputs

    check_outputs(outputs or [])
    comparison = compare_runs(
        Home(home).select(names),
        unfinished=unfinished,
        returns=returns,
        target=target,
        on=on,
        metrics=metrics or [],
        against=against,
        labels=labels or [],
    )
    # Files come first, because printing ends the command if its reader has left, as `head` does.
    write_outputs(comparison, outputs or [], axis_of(x), Wording(title, xlabel, ylabels or []))
    if as_json:
        print_json(comparison.summaries)
    else:
        print_comparison(comparison, axis_of(x))
    for path in outputs or []:
        note(f"Wrote {path}.")


def print_comparison(comparison: Comparison, axis: Axis = "env_steps") -> None:
    from rich.console import Console

    from gymdeck.engine.analysis.chart import text_chart
    from gymdeck.engine.analysis.curves import learning_curves
    from gymdeck.engine.analysis.notes import advice, left_out, method
    from gymdeck.engine.analysis.table import text_rows

    rows, differences = text_rows(comparison)
    print_table([*rows, *[("",) * len(rows[0])] * bool(differences), *differences])
    for key, metric in comparison.asked.items():
        curves, width = learning_curves(comparison, axis, metric), min(100, shutil.get_terminal_size().columns)
        for env in dict.fromkeys(curve.summary.env for curve in curves):
            print()
            chart = text_chart([each for each in curves if each.summary.env == env], axis, width, key)
            Console().print(chart, soft_wrap=True)
    missing = left_out(comparison)
    if len(missing) > _MOST_LEFT_OUT:
        missing[_MOST_LEFT_OUT - 1 :] = ["More were left out; --json names them all."]
    reasons = {reason for row in comparison.summaries for reason in row.left_out.values()}
    if reasons & {"running", "paused", "stopped"}:
        missing.append("`compare --unfinished` counts runs as far as they have come.")
    print(
        "",
        method(comparison),
        *missing,
        *advice(comparison),
        sep="\n",
    )
