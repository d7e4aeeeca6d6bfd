"""Keeping libraries from writing alarming messages to a healthy run's log."""

import ctypes
import os
import warnings
from contextlib import suppress


def quieten_imports() -> None:
    """Call this before TensorFlow and TF-Agents load."""
    # Python finds fault with TF-Agents' source when it compiles it, which is in the first run after an install.
    warnings.filterwarnings("ignore", category=SyntaxWarning, module=r".*/tf_agents/")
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
