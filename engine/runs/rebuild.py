"""Working out a status from the rest of a run's folder, when status.json is missing or damaged."""

import re
from contextlib import suppress

import msgspec

from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.checkpoints import list_checkpoints
from gymdeck.engine.runs.contents import RunFolder
from gymdeck.engine.runs.status import LOST, Origin, Status


def rebuild_status(run: RunFolder) -> Status:
    status = Status(state="failed", error=LOST, **msgspec.structs.asdict(_origin(run)))
    with suppress(InputError):
        status.describe(run.config())
    if checkpoints := list_checkpoints(run):
        status.checkpoints, status.env_steps = checkpoints[-1].number, checkpoints[-1].env_steps
    return status


def _origin(run: RunFolder) -> Origin:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        return msgspec.json.decode(run.origin_file.read_bytes(), type=Origin)
    # Without that file, the name tells: a sweep's runs are called SWEEP-LABEL-seedN.
    fitting = [Origin()]
    if re.search(r"-seed\d+(-\d+)?$", run.name):
        for path in run.path.parent.iterdir():
            if (other := RunFolder(path).written_status()) and other.sweep and run.name.startswith(f"{other.sweep}-"):
                fitting.append(other.origin)
    return max(fitting, key=lambda origin: len(origin.sweep or ""))
