"""Reading a run's policies."""

import warnings
from pathlib import Path

from gymdeck.engine.archive import DamagedError, load_tree, save_tree
from gymdeck.engine.errors import InputError
from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.runs.checkpoints import find_checkpoint, list_checkpoints
from gymdeck.engine.runs.folder import Run


def save_policy(path: Path, policy: Policy, *, durable: bool = True) -> None:
    save_tree(path, {"policy": policy.to_tree()}, durable=durable)


def read_policy(path: Path) -> Policy:
    """The policy in a policy file, such as best.npz or live.npz, or in a checkpoint."""
    return Policy.from_tree(load_tree(path, "policy")["policy"])


def load_policy(run: Run, checkpoint: str | int = "best") -> Policy:
    """The "best" policy (the last, until one was evaluated), the "last", or that of a numbered checkpoint."""
    which = str(checkpoint)
    if not run.config_file.exists():
        raise InputError(f"There is no run at {run.path}.")
    if which == "best" and run.best_file.exists():
        try:
            return read_policy(run.best_file)
        except DamagedError as error:
            warnings.warn(f"{error} Using the best policy as of the newest checkpoint.", stacklevel=2)
    newest = find_checkpoint(run, "last" if which == "best" else which)
    if which not in ("best", "last"):
        return read_policy(newest.path)
    for candidate in reversed(list_checkpoints(run)):
        try:
            tree = load_tree(candidate.path, "policy", "best")
            return Policy.from_tree((which == "best" and tree["best"]) or tree["policy"])
        except DamagedError as error:
            warnings.warn(f"{error} Trying the checkpoint before it.", stacklevel=2)
    raise DamagedError(f"Every checkpoint of {run.name} is damaged.")
