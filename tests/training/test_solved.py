"""What counts as solved, and which policy counts as best."""

import itertools

import numpy as np
import pytest

from benchmarks.solved import tally, walker
from gymdeck.engine.analysis.compare import compare_runs
from gymdeck.engine.config.sections.training import EvalSettings
from gymdeck.engine.config.settings import Config
from gymdeck.engine.migrations import from_format_1
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.tables import read_rows
from gymdeck.engine.training.evaluator import Evaluator
from gymdeck.engine.training.solved import deserves_check, may_yet_pass, passes, run_check
from tests.support import toy, train_here

LOTTERY = """
from gymnasium import Env, spaces

class Lottery(Env):
    observation_space = action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, self.np_random.normal(), True, False, {}
"""


def test_solved_needs_room_for_bad_luck():
    settings = EvalSettings(target=300, margin=5)
    assert passes([306] * 100, settings, 5)
    assert not passes([304] * 100, settings, 5)
    # The mean is 308, but another hundred episodes could well hold three more falls.
    assert not passes([320] * 96 + [20] * 4, settings, 5)
    assert may_yet_pass([20] + [320] * 19, settings)
    assert not may_yet_pass([20] * 2 + [320] * 18, settings)


def test_a_hundred_episodes_that_miss_the_rare_fall_prove_nothing():
    lucky = itertools.chain([308.5] * 100, itertools.cycle([308.5] * 24 + [30]))
    assert not run_check(lucky, EvalSettings(target=300), 0, -100).solved


@pytest.mark.parametrize("falls", [0.03, 0.04])
def test_a_policy_just_short_of_the_target_is_seldom_solved_however_often_it_is_checked(falls):
    assert tally(walker(falls), runs=60, checks=40).solved <= 0.05


def test_a_policy_well_above_the_target_is_solved_by_the_shortest_check():
    assert tally(walker(0, score=320), runs=20, checks=1) == (1, 100, 0)


def test_later_checks_and_dearer_failures_need_more_episodes():
    def length(earlier, worst):
        check = run_check(itertools.repeat(310.0), EvalSettings(target=300), earlier, worst)
        assert check.solved
        return len(check.scores)

    # Each episode multiplies the boldest bet, half of the stake, by 1 + 0.98 × 10 / 300. It has to reach 100 or so.
    assert [length(0, 0), length(20, 0), length(0, -300)] == [165, 275, 325]


@pytest.mark.parametrize("target", [200, 0, -13, 0.1, 7.93])
def test_a_target_that_is_met_exactly_every_time_is_solved(target):
    assert run_check(itertools.repeat(target), EvalSettings(target=target), 0, -50).solved
    now_and_then_short = itertools.cycle([target] * 300 + [target - 1])
    assert not run_check(now_and_then_short, EvalSettings(target=target), 0, -50).solved


def test_a_hopeless_check_ends_after_five_episodes():
    assert run_check(itertools.repeat(100.0), EvalSettings(target=300), 0, 0) == ([100] * 5, False)


def test_hard_shared_episodes_delay_a_check_but_do_not_bar_it():
    assert [number for number in range(10) if deserves_check([280, 310], 300, number)] == [4, 9]
    assert not any(deserves_check([10, 12], 300, number) for number in range(10))
    assert all(deserves_check([290, 310], 300, number) for number in range(10))


def test_evaluations_share_their_episodes_and_checks_do_not(deck, tmp_path):
    (tmp_path / "lottery.py").write_text(LOTTERY)
    values = {"env.id": "lottery.py:Lottery", "agent.name": "q-learning", "run.steps": 1000, "eval.every": 100}
    run = deck.create("run", values | {"eval.episodes": 2, "eval.target": -5.0, "eval.margin": 50.0})
    train_here(run)
    rows = list(read_rows(run, "evaluations"))
    assert len({row["mean_return"] for row in rows}) == 1
    assert len({row["check_return"] for row in rows}) == len(rows) >= 10


def test_a_run_becomes_solved_stops_and_its_policy_holds(deck):
    task = ["--env", toy("Echo"), "--agent", "q-learning", "--set", "eval.target=5", "--set", "eval.every=500"]
    status = deck.json("train", *task, "--steps", 10**6, "--name", "echo")
    assert (status["state"], status["solved"], status["best_return"]) == ("finished", True, 5)
    assert status["env_steps"] < 10_000
    assert deck.json("eval", "echo")["mean_return"] == 5


def test_the_optimal_taxi_counts_as_solved_in_a_comparison(deck):
    deck.call("train", "taxi", "--name", "taxi")
    (row,) = compare_runs([deck.home.run("taxi")]).summaries
    assert (row.reached, row.mean_return) == (1, pytest.approx(7.93, abs=0.25))


def test_an_evaluator_goes_on_from_a_checkpoint_without_its_history_of_checks(tmp_path):
    evaluator = Evaluator(Config(), Run(tmp_path))
    checkpoint = {"judge": {"begun": 3, "judged_step": 9, "case": None, "best_return": 7.0, "solved": False}}
    from_format_1(checkpoint)
    evaluator.restore(checkpoint["evaluator"], None)
    np.testing.assert_equal([evaluator.state()[key] for key in ("best_mean", "checks", "worst")], [7, 0, None])
