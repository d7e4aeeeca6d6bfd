"""What a run reports about itself."""

from typing import Any, Literal

import msgspec

State = Literal["queued", "starting", "running", "paused", "stopped", "finished", "failed"]
LIVE: tuple[State, ...] = ("starting", "running", "paused")


class Status(msgspec.Struct):
    """The content of status.json. It holds all that a list of runs shows, so listing reads nothing else."""

    name: str = ""
    folder: str = ""
    state: State = "queued"
    pid: int | None = None
    host: str | None = None
    preset: str | None = None
    env: str = ""
    agent: str = ""
    seed: int = 0
    threads: int = 1
    sweep: str | None = None
    created: float = 0.0
    heartbeat: float = 0.0
    # The worker has been told to save and exit.
    stopping: bool = False
    error: str | None = None
    # What the user should know about this worker's start, such as a damaged checkpoint.
    notices: list[str] = []
    env_steps: int = 0
    episodes: int = 0
    updates: int = 0
    falls: int | None = None
    checkpoints: int = 0
    # Active time, over all the run's workers.
    seconds: float = 0.0
    steps_per_second: float = 0.0
    # The share of the nearest budget that is spent, and the time until all of it is.
    progress: float = 0.0
    seconds_left: float | None = None
    recent_return: float | None = None
    best_return: float | None = None
    target: float | None = None
    solved: bool = False
    # Training returns over the whole run, thinned to at most 32.
    trend: list[float] = []
    # Seconds that went to the environment, learning, evaluation and checkpoints. They overlap.
    time_split: dict[str, float] = {}

    @property
    def live(self) -> bool:
        return self.state in LIVE

    def as_dict(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)
