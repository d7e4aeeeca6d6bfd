"""Keeping a command's environment variables for its queued run.

They can hold secrets, and people share run folders, so they wait for its start in a private folder.
"""

import json
import os
import re
import uuid
from contextlib import suppress
from pathlib import Path

from gymdeck.engine.errors import InputError
from gymdeck.engine.files import write_whole
from gymdeck.engine.processes import user_variables
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.status import Status


def keep(run: Run, status: Status) -> None:
    """Store this process's variables for the run, and note in `status` where."""
    (folder := _folder()).mkdir(mode=0o700, parents=True, exist_ok=True)
    file = _file(status) or folder / f"{uuid.uuid4().hex}.json"
    file = file if file.exists() else folder / file.name
    write_whole(file, json.dumps({"run": str(run.path), "variables": user_variables()}).encode())
    status.variables_file = str(file)


def kept(status: Status) -> dict[str, str] | None:
    """None for a run that was queued without any."""
    if not (file := _file(status)):
        return None
    try:
        return dict(json.loads(file.read_bytes())["variables"])
    except OSError, ValueError, KeyError:
        raise InputError("The environment variables that it was queued with are gone. Resume it.") from None


def forget(status: Status) -> None:
    if file := _file(status):
        with suppress(OSError):
            file.unlink()
    status.variables_file = None


def forget_orphans() -> None:
    """Those of runs whose folders were deleted or moved while they waited."""
    for file in _folder().glob("*.json"):
        with suppress(OSError, ValueError, KeyError):
            try:
                # Not exists(), which is also false for a folder that cannot be reached just now.
                Path(json.loads(file.read_bytes())["run"]).stat()
            except FileNotFoundError:
                file.unlink()


def _folder() -> Path:
    return (
        Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state").absolute() / "gymdeck" / "variables"
    )


def _file(status: Status) -> Path | None:
    """A status may come from anywhere, so it can name no other kind of file."""
    ours = re.fullmatch(r"/.*/gymdeck/variables/[0-9a-f]{32}\.json", status.variables_file or "")
    return Path(ours[0]) if ours else None
