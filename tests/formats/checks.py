"""What the tests of stored runs share, whatever their format."""

import json

import numpy as np
from msgspec.structs import replace

from gymdeck.engine.migrations import IN_ORDER


def assert_restored(rounds, stored):
    """The learner holds every saved array, and its policy is the one that it had reported last."""
    saved, report = stored["rounds"], rounds.learning.report().result()
    _assert_holds(rounds.learning.state(), saved["learner"])
    assert all(isinstance(json.loads(slot["carried"]), dict) for slot in saved["collector"]["envs"]["slots"].values())
    newest = saved["pending"] or saved["acting"]
    np.testing.assert_equal(report[2:4], (newest["weights"], newest["evaluated"]))
    np.testing.assert_equal(report.companions, newest["companions"])
    np.testing.assert_equal(rounds.snapshot().weights, stored["policy"]["weights"])


def train_on(run, trainer):
    """To the end, and then note the tables' rows, as a worker does."""
    list(trainer.work())
    trainer.close()
    run.write_status(replace(run.status(), rows=trainer.recorder.rows))


def assert_same_variables(named, expected):
    """Up to another processor's rounding: no variable is nearer to a saved array than the one whose name it has."""
    assert named.keys() == expected.keys()
    for name, array in named.items():
        distances = {
            other: np.abs(np.float64(values) - array).max()
            for other, values in expected.items()
            if (values.shape, values.dtype) == (array.shape, array.dtype)
        }
        assert distances[name] == min(distances.values()), name


def _assert_holds(state, saved):
    if not isinstance(saved, dict) or IN_ORDER not in saved:
        np.testing.assert_equal(state, saved)
        return
    arrays, numbered = state["variables"].values(), saved[IN_ORDER]["values"].values()
    assert sorted(array.tobytes() for array in arrays) == sorted(array.tobytes() for array in numbered)
    assert state.keys() - {"variables"} == saved.keys() - {IN_ORDER}
    for key in saved.keys() - {IN_ORDER}:
        _assert_holds(state[key], saved[key])
