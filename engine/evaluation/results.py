"""The episodes that one policy played, and storing them with its run under a name."""

import statistics
from pathlib import Path
from typing import Any

import msgspec

from gymdeck.engine.archive import DamagedError
from gymdeck.engine.envs.figures import info_means
from gymdeck.engine.evaluation.task import Task
from gymdeck.engine.files import write_whole
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import check_name


class Evaluation(msgspec.Struct):
    name: str
    checkpoint: str
    # How far the policy had trained, and how far its run had.
    env_steps: int
    run_steps: int
    task: Task
    # That of the first episode. The others count up from it.
    seed: int
    # Each list has an entry for each episode.
    returns: list[float]
    lengths: list[int]
    info: dict[str, list[bool | float | None]]
    # As `summarize` gives them.
    figures: dict[str, int | float | None]
    notices: list[str] = []

    def __post_init__(self) -> None:
        if not self.returns or {len(self.lengths), *map(len, self.info.values())} != {len(self.returns)}:
            raise ValueError("the lists differ in length")

    def report(self) -> dict[str, Any]:
        """What `gymdeck eval --json` prints."""
        return {
            "name": self.name,
            "checkpoint": self.checkpoint,
            "env_steps": self.env_steps,
            "env": self.task.env,
            "kwargs": self.task.kwargs,
            "seed": self.seed,
            "episodes": len(self.returns),
            "mean_return": statistics.fmean(self.returns),
            "std_return": statistics.pstdev(self.returns),
            "min_return": min(self.returns),
            "max_return": max(self.returns),
            "mean_length": statistics.fmean(self.lengths),
            **self.figures,
            "info": info_means(self.info),
            "returns": self.returns,
            "notices": self.notices,
        }

    def write(self, file: Path) -> None:
        file.parent.mkdir(exist_ok=True)
        write_whole(file, msgspec.json.encode(self))


def result_file(run: Run, name: str) -> Path:
    return run.results / f"{check_name(name)}.json"


def saved_names(run: Run) -> list[str]:
    return sorted(file.stem for file in run.results.glob("[!.]*.json"))


def read_result(file: Path) -> Evaluation | None:
    try:
        return msgspec.json.decode(file.read_text("utf-8-sig"), type=Evaluation)
    except FileNotFoundError:
        return None
    except ValueError, msgspec.DecodeError:
        raise DamagedError(f"{file.name} is damaged.") from None
