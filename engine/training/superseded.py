"""Where a worker puts the results that it takes back, so that none is lost."""

import itertools
from pathlib import Path

from gymdeck.engine.runs.folder import Run


class Superseded:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._folder: Path | None = None

    def place(self, file: Path) -> Path:
        """An unused path for an earlier version of one of the run's files."""
        if not self._folder or (self._folder / file.name).exists():
            folders = (self._run.superseded / str(number) for number in itertools.count(1))
            self._folder = next(folder for folder in folders if not folder.exists())
            self._run.superseded.mkdir(exist_ok=True)
            self._folder.mkdir()
        return self._folder / file.name
