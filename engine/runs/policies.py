"""Reading a run's policies."""

import warnings

from gymdeck.engine.archive import DamagedError, Tree, load_tree
from gymdeck.engine.errors import InputError
from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.policy.store import read_policy
from gymdeck.engine.runs.checkpoints import Checkpoint, find_checkpoint, list_checkpoints
from gymdeck.engine.runs.folder import Run


def load_policy(run: Run, checkpoint: str | int = "best") -> Policy:
    """The "best" policy (the last, until one was evaluated), the "last", or that of a numbered checkpoint."""
    which = str(checkpoint)
    if not run.config_file.exists():
        raise InputError(f"There is no run at {run.path}.")
    if which == "best" and (run.best_file.exists() or _was_evaluated(run)):
        try:
            return read_policy(run.best_file)
        except DamagedError as error:
            warnings.warn(f"{error} Using the best policy as of the newest checkpoint.", stacklevel=2)
    _, tree = read_checkpoint(run, "last" if which == "best" else which, "policy", "best")
    return Policy.from_tree((which == "best" and tree["best"]) or tree["policy"])


def read_checkpoint(run: Run, which: str, *branches: str) -> tuple[Checkpoint, Tree]:
    """The checkpoint with that number, or for "last" the newest in which those branches are whole."""
    named = find_checkpoint(run, which)
    if which != "last":
        return named, load_tree(named.path, *branches)
    for candidate in reversed(list_checkpoints(run)):
        try:
            return candidate, load_tree(candidate.path, *branches)
        except DamagedError as error:
            warnings.warn(f"{error} Trying the checkpoint before it.", stacklevel=2)
    raise DamagedError(f"Every checkpoint of {run.name} is damaged.")


def _was_evaluated(run: Run) -> bool:
    status = run.written_status()
    return status is not None and not status.live and status.best_return is not None
