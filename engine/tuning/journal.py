"""Opening a study's journal, which a crash or a full disk may have left unfinished."""

import json
from pathlib import Path

from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend

from gymdeck.engine.archive import DamagedError
from gymdeck.engine.files import write_whole


def open_journal(path: Path) -> JournalStorage:
    """Only for the one process that works on the study."""
    # Optuna would wait half a minute for the lock of a writer that was killed.
    path.with_name(f"{path.name}.lock").unlink(missing_ok=True)
    if path.exists():
        whole, newline, torn = path.read_bytes().rpartition(b"\n")
        for number, line in enumerate(whole.splitlines(), 1):
            if not _is_entry(line):
                raise DamagedError(
                    f"Line {number} of {path} is damaged. Delete that line and all after it to go on from there."
                )
        # Optuna would append to the torn line. What it was to record is done again.
        if torn:
            write_whole(path, whole + newline)
    return JournalStorage(JournalFileBackend(str(path)))


def _is_entry(line: bytes) -> bool:
    try:
        entry = json.loads(line)
    except ValueError:
        return False
    return isinstance(entry, dict) and "op_code" in entry
