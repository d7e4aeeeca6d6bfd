"""Learning at any scale: normalised rewards, held actions, and when evaluations happen and a run gives up."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gymdeck.engine.envs.batch import Tick
from gymdeck.engine.replay.buffer import Replay
from gymdeck.engine.replay.shaping import Shaping
from gymdeck.engine.replay.statistics import RewardStatistics
from gymdeck.engine.runs.tables import read_rows
from gymdeck.engine.training.holding import Holding
from gymdeck.engine.training.plateau import Plateau
from tests.support import problem, toy, train_here


def shaped(rewards, shaping=None):
    """One episode's rewards as they are trained on. Its last step is terminal."""
    replay, action = Replay(100, {}, np.zeros(1, int)), np.zeros(1, int)
    for age, reward in enumerate([0, *rewards]):
        replay.add({}, action, Tick([reward], [age == len(rewards)], [age], []))
    if not shaping:
        (statistics := RewardStatistics(replay)).update(Shaping(0.9))
        shaping = statistics.normalized(Shaping(0.9))
    cells = np.arange(1, replay.end)
    return shaping.apply(replay.take("reward", cells), replay, cells)


@given(st.lists(st.integers(-50, 50), min_size=2, max_size=30), st.sampled_from([1e-12, 1e-4, 1e5, 1e12]))
def test_the_size_of_rewards_makes_no_difference(rewards, scale):
    assert shaped([scale * each for each in rewards]) == pytest.approx(shaped(rewards), rel=1e-3, abs=1e-3)


def test_a_baseline_lowers_every_episodes_return_alike():
    for rewards in ([3.0], [3.0, -1.0, 4.0], [1.0] * 20):
        discounts = 0.9 ** np.arange(len(rewards))
        assert shaped(rewards, Shaping(0.9, baseline=7.0)) @ discounts == pytest.approx(
            rewards @ discounts - 7, abs=1e-4
        )


def test_only_a_final_penalty_is_ramped():
    assert shaped([-4, 2, -100], Shaping(0.9, penalty_share=0.25)).tolist() == [-4, 2, -25]
    assert shaped([-4, 100], Shaping(0.9, penalty_share=0.25)).tolist() == [-4, 100]


def test_held_actions_keep_epsilon_and_differ_by_copy():
    holding = Holding(50, np.zeros(8), np.random.default_rng(0))
    played = np.array([holding.mix(np.zeros(8), np.full(8, 1.0 + tick), 0.2) for tick in range(20_000)])
    assert (played > 0).mean(0) == pytest.approx(0.2, abs=0.04)
    longest = [np.unique(column[column > 0], return_counts=True)[1].max() for column in played.T]
    assert longest[0] == 1 and 45 <= longest[-1] <= 50 and longest == sorted(longest)


@pytest.mark.parametrize(("scale", "unit"), [(1e-4, 1e-11), (1e5, 1e6)])
def test_any_units_learn(deck, scale, unit):
    values = {"run.steps": 5000, "agent.layers": [32, 32], "agent.critic_layers": [32, 32], "eval.episodes": 20}
    trainer = train_here(deck.create("run", problem("Drift", scale=scale, unit=unit) | values))
    # The optimum is near -0.6, and standing still gives -12.5.
    assert trainer.evaluator.best_return / scale > -2


def test_a_reward_at_the_end_of_a_long_corridor_is_found(deck):
    values = {"agent.name": "dqn", "run.steps": 8000, "agent.layers": [32], "env.count": 16}
    trainer = train_here(deck.create("run", problem("Corridor") | values))
    assert trainer.evaluator.best_return == 1


def test_a_plateau_needs_patience_half_the_run_and_five_evaluations():
    def ends_at(scores, patience):
        plateau = Plateau()
        for step, score in enumerate(scores, 1):
            plateau.note(step, score)
            if plateau.is_reached(patience):
                return step
        return None

    assert ends_at([0] * 30, 2) == 6 and ends_at([0] * 30, 10) == 11
    assert ends_at([*range(10), *[9.05] * 30], 2) == 20
    assert ends_at(range(50), 2) is None


def test_a_run_without_a_budget_says_that_it_stopped_improving_and_spaces_its_evaluations(deck):
    values = ("eval.every=500", "eval.episodes=50", "eval.spacing=4", "run.patience=2000")
    words = [word for value in values for word in ("--set", value)]
    printed, _ = deck.call("train", "--env", toy("Echo"), "--agent", "q-learning", "--name", "run", *words)
    assert "finished (stopped improving)" in printed and deck.json("show", "run")["ending"] == "plateau"
    steps = [row["env_steps"] for row in read_rows(deck.home.run("run"), "evaluations")]
    # An evaluation plays 250 steps.
    assert np.diff(steps[1:-1]) == pytest.approx(1000, abs=20)
    assert deck.json("resume", "run", "--steps", 10_000)["ending"] == "budget"
