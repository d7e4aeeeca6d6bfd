"""Finding the Python that runs the user's environment."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

from gymdeck.engine.errors import InputError
from gymdeck.engine.processes import user_variables

# Python 2 can run this too, as far as the version.
_QUESTION = (
    "import sys; sys.version_info < (3, 8) and sys.exit(38); import importlib.util as u; "
    "print(sys.prefix); sys.exit(0 if u.find_spec('gymnasium') or u.find_spec('gym') else 39)"
)


def check_python(given: str) -> str:
    """The program that a path, a virtual environment's folder or a name stands for. Empty for gymdeck's own."""
    program = shutil.which(f"{given}/bin/python" if Path(given).is_dir() else given)
    if not program:
        raise InputError(f"There is no Python at {given}.")
    status, prefix = _ask(program, os.environ.get("PYTHONPATH"))
    if status == 38:
        raise InputError(f"{program} is older than Python 3.8.")
    if status == 39:
        raise InputError(f"{program} has neither gymnasium nor gym. Install one of them there.")
    if status or not prefix:
        raise InputError(f"{program} does not run as a Python.")
    return "" if Path(prefix).resolve() == Path(sys.prefix).resolve() else program


def active_python() -> str:
    """That of the active virtual or conda environment, if it has gymnasium or gym. Otherwise empty."""
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if folder := os.environ.get(variable):
            try:
                return check_python(folder)
            except InputError:
                break
    return ""


def program(python: str) -> str:
    """What runs a stored `env.python`. On another machine that may be missing, and the default takes its place."""
    if python and not os.access(python, os.X_OK):
        python = active_python()
    return python or sys.executable


def _ask(program: str, python_path: str | None) -> tuple[int, str]:
    folders = Path(program).parents[1].glob("lib/python*/site-packages")
    return _answer(program, python_path, tuple(folder.stat().st_mtime_ns for folder in folders))


@functools.lru_cache(maxsize=16)
def _answer(program: str, *what_it_depends_on: object) -> tuple[int, str]:
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "env": user_variables(), "cwd": "/", "timeout": 30}
    try:
        done = subprocess.run([program, "-c", _QUESTION], check=False, **options)  # type: ignore[call-overload]
    except OSError, subprocess.TimeoutExpired:
        return 1, ""
    return done.returncode, os.fsdecode(done.stdout).strip().rpartition("\n")[2]
