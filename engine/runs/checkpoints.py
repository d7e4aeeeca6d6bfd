"""Finding a run's checkpoints. Their names tell all that a list of them shows."""

import re
from pathlib import Path
from typing import NamedTuple

from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.contents import RunFolder


class Checkpoint(NamedTuple):
    number: int
    env_steps: int
    # Asked for by the user, or the end of a budget. These are never pruned.
    kept: bool
    path: Path


def checkpoint_path(run: RunFolder, number: int, env_steps: int, kept: bool) -> Path:
    return run.checkpoints / f"{number:06d}-step-{env_steps}{'-kept' if kept else ''}.npz"


def list_checkpoints(run: RunFolder) -> list[Checkpoint]:
    """Oldest first."""
    found = []
    for path in run.checkpoints.glob("*.npz"):
        if match := re.fullmatch(r"(\d+)-step-(\d+)(-kept)?", path.stem):
            found.append(Checkpoint(int(match[1]), int(match[2]), bool(match[3]), path))
    return sorted(found)


def find_checkpoint(run: RunFolder, which: str) -> Checkpoint:
    """The checkpoint with that number, or the newest for "last"."""
    checkpoints = list_checkpoints(run)
    if not checkpoints:
        raise InputError(f"{run.name} has no checkpoint yet.")
    if which == "last":
        return checkpoints[-1]
    for checkpoint in checkpoints:
        if which.isdecimal() and int(which) == checkpoint.number:
            return checkpoint
    numbers = ", ".join(str(checkpoint.number) for checkpoint in checkpoints)
    raise InputError(f"{run.name} has no checkpoint {which!r}. It has last, and the numbers {numbers}.")
