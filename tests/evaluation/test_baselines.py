"""Functions and random play as baselines, and the tables that set runs against them."""

import csv
import re
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import gymdeck
from gymdeck.engine.analysis.compare import compare_runs
from gymdeck.engine.analysis.curves import learning_curves
from gymdeck.engine.policy.player import Player
from gymdeck.engine.runs.policies import load_policy

RULES = """
def never(observation): return 0
def too_much(observation): return 2
def silent(observation): pass
def push(observation): return 9 * observation[2]
class Once:
    steps = 0
    def __call__(self, observation, info):
        self.steps += 1
        return self.steps == 1 and not info
"""


@pytest.fixture(autouse=True)
def rules(deck):
    Path("rules.py").write_text(RULES)


def test_a_baseline_is_frozen_watched_and_set_against_runs_episode_by_episode(deck, trained):
    trained("a"), trained("b", {"run.seed": 1})
    score = deck.json("baseline", "rules.py:Once", "--env", "shop.py:make", "--name", "once", "--episodes", 10)
    assert score["returns"] == pytest.approx([1 + luck / 25 for luck in range(10)])
    Path("rules.py").write_text(RULES + "def later(observation): return 1")
    gymdeck.baseline("rules:never", env="shop.py:make", name="never")
    Path("rules.py").unlink()
    once = deck.home.run("once")
    with closing(Player(once.config(), once.code)) as player:
        assert [moment.action for moment in player.play(load_policy(once), 0)] == [None, 1, 0, 0, 0]
    assert "baseline" in deck.call("resume", "once", "--steps", 100, status=2)[1]
    with pytest.raises(gymdeck.InputError, match="your own function"):
        gymdeck.load_policy("once")

    names = ["a", "b", "never", "once"]
    curves = learning_curves(compare_runs(deck.home.select(names)))
    assert curves[2].mean.tolist() == pytest.approx([1.18] * 2) and curves[2].x[-1] == curves[0].x[-1]
    idle = learning_curves(compare_runs(deck.home.select(names)), metric="info.idle")
    assert [(curve.mean[-1], curve.high[-1]) for curve in idle[1:]] == [(1, 1), (0, 0.3)]
    gymdeck.evaluate(names, episodes=20, set={"env.kwargs.prices": "high"}, save="test")
    files = ["t.md", "t.tex", "t.csv", "t.svg"]
    options = {"labels": {"once": "50% of $x_1$ | [a]"}, "title": "A & B", "ylabel": "Idle #", "output": files}
    learner, never, _ = gymdeck.compare(names, on="test", metric="idle", **options)
    found = learner["difference"]
    assert (found["low"], found["high"]) == pytest.approx((15, 15)) and found["paired"]
    assert (found["verdict"], never["difference"]["verdict"]) == ("better", "worse")
    assert [row["metrics"]["idle"]["mean"] for row in (learner, never)] == [0, 1]

    markdown, latex, table, figure = (Path(file).read_text() for file in files)
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in markdown.splitlines() if line[:1] == "|"} == {5}
    assert r"50\% of \$x\_1\$ \textbar{} {[}a]" in latex and r"\textbf{+15.0" in latex and r"{A \& B. " in latex
    assert [row["label"] for row in csv.DictReader(table.splitlines())] == ["q-learning", "never", "50% of $x_1$ | [a]"]
    assert "Idle #" in figure
    gymdeck.compare(names, output=files)
    assert "test" not in Path("t.md").read_text()


def test_a_baseline_on_other_data_is_labelled_so_and_not_ranked(trained):
    trained("a"), trained("b", {"run.seed": 1})
    gymdeck.baseline("random", env="shop.py:make", set={"env.kwargs.prices": "high"}, name="chance")
    learner, chance = gymdeck.compare("a", "b", "chance")
    assert (learner["label"], chance["label"]) == (
        "q-learning (scored on prices=default)",
        "chance (scored on prices=high)",
    )
    assert learner["difference"] is chance["difference"] is None
    renamed = gymdeck.compare("a", "b", "chance", against="chance", labels={"chance": "Luck"}, output="t.md")
    found = renamed[0]["difference"]
    assert (found["against"], found["verdict"], found["paired"]) == ("Luck (scored on prices=high)", "lower", False)
    assert "they differ in prices" in Path("t.md").read_text()
    Path("mine.csv").write_text("label,price\n")
    with pytest.raises(gymdeck.InputError, match="not a table"):
        gymdeck.compare("a", output="mine.csv")


def test_a_function_plays_a_built_in_task_as_in_a_script_with_its_actions_clipped():
    env, expected = gymnasium.make("Pendulum-v1"), 0
    observation, _ = env.reset(seed=3)
    for _ in range(200):
        observation, reward, *_ = env.step(np.clip([9 * observation[2]], -2, 2))
        expected += reward
    assert gymdeck.baseline("rules.py:push", env="Pendulum-v1", episodes=1, seed=3)["returns"] == [
        pytest.approx(expected)
    ]


@pytest.mark.parametrize(("rule", "cause"), [("too_much", "not in Discrete"), ("silent", "None"), ("nevre", "never")])
def test_a_faulty_function_is_refused_and_leaves_nothing(deck, rule, cause):
    with pytest.raises(gymdeck.InputError, match=cause):
        gymdeck.baseline(f"rules.py:{rule}", env="CartPole-v1", name="rule")
    assert deck.home.names() == []
