"""Policy files."""

from pathlib import Path

from gymdeck.engine.archive import load_tree, save_tree
from gymdeck.engine.policy.policy import Policy


def save_policy(path: Path, policy: Policy, *, durable: bool = True) -> None:
    save_tree(path, {"policy": policy.to_tree()}, durable=durable)


def read_policy(path: Path) -> Policy:
    """The policy in a policy file, such as best.npz or live.npz, or in a checkpoint."""
    return Policy.from_tree(load_tree(path, "policy")["policy"])
