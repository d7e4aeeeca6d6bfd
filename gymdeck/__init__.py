"""Train reinforcement-learning agents from a terminal, and use them from Python."""

from typing import TYPE_CHECKING, Any

from gymdeck.engine.errors import InputError, RunError

if TYPE_CHECKING:
    from gymdeck.api import baseline, compare, evaluate, load_policy, resume, sweep, train, video

__all__ = [
    "InputError",
    "RunError",
    "baseline",
    "compare",
    "evaluate",
    "load_policy",
    "resume",
    "sweep",
    "train",
    "video",
]


def __getattr__(name: str) -> Any:
    # Every command and helper process imports this package, and most never need NumPy.
    if name in __all__:
        from gymdeck import api

        return getattr(api, name)
    raise AttributeError(f"module 'gymdeck' has no attribute {name!r}")
