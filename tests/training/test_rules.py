"""The loop's arithmetic: schedules, normalising and seeds."""

import math

import numpy as np
import pytest

from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.host.specs import Leaf, ObservationSpec
from gymdeck.engine.learning import seeds
from gymdeck.engine.policy.inputs import Inputs
from gymdeck.engine.replay.shaping import Shaping
from gymdeck.engine.runs.policies import load_policy
from gymdeck.engine.training.normalizer import Normalizer
from gymdeck.engine.training.schedules import Clock, scheduled
from tests.support import toy, train_here


@pytest.mark.parametrize(
    ("shape", "clock", "expected"),
    [
        ("constant", Clock(50, 0), 1),
        ("linear", Clock(50, 7), 0.6),
        ("linear", Clock(500, 7), 0.2),
        ("exponential", Clock(100, 7), 0.2 + 0.8 / math.e),
        ("logarithmic", Clock(10**6, 49), 1),
        ("logarithmic", Clock(0, 199), 1 - math.log10(2)),
        ("logarithmic", Clock(0, 9999), 0.2),
    ],
)
def test_schedules(shape, clock, expected):
    assert scheduled(shape, 1, 0.2, 100, clock) == pytest.approx(expected)


def test_the_costs_of_falls_and_effort_rise_over_their_horizons():
    falls = {"env.fall_reward": 0, "env.fall_reward_end": -40, "env.fall_reward_horizon": 200}
    config = with_values(Config(), {**falls, "env.effort_cost": 0.5, "env.effort_cost_horizon": 100})
    early, late = Shaping.at(config, 50), Shaping.at(config, 900)
    assert (early.fall_reward, early.effort_cost, late.fall_reward, late.effort_cost) == (-10, 0.25, -40, 0.5)


def test_the_normalizer_agrees_with_the_whole_sample():
    values = np.random.default_rng(0).normal([1000, 0], [3, 1e-4], (90, 2))
    normalizer = Normalizer(Config(), Inputs(ObservationSpec((Leaf((), "box", (2,)),)), 1, "normalized"))
    for part in np.split(values, [1, 30]):
        normalizer.update(part)
    assert normalizer.scaling.mean == pytest.approx(values.mean(0))
    assert normalizer.scaling.scale == pytest.approx(1 / values.std(0), rel=1e-3)


def test_seeds_for_training_picking_checking_and_users_never_meet():
    random = seeds.stream(Config(), "episodes")
    picking = seeds.picking_seeds(Config())
    checking = [seed for number in range(50) for seed in seeds.checking_seeds(Config(), number, 100)]
    assert len(set(checking)) == 5000
    training = [seeds.training_seed(random) for _ in range(1000)]
    assert 10**9 < min(picking) < max(picking) < min(checking) < max(checking) < min(training) < max(training) < 2**31


def test_the_best_policy_keeps_the_repeat_that_it_did_best_with(deck):
    values = {"env.id": toy("Echo"), "agent.name": "q-learning", "run.steps": 3000, "eval.every": 300}
    run = deck.create("run", values | {"eval.action_repeat": 5, "eval.other_repeats": (1,)})
    # Echo's cue changes at every step, so only a policy that decides at each one can earn 5.
    assert train_here(run).evaluator.best_return == 5
    assert [load_policy(run, which).spec.action_repeat for which in ("best", "last")] == [1, 5]
