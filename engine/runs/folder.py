"""One run: whether it exists and has a worker, its present status, and changing that or its config."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

import msgspec

from gymdeck.engine.errors import InputError
from gymdeck.engine.files import is_locked, locked, replacing, write_whole
from gymdeck.engine.runs.contents import RunFolder
from gymdeck.engine.runs.rebuild import rebuild_status
from gymdeck.engine.runs.status import Status

if TYPE_CHECKING:
    from gymdeck.engine.config.settings import Config

DIED = "The worker died: it was killed, or the machine shut down. Resume goes on from the last checkpoint."


class Run(RunFolder):
    def exists(self) -> bool:
        """Whether gymdeck made this folder. Other projects have a config.toml too, or a copy of a run's."""
        return self.written_status() is not None or self._has_other_marks()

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
