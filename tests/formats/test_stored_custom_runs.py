"""Runs with a user's code, images or options that earlier releases wrote open, score the same, and train on."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from gymdeck.engine.archive import load_tree
from gymdeck.engine.config.settings import FORMAT
from gymdeck.engine.runs import control
from gymdeck.engine.runs.checkpoints import find_checkpoint
from gymdeck.engine.runs.resuming import check_unedited
from gymdeck.engine.runs.tables import read_rows
from tests.formats.keep_custom import RUNS
from tests.support import open_trainer


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
@pytest.mark.parametrize("name", RUNS)
def test_a_stored_custom_run_opens_evaluates_and_trains_on(deck, version, name):
    shutil.unpack_archive(Path(__file__).with_name(f"{version}-custom.zip"), deck.home.path)
    run = deck.home.run(name)
    score = json.loads((deck.home.path / "scores.json").read_text())[name]
    assert deck.json("eval", name, "--episodes", 5)["mean_return"] == score
    stored, episodes = load_tree(find_checkpoint(run, "last").path), list(read_rows(run, "episodes"))

    control.set_budget(run, {"run.steps": 400})
    trainer = open_trainer(run)
    assert trainer.notices == []
    np.testing.assert_equal(trainer.rounds.learning.state(), stored["rounds"]["learner"])
    list(trainer.work())
    trainer.close()
    check_unedited(run)
    assert trainer.recorder.totals.updates > stored["recorder"]["totals"]["updates"]
    longer = list(read_rows(run, "episodes"))
    assert longer[: len(episodes)] == episodes and longer[-1]["env_steps"] > 350
