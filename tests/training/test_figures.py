"""The success rate, and the columns that a table gains for it."""

import shutil

import numpy as np
import pytest

import gymdeck
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.tables import read_rows
from tests.problems import Cued, play
from tests.support import outcome, problem, train_here

TABLE = {"agent.name": "q-learning", "run.threads": 1, "env.count": 2, "train.collect_steps": 16, "agent.gamma": 0.5}
TABLE |= {"log.every": 100, "eval.every": 300, "eval.episodes": 4, "run.steps": 900}


def test_the_success_rate_is_in_the_tables_and_in_eval(deck):
    run = deck.create("run", TABLE | problem("Cued") | {"run.steps": 200, "log.every": 50, "eval.every": 100})
    train_here(run)
    episodes, first = list(read_rows(run, "episodes")), 0
    assert [row["success"] for row in episodes] == [row["return"] == 5 for row in episodes]
    for row in read_rows(run, "metrics"):
        successes = [each["success"] for each in episodes[first : row["episodes"]]]
        assert row["success_rate"] == (pytest.approx(np.mean(successes)) if successes else None)
        first = row["episodes"]
    assert any(row["success"] for row in episodes)
    assert all(0 <= row["success_rate"] <= row["mean_return"] / 5 for row in read_rows(run, "evaluations"))

    policy = gymdeck.load_policy(run.path)
    expected = np.mean([play(policy, Cued(), seed) == 5 for seed in range(20)])
    assert deck.json("eval", "run", "--episodes", 20, "--seed", 0)["success_rate"] == pytest.approx(expected)


def test_a_task_without_success_has_no_column_for_it(deck):
    train_here(run := deck.create("run", TABLE | {"env.id": "FrozenLake-v1", "eval.every": 0}))
    assert "success_rate" not in next(read_rows(run, "metrics"))


@pytest.mark.parametrize("saved_after", [False, True])
def test_tables_that_gain_a_column_resume_exactly(deck, tmp_path, saved_after):
    values = TABLE | problem("Cued", actions="several", terse=True) | {"run.steps": 2500, "agent.learning_rate": 0.5}
    run, copy = deck.create("run", values), Run(tmp_path / "copy")

    def copy_midway(trainer):
        steps = trainer.rounds.envs.env_steps
        if steps >= (2000 if saved_after else 110) and not run.checkpoints.exists():
            trainer.save()
            assert ("success_rate" in run.table_file("metrics").read_text()) == saved_after
        if steps >= 2300 and not copy.path.exists():
            trainer.recorder.flush()
            shutil.copytree(run.path, copy.path)
            assert all("success" in copy.table_file(table).read_text() for table in ("metrics", "episodes"))

    train_here(run, copy_midway)
    rates = [row["success_rate"] for row in read_rows(run, "metrics")]
    assert rates[0] is None and rates[-1] is not None and any(rates)
    assert not train_here(copy).notices
    assert outcome(copy) == outcome(run)
