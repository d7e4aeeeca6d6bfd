"""The walker study's series. Runs are kept in --home, so a command that is repeated goes on where it was.

python -m benchmarks.walker_study series                    SAC and NAF over the repeat, and the random baseline
python -m benchmarks.walker_study series naf-noise random   other series, by their names under study/
python -m benchmarks.walker_study modes                     NAF's updates a second: eager, graph and xla
"""

import argparse
from pathlib import Path

from benchmarks.harness import call, print_row, scratch_home, settings
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.tables import read_rows
from gymdeck.engine.words import number

PUBLISHED = ("sac-repeat", "naf-repeat", "random")


def series(home: Home, names: list[str], steps: int | None, changes: list[str], plot: Path) -> None:
    budget = ("--steps", steps) if steps else ()
    for name in names:
        # Random actions have no settings of learning.
        given = settings("run.final_video=false", *(() if name == "random" else changes))
        call(home, "sweep", f"study/{name}", "--name", name, "--wait", *budget, *given)
    print_row(("Setting", "Mean return", "By seed"), header=True)
    for row in call(home, "compare", *names, "-o", plot):
        print_row((row["label"], number(row["mean_return"]), ", ".join(map(number, row["scores"].values()))))


def modes(home: Home, updates: int = 600) -> None:
    """The time of whole iterations, with their eight steps of the walker, once learning is under way."""
    quiet = settings("run.threads=1", "run.final_video=false", "eval.every=0", "replay.warmup=100")
    print_row(("Mode", "Iterations a second"), header=True)
    for mode in ("eager", "graph", "xla"):
        arguments = ("study/naf-seeds", "--steps", 8 * (updates + 100), *quiet, *settings(f"run.mode={mode}"))
        run = home.run(call(home, "train", *arguments)["name"])
        rows = [(row["updates"] or 0, row["seconds"] or 0) for row in read_rows(run, "metrics") if row["updates"]]
        (first, began), (last, ended) = rows[0], rows[-2]
        print_row((mode, f"{(last - first) / (ended - began):.0f}"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=("series", "modes"))
    parser.add_argument("names", nargs="*", default=PUBLISHED)
    parser.add_argument("--steps", type=int, help="Replaces each run's budget.")
    parser.add_argument("--set", action="append", default=[], help="A setting for the agents that learn.")
    parser.add_argument("--home", default="runs")
    parser.add_argument("--plot", type=Path, default=Path("walker-study.png"))
    options = parser.parse_args()
    if options.part == "series":
        series(Home(options.home), options.names, options.steps, options.set, options.plot)
    else:
        with scratch_home() as home:
            modes(home)


if __name__ == "__main__":
    main()
