"""Runs that earlier releases wrote open whole, score the same, and train on.

The learners in 1-summaries.zip have every optional variable, and one has 11 critics.
"""

import shutil
import zipfile
from pathlib import Path

import pytest

import gymdeck
from gymdeck.engine.archive import load_tree
from gymdeck.engine.config.agents import AGENTS
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import FORMAT
from gymdeck.engine.learning.seeds import picking_seeds
from gymdeck.engine.migrations import IN_ORDER, name_variables
from gymdeck.engine.policy.scoring import play_episodes
from gymdeck.engine.runs import control
from gymdeck.engine.runs.checkpoints import find_checkpoint
from gymdeck.engine.runs.create import store_run
from gymdeck.engine.runs.tables import read_rows
from tests.formats.checks import assert_restored, assert_same_variables, train_on
from tests.support import begins_with, open_trainer, train_here

HERE = Path(__file__).parent
ARCHIVES = [archive for archive in sorted(HERE.glob("*.zip")) if not archive.stem.endswith("custom")]
RUNS = [(archive, each.name) for archive in ARCHIVES for each in zipfile.Path(archive).iterdir() if each.is_dir()]
NUMBERED = [(archive, name) for archive, name in RUNS if archive.stem[0] == "1" and AGENTS[name].neural]
# The return and length on seed 0 that format 1 gave the policies in its archives, whose evaluations used other seeds.
FIRST_SCORES = {"1-summaries": {"tqc": (-216.701, 40), "naf": (-209.458, 40)}}
FIRST_SCORES["1"] = {
    "c51": (0.0, 6),
    "ddpg": (-156.462, 40),
    "dqn": (0.0, 40),
    "naf": (-213.135, 40),
    "ppo": (-209.212, 40),
    "q-learning": (0.0, 12),
    "random": (-231.848, 40),
    "sac": (-156.19, 40),
    "td3": (-123.696, 40),
    "tqc": (-225.99, 40),
}


def stem(value):
    return getattr(value, "stem", value)


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_each_format_has_its_stored_runs(version):
    assert (HERE / f"{version}.zip").exists() and (HERE / f"{version}-custom.zip").exists()


@pytest.mark.parametrize(("archive", "name"), RUNS, ids=stem)
def test_a_stored_run_opens_scores_the_same_and_trains_on(deck, archive, name):
    shutil.unpack_archive(archive, deck.home.path)
    run = deck.home.run(name)
    status, episodes = run.status(), list(read_rows(run, "episodes"))
    assert (status.state, status.agent) == ("finished", name)
    best, config = gymdeck.load_policy(run.path), run.config()
    assert best.env_steps >= 200
    scores = {row["env_steps"]: (row["mean_return"], row["mean_length"]) for row in read_rows(run, "evaluations")}
    known = FIRST_SCORES.get(archive.stem)
    seeds, score = ([0], known[name]) if known else (picking_seeds(config), scores[best.env_steps])
    assert play_episodes(config, best, seeds)[0][:2] == pytest.approx(score, rel=1e-4)
    stored = load_tree(find_checkpoint(run, "last").path)

    control.set_budget(run, {"run.steps": 400})
    trainer = open_trainer(run)
    assert (trainer.rounds.envs.env_steps, trainer.notices) == (status.env_steps, [])
    assert_restored(trainer.rounds, stored)
    train_on(run, trainer)
    assert trainer.rounds.envs.env_steps >= 400
    assert begins_with(list(read_rows(run, "episodes")), episodes)


@pytest.mark.parametrize(("archive", "name"), NUMBERED, ids=stem)
def test_each_numbered_array_goes_to_the_variable_that_held_it(deck, archive, name):
    """Training again from the stored config shows what each variable held."""
    shutil.unpack_archive(archive, deck.home.path)
    run = deck.home.run(name)
    saved = load_tree(find_checkpoint(run, "last").path, "rounds")["rounds"]["learner"][IN_ORDER]
    again = store_run(deck.home, with_values(run.config(), {"eval.every": 0}), "again")
    variables = train_here(again).rounds.learning.state()["variables"]
    for names in (list(variables), sorted(variables), sorted(variables, reverse=True)):
        assert_same_variables(name_variables(saved, names, name), variables)
    assert name_variables(saved, list(variables)[1:], name) == {}
