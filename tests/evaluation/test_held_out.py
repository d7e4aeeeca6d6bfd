"""Scoring runs on other data than they trained on."""

from pathlib import Path

import pytest

import gymdeck
from gymdeck.engine.runs.tables import read_rows
from tests.support import contents


def test_eval_kwargs_give_evaluation_its_own_frozen_data_and_time_limit(trained):
    run = trained("a", {"eval.kwargs.prices": "high", "eval.kwargs.days": 6})
    last, episode = list(read_rows(run, "evaluations"))[-1], list(read_rows(run, "episodes"))[-1]
    assert (last["info.price"], last["mean_length"], episode["info.price"], episode["length"]) == (5, 6, 1, 4)
    Path("high.txt").write_text("7")
    score = gymdeck.evaluate("a", episodes=1)
    assert (score["returns"], score["kwargs"]) == ([30], {"prices": "high", "days": 6})
    assert "high.txt changed" in score["notices"][0]
    assert gymdeck.evaluate("a", episodes=1, set={"env.kwargs.days": 4})["returns"] == [20]


@pytest.mark.parametrize(("key", "value", "cause"), [("states", 3, "other observations"), ("prises", "high", "prises")])
def test_arguments_that_cannot_work_are_refused_before_and_after_training(deck, trained, key, value, cause):
    with pytest.raises(gymdeck.InputError, match=cause):
        trained("a", {f"eval.kwargs.{key}": value})
    run = trained("a")
    with pytest.raises(gymdeck.InputError, match=cause):
        gymdeck.evaluate("a", set={f"env.kwargs.{key}": value}, save="test")
    assert not run.results.exists()


def test_other_arguments_play_the_frozen_code_on_todays_new_files_and_leave_the_run_alone(trained):
    run = trained("a")
    before = contents(run.path)
    Path("shop.py").write_text("raise SystemExit")
    for price in (5, 8):
        Path("high.txt").write_text(str(price))
        score = gymdeck.evaluate("a", episodes=1, set={"env.kwargs.prices": "high", "env.kwargs.days": 9})
        assert score["returns"] == [9 * price]
    assert contents(run.path) == before


def test_saved_evaluations_are_compared_only_while_they_say_what_their_run_is(deck, trained):
    first, _ = trained("a"), trained("b", {"run.seed": 1})
    Path("other.py").write_text(Path("shop.py").read_text().replace("days=4", "days=2"))
    scores = deck.json("eval", "a", "b", "--env", "other.py:make", "--episodes", 10, "--save", "short")
    assert [score["returns"] for score in scores] == [pytest.approx([2 + luck / 50 for luck in range(10)])] * 2
    assert scores[0]["info"] == {"sold": 2, "price": 1, "even": 4} and "5 of 10" in scores[0]["notices"][0]

    (row,) = deck.json("compare", "a", "b", "--on", "short", "--metric", "sold")
    assert (row["seeds"], row["mean_return"], row["metrics"]["sold"]["mean"]) == (2, pytest.approx(2.09), 2)
    # The seeds agree, but ten episodes do not tell the mean exactly.
    assert row["mean_high"] - row["mean_return"] > 0.04

    assert "10 episodes of make" in gymdeck.compare("a", "b", on="short")._repr_html_()

    gymdeck.evaluate("b", episodes=2, env="other.py:make", save="short")
    assert "played 2 episodes" in gymdeck.compare("a", "b", on="short")[0]["left_out"]["b"]
    gymdeck.evaluate("b", episodes=10, set={"env.kwargs.prices": "high"}, save="short")
    assert [row["seeds"] for row in gymdeck.compare("a", "b", on="short")] == [1, 1]
    assert "prices=high" in gymdeck.compare("a", "b", on="short")[1]["label"]
    status = first.status()
    status.env_steps += 1
    first.write_status(status)
    assert "trained on" in gymdeck.compare("a", "b", on="short")[0]["left_out"]["a"]
    with pytest.raises(gymdeck.InputError, match="Did you mean short"):
        gymdeck.compare("a", on="shrot")
    with pytest.raises(gymdeck.InputError, match="Did you mean sold"):
        gymdeck.compare("b", metric="sodl")
