"""The columns of a run's three CSV tables, and reading them.

A table has its standard columns, and after them any that its run reports. Rows are only appended, except that
a resume first takes each table back to its checkpoint. Every cell is a number,
or empty where there is no value. A table that an editor or a spreadsheet saved again reads the same.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gymdeck.engine.archive import DamagedError
from gymdeck.engine.runs.contents import Table
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.headers import INFO, join_header, split_cells

COLUMNS: dict[Table, dict[str, str]] = {
    "metrics": {
        "env_steps": "Steps of the underlying environment so far.",
        "episodes": "Training episodes finished so far.",
        "updates": "Updates of the networks or the table so far.",
        "seconds": "Training time so far, without pauses.",
        "return": "Mean return of the training episodes that ended since the last row.",
        "length": "Mean length of those episodes, in environment steps.",
        "falls": "Falls in training so far, if env.falls defines a fall.",
        "loss": "Mean loss of the updates since the last row: the critics' loss, if the agent has critics.",
        "actor_loss": "Mean loss of the actor since the last row.",
        "temperature": "The weight of the entropy bonus.",
        "learning_rate": "The current learning rate.",
        "epsilon": "The current probability of a random action.",
        "eval_return": "Mean return of an evaluation whose result arrived since the last row.",
        "steps_per_second": "Environment steps per second since the last row.",
    },
    "episodes": {
        "episode": "The training episode's number, from 1.",
        "env_steps": "Environment steps when it ended.",
        "return": "The sum of the environment's own rewards.",
        "length": "Its length, in environment steps.",
        "fell": "1 if it ended in a fall.",
        "loss": "The loss of the latest round of updates.",
    },
    "evaluations": {
        "env_steps": "Environment steps of training that the evaluated policy had.",
        "episodes": "Training episodes by then.",
        "seconds": "Training time by then, without pauses.",
        "mean_return": "Mean return of the greedy policy over eval.episodes.",
        "std_return": "The standard deviation of those returns.",
        "mean_length": "Mean length of those episodes, in environment steps.",
        "check_return": "Mean return of the check on new episodes, if mean_return was high enough to start one.",
        "check_episodes": "The number of episodes in the check. A check that is unlikely to pass ends early.",
        "solved": "1 if the check passed.",
    },
}
# The only columns that differ between two runs of one config and seed.
TIMINGS = ("seconds", "steps_per_second")
# No digit can match in two ways, so a garbled row of many columns is refused without backtracking.
_NUMBER = r"[-+]?(?:(?:\d++(?:\.\d*+)?|\.\d++)(?:e[-+]?\d++)?|nan|inf)"


class Line(NamedTuple):
    number: int
    # Cells between commas, and a line feed. Only the header's can be quoted.
    text: str
    # Whether it had a line end in the file. The last line may still be being written.
    ended: bool = True
    problem: str = ""


def scan(path: Path, table: Table) -> Iterator[Line]:
    """The header, then every row, garbled or not. Raises DamagedError for a header that is not the table's."""
    header: list[str] = []
    with suppress(FileNotFoundError), path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = enumerate(file, 1)
        for number, text in lines:
            if text.endswith("\n") and any(cells := split_cells(text)):
                header = cells
                if not _is_header(header, table):
                    expected = ",".join(COLUMNS[table])
                    raise DamagedError(f"{path}, line {number}: the header should be {expected}.")
                yield Line(number, join_header(header))
                break
        is_plain = re.compile(",".join([f"(?:{_NUMBER})?"] * len(header)) + "\n").fullmatch
        for number, text in lines:
            if is_plain(text) and text.strip(",\n"):
                yield Line(number, text)
            elif any(cells := split_cells(text)):
                if len(cells) == len(header):
                    # A column that someone added may hold notes.
                    cells = [
                        cell if name in COLUMNS[table] or name.startswith(INFO) or re.fullmatch(_NUMBER, cell) else ""
                        for name, cell in zip(header, cells, strict=True)
                    ]
                yield Line(number, ",".join(cells) + "\n", text.endswith("\n"), _problem(cells, header))
    if not header:
        yield Line(1, ",".join(COLUMNS[table]) + "\n")


def check_header(run: Run, table: Table) -> None:
    next(scan(run.table_file(table), table))


def read_lines(run: Run, table: Table) -> Iterator[str]:
    """The header and every complete row. Raises DamagedError for a garbled row, and at the end for lost ones."""
    path, status, rows = run.table_file(table), run.written_status(), -1
    # Only a worker that has ended properly leaves no half-written row, and a true count.
    settled = status is not None and (status.state == "finished" or (status.state == "stopped" and status.rows != {}))
    for line in scan(path, table):
        if not (line.ended or settled):
            break
        if line.problem:
            raise DamagedError(f"{path}, line {line.number}: {line.problem}.")
        rows += 1
        yield line.text
    if status and settled and rows != status.rows.get(table, rows) and run.written_status() == status:
        raise DamagedError(f"{path} has {rows:,} rows, but the run wrote {status.rows[table]:,}.")


def read_rows(run: Run, table: Table) -> Iterator[dict[str, float | None]]:
    lines = read_lines(run, table)
    header = split_cells(next(lines, ""))
    for line in lines:
        yield dict(zip(header, map(_number, line.rstrip().split(",")), strict=False))


def _is_header(names: list[str], table: Table) -> bool:
    """Columns may have been moved, and either added or left out. Both at once is a garbled name."""
    found, known = set(filter(None, names)), set(COLUMNS[table])
    return next(iter(COLUMNS[table])) in found and (found <= known or found >= known)


def _problem(cells: list[str], header: list[str]) -> str:
    if len(cells) != len(header):
        return f"the row has {len(cells)} cells, and the header {len(header)}"
    for name, cell in zip(header, cells, strict=True):
        if cell and not re.fullmatch(_NUMBER, cell):
            return f"{name} is {cell[:20]!r}, which is not a number"
    return ""


def _number(cell: str) -> float | None:
    if not cell:
        return None
    return int(cell) if cell.lstrip("-").isdecimal() else float(cell)
