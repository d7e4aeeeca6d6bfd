"""Paths that the app makes up or shows."""

import itertools
import os
from pathlib import Path


def unused(folder: Path, stem: str, suffix: str = "") -> Path:
    """The stem, with a number if that is taken."""
    names = (f"{stem}{f'-{copy}' if copy > 1 else ''}{suffix}" for copy in itertools.count(1))
    return next(folder / name for name in names if not (folder / name).exists())


def shortest(path: Path) -> str:
    return min(str(path), os.path.relpath(path), key=len)
