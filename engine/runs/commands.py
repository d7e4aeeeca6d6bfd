"""Commands to a live run: files that the worker deletes once it has carried them out."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from gymdeck.engine.files import write_whole
from gymdeck.engine.runs.folder import Run

# How long a refusal waits for a sender who may be gone.
_REFUSAL_SECONDS = 60


class Command(msgspec.Struct):
    # "publish" writes the current policy to live.npz. "change" sets `key` to `value`.
    action: Literal["pause", "wake", "checkpoint", "stop", "publish", "change"]
    key: str = ""
    value: float = 0.0
    # For "wake": new totals, by key.
    budget: dict[str, float] = {}


def post(run: Run, command: Command) -> Path:
    """Leave a command, without waiting for it."""
    run.commands.mkdir(mode=0o700, exist_ok=True)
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


def refuse(file: Path, reason: str) -> None:
    """Take a command away without carrying it out, and leave the reason for its sender."""
    write_whole(file.with_suffix(".refused"), reason.encode(), durable=False)
    file.unlink(missing_ok=True)


def take_refusal(file: Path) -> str | None:
    """Why the command that was posted as `file` was refused, if it was."""
    with suppress(FileNotFoundError):
        reason = file.with_suffix(".refused").read_text()
        file.with_suffix(".refused").unlink()
        return reason
    return None


def refuse_unheard(run: Run) -> None:
    """Refuse the commands that a worker left behind, so that the next one does not obey them."""
    for file in run.commands.glob("[0-9]*.refused"):
        with suppress(FileNotFoundError):
            if time.time() - file.stat().st_mtime > _REFUSAL_SECONDS:
                file.unlink()
    for file, command in pending(run):
        refuse(file, unheard(run, command))


def unheard(run: Run, command: Command) -> str:
    return f"{run.name} ended before it could {command.action}."
