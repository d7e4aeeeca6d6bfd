"""The folder that holds the runs."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gymdeck.engine.errors import InputError, suggest
from gymdeck.engine.files import SAVED_PRESETS
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.status import Status

MAX_NAME_BYTES = 120


class Home:
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = Path(path or os.environ.get("GYMDECK_HOME") or "runs").expanduser().absolute()
        self.presets = self.path / SAVED_PRESETS

    def names(self) -> list[str]:
        """The folders that may be runs."""
        try:
            entries = os.scandir(self.path)
        except FileNotFoundError:
            return []
        return [entry.name for entry in entries if entry.is_dir() and not entry.name.startswith(".")]

    def statuses(self) -> list[Status]:
        """Every run, oldest first."""
        found = []
        for name in self.names():
            with suppress(InputError, OSError):
                found.append(Run(self.path / name).status())
        return sorted(found, key=lambda status: (status.created, status.name))

    def run(self, name: str) -> Run:
        """The run of that name. A path will do, if it leads directly into this home."""
        given = Path(name)
        inside = name == given.name or given.parent.resolve() == self.path.resolve() or name == f"{given.name}/"
        run = Run(self.path / given.name)
        if not (inside and given.name and not given.name.startswith(".") and run.exists()):
            names = self.names()
            hint = " That folder is not one of gymdeck's." if name in names else suggest(given.name, names)
            raise InputError(f"No run named {name!r} in {self.path}.{hint}")
        return run

    def select(self, names: Iterable[str]) -> list[Run]:
        """The runs that names of runs and of sweeps stand for, each once."""
        sweeps = defaultdict(list)
        for status in self.statuses():
            if status.sweep:
                sweeps[status.sweep].append(Run(self.path / status.name))
        runs = []
        for name in names:
            runs += sweeps.get(name, [])
            try:
                runs.append(self.run(name))
            except InputError:
                if name not in sweeps:
                    hint = suggest(name, [*sweeps, *self.names()])
                    raise InputError(f"No run or sweep named {name!r} in {self.path}.{hint}") from None
        return list({run.name: run for run in runs}.values())


def check_name(name: str) -> str:
    """Refuse a name for a run, sweep or preset that could act as a path, an option or markup."""
    if not re.fullmatch(r"\w[\w.,=+-]*", name) or len(name.encode()) > MAX_NAME_BYTES:
        raise InputError(
            f"{name[:MAX_NAME_BYTES]!r} cannot be a name. Use up to {MAX_NAME_BYTES} letters, digits and _ . , = + -, "
            "starting with a letter or digit."
        )
    return name
