"""Keeping the files that commands write with -o away from the ones that runs are made of."""

import os
from pathlib import Path

from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.tables import COLUMNS

FINAL_VIDEO = "final.mp4"


def check_output(path: Path) -> None:
    """Refuse a path that is, or may come to be, a file of any run or of the folder that holds runs.

    Other names within a run's folder are free. Writing replaces a link and not its target, so only folders resolve.
    """
    real = path.parent.resolve() / path.name
    for entry in (real, *real.parents[:-1]):
        folder, name = entry.parent, entry.name
        if _is_run(folder) and (name.startswith(".") or name.lower() in _own_names(Run(folder))):
            raise InputError(f"{path} belongs to the run {folder.name}. Choose another path.")
    if real.name.startswith(".") and real.parent.is_dir() and any(map(_is_run, real.parent.iterdir())):
        raise InputError(f"{path} is named like a file that gymdeck keeps beside its runs. Choose another path.")


def _is_run(folder: Path) -> bool:
    """Any two of these files will do, so that a damaged run is guarded too."""
    run = Run(folder)
    marks = (run.config_file, run.status_file, run.lock_file, run.best_file)
    return sum(map(os.path.exists, marks)) >= 2


def _own_names(run: Run) -> set[str]:
    paths = [each for each in vars(run).values() if isinstance(each, Path) and each != run.path]
    return {path.name for path in (*paths, *map(run.table_file, COLUMNS))} | {"versions.json", FINAL_VIDEO}
