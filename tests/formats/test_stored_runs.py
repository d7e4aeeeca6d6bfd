"""Runs that earlier releases wrote open whole, and train on."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import gymdeck
from gymdeck.engine.archive import load_tree
from gymdeck.engine.config.settings import FORMAT
from gymdeck.engine.runs import control
from gymdeck.engine.runs.checkpoints import find_checkpoint
from gymdeck.engine.runs.tables import read_rows
from tests.support import open_trainer

ARCHIVES = [Path(__file__).with_name(f"{version}.zip") for version in range(1, FORMAT + 1)]
RUNS = [(archive, each.name) for archive in ARCHIVES for each in zipfile.Path(archive).iterdir() if each.is_dir()]


@pytest.mark.parametrize(("archive", "name"), RUNS, ids=lambda value: getattr(value, "stem", value))
def test_a_stored_run_opens_and_trains_on(deck, archive, name):
    shutil.unpack_archive(archive, deck.home.path)
    run = deck.home.run(name)
    status, episodes = run.status(), list(read_rows(run, "episodes"))
    assert (status.state, status.agent) == ("finished", name)
    assert gymdeck.load_policy(run.path).env_steps >= 200
    stored = load_tree(find_checkpoint(run, "last").path)

    control.set_budget(run, {"run.steps": 400})
    trainer = open_trainer(run)
    assert (trainer.rounds.envs.env_steps, trainer.notices) == (status.env_steps, [])
    np.testing.assert_equal(trainer.rounds.learning.state(), stored["rounds"]["learner"])
    np.testing.assert_equal(trainer.rounds.snapshot().weights, stored["policy"]["weights"])
    list(trainer.work())
    trainer.close()
    assert trainer.rounds.envs.env_steps >= 400
    assert list(read_rows(run, "episodes"))[: len(episodes)] == episodes
