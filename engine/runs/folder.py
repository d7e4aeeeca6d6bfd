"""One run's folder: where everything lies, and its config and status."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from gymdeck.engine.errors import InputError
from gymdeck.engine.files import is_locked, locked, replacing, write_whole
from gymdeck.engine.runs.status import Status

if TYPE_CHECKING:
    from gymdeck.engine.config.settings import Config

Table = Literal["metrics", "episodes", "evaluations"]
DIED = "The worker died: it was killed, or the machine shut down. Resume goes on from the last checkpoint."
_decode_status: Callable[[bytes], Status] = msgspec.json.Decoder(Status).decode


class Run:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.name
        self.config_file = path / "config.toml"
        self.status_file = path / "status.json"
        self.origin_file = path / "origin.json"
        self.trained_file = path / "trained.json"
        self.lock_file = path / "worker.lock"
        self.log_file = path / "run.log"
        self.commands = path / "commands"
        self.checkpoints = path / "checkpoints"
        self.replay = self.checkpoints / "replay"
        self.superseded = path / "superseded"
        self.tensorboard = path / "tensorboard"
        # Copies of the user's environment and agent files, used when the originals are gone.
        self.code = path / "code"
        self.best_file = path / "best.npz"
        self.live_file = path / "live.npz"
        self.start_file = path / "start.npz"
        self.safe_file = path / "safe.npz"

    def table_file(self, table: Table) -> Path:
        return self.path / f"{table}.csv"

    def exists(self) -> bool:
        """Whether gymdeck made this folder. Other projects have a config.toml too, or a copy of a run's."""
        return self.written_status() is not None or self._has_other_marks()

    def config(self) -> Config:
        # Imported here because `ls` and `show` need no config, and have to start quickly.
        from gymdeck.engine.config.toml_file import read_config

        return read_config(self.config_file)

    def write_config(self, config: Config, status: Status | None = None) -> None:
        """With a status, a full disk changes neither of the two."""
        from gymdeck.engine.config.toml_file import dump_config

        with replacing(self.config_file) as file:
            file.write(dump_config(config).encode())
            file.flush()
            if status:
                self.write_status(status)

    def write_origin(self, status: Status) -> None:
        write_whole(self.origin_file, msgspec.json.encode(status.origin))

    def status(self) -> Status:
        """The run as it is now. Only the lock proves that a worker lives."""
        status = self._stored_status()
        if status.live and self.has_worker():
            return status
        if status.live:
            # Read again: the worker may have ended properly, or another begun, between the two looks.
            status = self._stored_status()
            if status.live and self.has_worker():
                return status
        return _without_worker(status)

    def status_under_lock(self) -> Status:
        """The status for a caller who has claimed the run, and so knows that it has no worker."""
        return _without_worker(self._stored_status())

    def written_status(self) -> Status | None:
        """What status.json holds, unless it is missing, damaged or another program's."""
        with suppress(OSError, ValueError, msgspec.DecodeError):
            data = self.status_file.read_bytes()
            # Every field has a default, so any JSON object would decode.
            if b'"time_split"' in data and (status := _decode_status(data)).env:
                return status
        return None

    def write_status(self, status: Status) -> None:
        """Only for the holder of the lock."""
        write_whole(self.status_file, msgspec.json.encode(status), durable=not status.live)

    def has_worker(self) -> bool:
        return is_locked(self.lock_file)

    @contextmanager
    def claim(self, patience: float = 1.0) -> Iterator[int]:
        """Hold the run's lock, which a worker holds for as long as it lives."""
        if not self.exists():
            raise self._missing()
        with ExitStack() as stack:
            try:
                descriptor = stack.enter_context(locked(self.lock_file, patience))
            except BlockingIOError:
                raise InputError(f"{self.name} is already training. Stop it first.") from None
            except FileNotFoundError:
                raise self._missing() from None
            yield descriptor

    def _has_other_marks(self) -> bool:
        with suppress(OSError):
            if self.lock_file.exists() and self.replay.is_dir():
                return True
            if self.lock_file.exists() or self.origin_file.exists():
                return bool(re.search(rb"(?m)^(\xef\xbb\xbf)?format = \d", self.config_file.read_bytes()))
        return False

    def _stored_status(self) -> Status:
        if (status := self.written_status()) is None:
            if not self._has_other_marks():
                raise self._missing()
            from gymdeck.engine.runs.rebuild import rebuild_status

            status = rebuild_status(self)
        status.name, status.folder = self.name, str(self.path)
        return status

    def _missing(self) -> InputError:
        return InputError(f"There is no run at {self.path}.")


def _without_worker(status: Status) -> Status:
    if status.live:
        status.state, status.error = "failed", DIED
    status.pid, status.seconds_left, status.stopping = None, None, False
    return status
