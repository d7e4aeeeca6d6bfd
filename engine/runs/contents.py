"""Where everything in a run's folder lies, and reading its config and status as they were written."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.status import Status

if TYPE_CHECKING:
    from gymdeck.engine.config.settings import Config, RaceCost

Table = Literal["metrics", "episodes", "evaluations"]
_decode_status: Callable[[bytes], Status] = msgspec.json.Decoder(Status).decode


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.name
        self.config_file = path / "config.toml"
        self.status_file = path / "status.json"
        self.origin_file = path / "origin.json"
        self.trained_file = path / "trained.json"
        self.race_file = path / "race.json"
        # A folder for each recipe that races, or has lost its race.
        self.entrants = path / "race"
        self.lock_file = path / "worker.lock"
        self.log_file = path / "run.log"
        self.commands = path / "commands"
        self.checkpoints = path / "checkpoints"
        self.replay = self.checkpoints / "replay"
        self.superseded = path / "superseded"
        self.tensorboard = path / "tensorboard"
        # Copies of the user's environment and agent files, used when the originals are gone.
        self.code = path / "code"
        # What `eval --save` stored, and a baseline's own score.
        self.results = path / "results"
        self.baseline_file = path / "baseline.json"
        self.best_file = path / "best.npz"
        self.live_file = path / "live.npz"
        self.start_file = path / "start.npz"
        self.safe_file = path / "safe.npz"

    def table_file(self, table: Table) -> Path:
        return self.path / f"{table}.csv"

    def config(self) -> Config:
        # Imported here because `ls` and `show` need no config, and have to start quickly.
        from gymdeck.engine.config.toml_file import read_config

        return read_config(self.config_file)

    def race_cost(self) -> RaceCost | None:
        """That of the config, which most runs can be spared the parsing of."""
        with suppress(OSError, InputError):
            return self.config().race if b"[race]" in self.config_file.read_bytes() else None
        return None

    def written_status(self) -> Status | None:
        """What status.json holds, unless it is missing, damaged or another program's."""
        with suppress(OSError, ValueError, msgspec.DecodeError):
            data = self.status_file.read_bytes()
            # Every field has a default, so any JSON object would decode.
            if b'"time_split"' in data and (status := _decode_status(data)).env:
                return status
        return None
