"""Keeping libraries from writing alarming messages to a healthy run's log."""

import ctypes
import os
from contextlib import suppress


def quieten_imports() -> None:
    """Call this before TensorFlow and TF-Agents load."""
    # TF-Agents imports the retired Gym, which then tells the user to upgrade.
    with suppress(ImportError):
        from gym_notices.notices import notices

        notices.clear()
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        # TensorFlow logs the lack of a GPU driver as an error. Its real errors are also raised.
        if os.environ.get("TF_CPP_MIN_LOG_LEVEL") == "2":
            os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
