"""What a run reports about itself."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from gymdeck.engine.runs.race import Race

if TYPE_CHECKING:
    from gymdeck.engine.config.settings import Config

State = Literal["queued", "starting", "running", "paused", "stopped", "finished", "failed"]
Ending = Literal["solved", "plateau", "budget"]
ENDINGS: dict[Ending | None, str] = {"solved": "solved", "plateau": "stopped improving", "budget": "budget spent"}
LIVE: tuple[State, ...] = ("starting", "running", "paused")
LOST = "status.json is missing or damaged. Resume rebuilds it."


class Origin(msgspec.Struct):
    """The content of origin.json: the parts of a status that nothing else in the folder could tell again."""

    preset: str | None = None
    sweep: str | None = None
    created: float = 0.0


class Status(msgspec.Struct):
    """The content of status.json. It holds all that a list of runs shows, so listing reads nothing else."""

    name: str = ""
    folder: str = ""
    state: State = "queued"
    pid: int | None = None
    host: str | None = None
    preset: str | None = None
    env: str = ""
    # The Python that runs the user's environment. None for a built-in task.
    python: str | None = None
    # Whether only one copy of the environment can exist, so that no other run may use it meanwhile.
    exclusive: bool = False
    agent: str = ""
    # Whether `gymdeck baseline` made it. Then `agent` is its function, or "random".
    baseline: bool = False
    seed: int = 0
    threads: int = 1
    # The bytes that it is expected to hold at most.
    memory: int = 0
    sweep: str | None = None
    created: float = 0.0
    heartbeat: float = 0.0
    # When and from which folder it joined this home's queue. The queue can be rebuilt from these.
    queued_at: float | None = None
    queued_from: str | None = None
    # The private file that holds the environment variables of a waiting run.
    variables_file: str | None = None
    # The worker has been told to save and exit.
    stopping: bool = False
    error: str | None = None
    # What the user should know about this worker's start, such as a damaged checkpoint.
    notices: list[str] = []
    env_steps: int = 0
    episodes: int = 0
    updates: int = 0
    # The summaries of `envs.figures`: a count over the whole run, or a mean over the last row of metrics.
    falls: int | None = None
    success_rate: float | None = None
    # The columns that hold the rate of a flag in `info`. From that step on, no value for one means 0.
    flags: list[str] = []
    info_from: int | None = None
    checkpoints: int = 0
    # The rows that each table should have.
    rows: dict[str, int] = {}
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
    # Why a finished run ended.
    ending: Ending | None = None
    # How its recipe is or was chosen. None if the user named an agent or a preset.
    race: Race | None = None
    # Training returns over the whole run, thinned to at most 32.
    trend: list[float] = []
    # Seconds that went to the environment, learning, evaluation and checkpoints. They overlap.
    time_split: dict[str, float] = {}

    @property
    def live(self) -> bool:
        return self.state in LIVE

    @property
    def waits(self) -> bool:
        """Whether it belongs in this home's queue, and not in a cluster's."""
        return self.state == "queued" and self.queued_at is not None

    @property
    def origin(self) -> Origin:
        return Origin(self.preset, self.sweep, self.created)

    def describe(self, config: Config) -> None:
        """Fill in the parts that repeat the config."""
        # Imported here because `ls` and `show` need no config, and have to start quickly.
        from gymdeck.engine.config.agents import split_reference
        from gymdeck.engine.envs.python import program
        from gymdeck.engine.tasks.catalog import is_built_in

        self.python = None if is_built_in(config.env.id, config.env.python) else program(config.env.python)
        self.baseline, names = config.is_baseline, (config.env.id, config.agent.rule or config.agent.name)
        self.env, self.agent = (Path(name).name if split_reference(name) else name for name in names)
        self.seed, self.threads, self.target = config.run.seed, config.run.threads, config.eval.target
