"""Starting gymdeck's processes, and fitting them to the machine."""

import json
import math
import os
import platform
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# Holds what the user had in the variables that gymdeck sets for itself.
_ORIGINALS = "GYMDECK_ORIGINAL_VARIABLES"
_CONTAINER = Path("/sys/fs/cgroup")


def cores() -> int:
    """The cores that this process may use, within a container's quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, (_CONTAINER / "cpu.max").read_text().split())
        return min(count, math.ceil(quota / period))
    return count


def memory() -> int:
    """The bytes of memory of this machine, or of its container."""
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        return min(total, int((_CONTAINER / "memory.max").read_text()))
    return total


def prepare_environment() -> None:
    """Set what NumPy, TensorFlow and the renderers read at import. Call it before they load."""
    os.environ.update(_for_gymdeck(os.environ))


def user_variables() -> dict[str, str]:
    """The environment variables as the user's command had them."""
    variables = {**os.environ, **json.loads(os.environ.get(_ORIGINALS, "{}")), _ORIGINALS: None}
    return {name: value for name, value in variables.items() if value is not None}


def host_variables() -> dict[str, str]:
    """The user's own, on top of defaults that let an environment run without a screen, on one thread, repeatably."""
    return {
        **_headless(),
        **_repeatable(),
        "OMP_NUM_THREADS": "1",
        "MKL_NUM_THREADS": "1",
        **_egl(),
        **user_variables(),
    }


def spawn(
    module: str, *arguments: str, variables: Mapping[str, str] | None = None, **options: Any
) -> subprocess.Popen[bytes]:
    """Run a module in a session of its own, where the terminal's keys and signals cannot reach it.

    `variables` take the place of this process's. `options` go to Popen.
    All three standard streams are closed unless given.
    """
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    return subprocess.Popen(
        # -P: a user's random.py or gymdeck/ in the working folder must not shadow the real one.
        [sys.executable, "-P", "-m", module, *arguments],
        env=_for_gymdeck(os.environ if variables is None else variables),
        **{**streams, "start_new_session": True, **options},
    )


@contextmanager
def take_stdout() -> Iterator[BinaryIO]:
    """Standard output for the caller alone. What others print meanwhile, C code too, goes to stderr."""
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "wb") as channel:
        os.dup2(2, 1)
        try:
            yield channel
        finally:
            sys.stdout.flush()
            os.dup2(channel.fileno(), 1)


def _for_gymdeck(variables: Mapping[str, str]) -> dict[str, str]:
    preferred = {"TF_CPP_MIN_LOG_LEVEL": "2", **_egl()}
    required = {
        "TF_USE_LEGACY_KERAS": "1",
        # By itself, TensorFlow takes oneDNN's kernels only where there is AVX-512. They are faster with AVX2 too.
        **({"TF_ENABLE_ONEDNN_OPTS": "1"} if platform.machine() == "x86_64" else {}),
        **_repeatable(),
        **_headless(),
        "SDL_VIDEODRIVER": "dummy",
    }
    originals = json.dumps({name: variables.get(name) for name in (*preferred, *required)})
    return {_ORIGINALS: originals, **preferred, **variables, **required}


def _repeatable() -> dict[str, str]:
    # NumPy's products here are small; more threads would slow them and change their rounding.
    return {"OPENBLAS_NUM_THREADS": "1", "VECLIB_MAXIMUM_THREADS": "1", "PYTHONHASHSEED": "0"}


def _headless() -> dict[str, str]:
    return {
        "PYTHONUNBUFFERED": "1",
        "SDL_AUDIODRIVER": "dummy",
        "SDL_NO_SIGNAL_HANDLERS": "1",
        "PYGAME_HIDE_SUPPORT_PROMPT": "1",
        "MPLBACKEND": "Agg",
    }


def _egl() -> dict[str, str]:
    return {"MUJOCO_GL": "egl"} if sys.platform == "linux" else {}
