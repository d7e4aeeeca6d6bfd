"""Runs with a user's code, images or options that earlier releases wrote open, score the same, and train on."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from gymdeck.engine.archive import load_tree
from gymdeck.engine.runs import control
from gymdeck.engine.runs.checkpoints import find_checkpoint
from gymdeck.engine.runs.resuming import check_unedited
from gymdeck.engine.runs.tables import read_rows
from tests.formats.checks import assert_restored, train_on
from tests.support import begins_with, open_trainer

ARCHIVES = sorted(Path(__file__).parent.glob("*-custom.zip"))
RUNS = [
    (archive, name) for archive in ARCHIVES for name in json.loads(zipfile.Path(archive, "scores.json").read_text())
]


@pytest.mark.parametrize(("archive", "name"), RUNS, ids=lambda value: getattr(value, "stem", value))
def test_a_stored_custom_run_opens_evaluates_and_trains_on(deck, archive, name):
    shutil.unpack_archive(archive, deck.home.path)
    run = deck.home.run(name)
    score = json.loads((deck.home.path / "scores.json").read_text())[name]
    assert deck.json("eval", name, "--episodes", 5)["mean_return"] == pytest.approx(score, rel=1e-6)
    stored, episodes = load_tree(find_checkpoint(run, "last").path), list(read_rows(run, "episodes"))

    control.set_budget(run, {"run.steps": 400})
    trainer = open_trainer(run)
    assert trainer.notices == []
    assert_restored(trainer.rounds, stored)
    train_on(run, trainer)
    check_unedited(run)
    assert trainer.recorder.totals.updates > stored["recorder"]["totals"]["updates"]
    longer = list(read_rows(run, "episodes"))
    assert begins_with(longer, episodes) and longer[-1]["env_steps"] > 350
