"""Choosing and showing paths."""

import itertools
import os
from pathlib import Path


def unused_path(folder: Path, stem: str, suffix: str = "") -> Path:
    """`folder/stem`, with a number added if that exists."""
    names = (f"{stem}{f'-{copy}' if copy > 1 else ''}{suffix}" for copy in itertools.count(1))
    return next(folder / name for name in names if not (folder / name).exists())


def display_path(path: Path) -> str:
    """Absolute or relative, whichever is shorter."""
    return min(str(path), os.path.relpath(path), key=len)
