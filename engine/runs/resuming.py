"""Finding where a run can go on from. Nothing here changes a file."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gymdeck.engine.archive import DamagedError, Tree, load_tree
from gymdeck.engine.config.settings import Config
from gymdeck.engine.replay import segments
from gymdeck.engine.runs.checkpoints import Checkpoint, list_checkpoints
from gymdeck.engine.runs.config_record import check_record, check_trained
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.status import LOST, Status
from gymdeck.engine.runs.tables import COLUMNS, check_header


class ResumePoint(NamedTuple):
    # The newest whole checkpoint's content, or None for a run that has never saved one.
    state: Tree | None
    # Newer checkpoints that are of no further use.
    spoiled: list[Checkpoint]
    # Why the run goes on from further back than it had come. Empty if it does not.
    notices: list[str]


def find_resume_point(
    run: Run,
    config: Config,
    status: Status,
    read_replay: Callable[[Path, list[segments.Span]], None] = segments.check_rows,
) -> ResumePoint:
    """Raises DamagedError if the run cannot go on without losing results or mislabelling them."""
    for table in COLUMNS:
        check_header(run, table)
    checkpoints, spoiled, notices = list_checkpoints(run), [], []
    if status.checkpoints > (checkpoints[-1].number if checkpoints else 0):
        notices.append(f"Checkpoint {status.checkpoints} is missing.")
    for checkpoint in reversed(checkpoints):
        state = None
        try:
            state = load_tree(checkpoint.path)
            read_replay(run.replay, state["replay"])
        except DamagedError as error:
            notices.append(f"Checkpoint {checkpoint.number} cannot be used: {error}")
            # One that is kept still serves for `eval` and `--from` without its replay.
            if state is None or not checkpoint.kept:
                spoiled.append(checkpoint)
            continue
        _check_config(run, config, checkpoint, state)
        if notices:
            notices.append(f"Falling back to checkpoint {checkpoint.number}.")
        return ResumePoint(state, spoiled, notices)
    if not notices and status.error == LOST and any(run.table_file(table).exists() for table in COLUMNS):
        notices.append("There is none.")
    if notices:
        raise DamagedError(
            f"No checkpoint is whole, so {run.name} cannot go on. {notices[0]} Its results are untouched. "
            f"Restore its checkpoints from a copy, or train it anew from {run.config_file}."
        )
    return ResumePoint(None, [], [])


def check_unedited(run: Run, config: Config | None = None) -> None:
    """Raise EditedError if config.toml differs from what the run's newest readable checkpoint trained with."""
    config = config or run.config()
    check_trained(run, config)
    for checkpoint in reversed(list_checkpoints(run)):
        try:
            state = load_tree(checkpoint.path, "config")
        except DamagedError:
            continue
        _check_config(run, config, checkpoint, state)
        return


def _check_config(run: Run, config: Config, checkpoint: Checkpoint, state: Tree) -> None:
    # Checkpoints of format 1 hold no record.
    if "config" in state:
        check_record(run, config, state["config"], checkpoint.env_steps)
