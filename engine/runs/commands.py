"""Commands to a live run: files that the worker deletes once it has carried them out."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from gymdeck.engine.files import write_whole
from gymdeck.engine.runs.folder import Run


class Command(msgspec.Struct):
    # "publish" writes the current policy to live.npz. "change" sets `key` to `value`.
    action: Literal["pause", "wake", "checkpoint", "stop", "publish", "change"]
    key: str = ""
    value: float = 0.0


def post(run: Run, command: Command) -> Path:
    """Leave a command, without waiting for it."""
    path = run.commands / f"{time.time_ns()}-{os.getpid()}.json"
    write_whole(path, msgspec.json.encode(command), durable=False)
    return path


def pending(run: Run) -> list[tuple[Path, Command]]:
    """The commands that wait, oldest first."""
    found: list[tuple[Path, Command]] = []
    for path in sorted(run.commands.glob("[0-9]*.json")):
        with suppress(FileNotFoundError, msgspec.DecodeError):
            found.append((path, msgspec.json.decode(path.read_bytes(), type=Command)))
    return found
