"""The columns of a run's three CSV tables, and reading them.

Rows are only appended, except that a resume first cuts each table back to its checkpoint. Every cell is
a number, or empty where there is no value. Rows are shorter than the header only while being written.
"""

from collections.abc import Iterator

from gymdeck.engine.runs.folder import Run, Table

COLUMNS: dict[Table, dict[str, str]] = {
    "metrics": {
        "env_steps": "Steps of the underlying environment so far.",
        "episodes": "Training episodes finished so far.",
        "updates": "Updates of the networks or the table so far.",
        "seconds": "Active time so far.",
        "return": "Mean return of the training episodes that ended since the last row.",
        "length": "Their mean length, in environment steps.",
        "falls": "Falls in training so far, if env.falls says what a fall is.",
        "loss": "Mean loss of the updates since the last row: the critics', or all of it if there are none.",
        "actor_loss": "The same for the policy's loss.",
        "temperature": "The weight of the entropy bonus.",
        "learning_rate": "The step size in force.",
        "epsilon": "The chance of a random action in force.",
        "eval_return": "Mean return of an evaluation whose result arrived since the last row.",
        "steps_per_second": "Environment steps per second since the last row.",
    },
    "episodes": {
        "episode": "The training episode's number, from 1.",
        "env_steps": "Environment steps when it ended.",
        "return": "The sum of the environment's own rewards.",
        "length": "Its environment steps.",
        "fell": "1 if it ended in a fall.",
        "loss": "The loss of the latest round of updates.",
    },
    "evaluations": {
        "env_steps": "Environment steps when the policy was taken.",
        "episodes": "Training episodes by then.",
        "seconds": "Active time by then.",
        "mean_return": "Mean return of the greedy policy over eval.episodes.",
        "std_return": "The standard deviation of those returns.",
        "mean_length": "Their mean length, in environment steps.",
        "check_return": "Mean return over new episodes, played only if mean_return reached the target.",
        "check_episodes": "How many those were; a check that cannot pass ends early.",
        "solved": "1 if the check passed.",
    },
}
# The only columns that differ between two runs of one config and seed.
TIMINGS = ("seconds", "steps_per_second")


def read_lines(run: Run, table: Table) -> Iterator[str]:
    """The header and every complete row."""
    try:
        with run.table_file(table).open() as file:
            yield from (line for line in file if line.endswith("\n"))
    except FileNotFoundError:
        yield ",".join(COLUMNS[table]) + "\n"


def read_rows(run: Run, table: Table) -> Iterator[dict[str, float | None]]:
    lines = (line.rstrip().split(",") for line in read_lines(run, table))
    header = next(lines, [])
    for cells in lines:
        yield {name: _number(cell) for name, cell in zip(header, cells, strict=False)}


def _number(cell: str) -> float | None:
    if not cell:
        return None
    return int(cell) if cell.lstrip("-").isdecimal() else float(cell)
