import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from gymdeck.engine.processes import prepare_environment

# The tests choose each environment's Python themselves.
for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
    os.environ.pop(name, None)

# Before any test imports NumPy or TensorFlow.
prepare_environment()

# Under nohup or in the background these are ignored, and the commands that tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def deck(tmp_path, monkeypatch):
    """The command line, on a home of its own. Whatever a test leaves going is stopped."""
    from tests.support import Deck

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".state"))
    deck = Deck(tmp_path / "runs")
    yield deck
    deck.stop_all()
