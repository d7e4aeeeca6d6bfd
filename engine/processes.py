"""Starting gymdeck's helper processes, and fitting them to the machine."""

import os
import platform
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def prepare_environment() -> None:
    """Set what NumPy, TensorFlow and the renderers read at import. Call it before they load."""
    os.environ.update(_required())
    for name, value in _preferred().items():
        os.environ.setdefault(name, value)


def spawn(module: str, *arguments: str, **options: Any) -> "subprocess.Popen[bytes]":
    """Run a module in a session of its own, where the terminal's keys and signals cannot reach it.

    `options` go to Popen. All three standard streams are closed unless given.
    """
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    return subprocess.Popen(
        # -P: a user's random.py or gymdeck/ in the working folder must not shadow the real one.
        [sys.executable, "-P", "-m", module, *arguments],
        env={**_preferred(), **os.environ, **_required()},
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


def _required() -> dict[str, str]:
    return {
        "TF_USE_LEGACY_KERAS": "1",
        # By itself, TensorFlow takes oneDNN's kernels only where there is AVX-512. They are faster with AVX2 too.
        **({"TF_ENABLE_ONEDNN_OPTS": "1"} if platform.machine() == "x86_64" else {}),
        # NumPy's products here are small; more threads would slow them and change their rounding.
        "OPENBLAS_NUM_THREADS": "1",
        "VECLIB_MAXIMUM_THREADS": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONUNBUFFERED": "1",
        "SDL_VIDEODRIVER": "dummy",
        "SDL_AUDIODRIVER": "dummy",
        "SDL_NO_SIGNAL_HANDLERS": "1",
        "PYGAME_HIDE_SUPPORT_PROMPT": "1",
    }


def _preferred() -> dict[str, str]:
    return {"TF_CPP_MIN_LOG_LEVEL": "2", **({"MUJOCO_GL": "egl"} if sys.platform == "linux" else {})}
