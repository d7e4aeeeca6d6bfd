"""Imagination rollouts and safe exploration."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces

from gymdeck import InputError
from gymdeck.engine.agents import naf
from gymdeck.engine.archive import load_tree
from gymdeck.engine.learning import imagination, risk
from gymdeck.engine.planning.variant_checks import check_variants
from gymdeck.engine.runs.checkpoints import find_checkpoint
from gymdeck.engine.runs.folder import Run
from tests.agents.building import experience, setting, uniform
from tests.support import outcome, train_here

LEDGE = {
    "env.id": f"{Path(__file__).with_name('ledge.py')}:Ledge",
    "env.falls": "termination",
    "env.fall_reward": -3,
    "env.count": 4,
    "agent.name": "ddpg",
    "agent.gamma": 0.5,
    "agent.layers": [16],
    "agent.batch_size": 32,
    "agent.learning_rate": 0.01,
    "explore.epsilon": 0.5,
    "replay.warmup": 100,
    "run.steps": 1500,
    "run.mode": "graph",
    "eval.every": 0,
}


def copy_midway(run, copy):
    def each(trainer):
        if trainer.rounds.envs.env_steps >= 1010 and not copy.path.exists():
            trainer.save()
            shutil.copytree(run.path, copy.path)

    return each


def test_risk_targets_by_hand():
    fell, going_on = np.array([True, False, False]), np.array([False, False, True])
    assert risk.risk_targets(fell, going_on, np.array([0.1, 0.7, 0.5]), 0.9) == pytest.approx([1, 0, 0.45])


def test_imagined_steps_follow_the_real_rules():
    def step(x, u):
        return 0.5 * x + 0.3 * u, 100 * (x - u)[..., 0], x[..., 0] <= 0.5

    values = {"agent.name": "naf", "agent.layers": (), "imagination.updates": 2, "imagination.horizon": 3}
    config, env_spec = setting({**values, "agent.batch_size": 64, "env.count": 2}, 1, 1)
    learner = imagination.wrap(naf.make_learner(config, env_spec, None), config, env_spec)
    random = np.random.default_rng(0)
    for _ in range(25):
        x, u = uniform(random, config, 1), uniform(random, config, 1)
        following, reward, going = step(x, u)
        real = experience(x, u, reward, following, going)
        report = learner.learn(real, 1e-6)
    assert report.updates == 3 * config.updates_per_round

    imagined = learner.imagine(real, learner.fitter.report().weights, report.weights)
    following, reward, going = step(imagined.observation, imagined.action)
    assert np.abs(imagined.next_observation - following).mean() < 0.02
    assert np.abs(imagined.reward - reward).mean() < 4
    assert (imagined.discount == going).mean() > 0.95 > going.mean()
    # Most begin where an imagined step ended, and the actions are the policy's, near 0, with noise.
    assert 0.4 < np.isin(imagined.observation, imagined.next_observation).mean() < 0.7
    assert imagined.action.std() == pytest.approx(config.imagination.noise, abs=0.06)


def test_the_safe_policy_prevents_falls_and_both_options_resume_exactly(deck, tmp_path):
    plain = train_here(deck.create("plain", LEDGE))
    options = {"safety.policy": "plain", "safety.threshold": 0.5, "safety.learning_rate": 0.01}
    guarded = deck.create("guarded", {**LEDGE, **options, "imagination.updates": 1, "run.start_from": "plain"})
    shutil.rmtree(deck.home.run("plain").path)
    moved = Run(tmp_path / "elsewhere" / "moved")
    trainer = train_here(guarded, copy_midway(guarded, moved))
    assert trainer.recorder.totals.figures["falls"] < plain.recorder.totals.figures["falls"] / 3
    # A sixth of the proposals would be falls. The others mostly go through.
    assert 200 < trainer.rounds.scheduled()["takeovers"] < 700
    train_here(moved)
    assert outcome(moved) == outcome(guarded)

    with pytest.raises(InputError, match="sees another span of observations"):
        deck.create("stacked", {**LEDGE, "safety.policy": "guarded", "env.frame_stack": 2})
    with pytest.raises(InputError, match="missing"):
        deck.create("orphan", {**LEDGE, "safety.policy": "missing"})
    assert deck.home.names() == ["guarded"]


def test_a_share_goes_to_the_safe_policy_under_a_risk_that_stays_as_it_was(deck, tmp_path):
    learning = {"safety.learn_risk": True, "safety.learning_rate": 0.01}
    plain = train_here(deck.create("plain", {**LEDGE, **learning}))
    guard = {"safety.policy": "plain", "safety.share": 0.3, "safety.threshold": 1e-4, "safety.learning_rate": 0.0}
    options = LEDGE | guard
    with pytest.raises(InputError, match="a run that learned the risk"):
        deck.create("untaught", options)
    guarded, moved = deck.create("guarded", {**options, "run.start_from": "plain"}), Run(tmp_path / "moved")
    trainer = train_here(guarded, copy_midway(guarded, moved))
    # The threshold starts far too low, so only the later steps show the share.
    midway = load_tree(find_checkpoint(moved, "last").path, "rounds")["rounds"]
    assert trainer.rounds.scheduled()["takeovers"] - midway["takeovers"] == pytest.approx(0.3 * (1500 - 1010), rel=0.25)
    assert trainer.recorder.totals.figures["falls"] < plain.recorder.totals.figures["falls"] / 3
    before, after = (each.rounds.learning.report().result().companions["risk"] for each in (plain, trainer))
    assert np.array_equal(before, after)
    train_here(moved)
    assert outcome(moved) == outcome(guarded)

    options["safety.threshold"] = midway["risk_threshold"]
    fading = train_here(deck.create("fading", {**options, "run.start_from": "plain", "safety.share_horizon": 500}))
    assert 0 < fading.rounds.scheduled()["takeovers"] < 0.3 * 500


def test_learning_the_risk_leaves_the_agent_alone_and_can_be_left_behind():
    config, env_spec = setting(
        {"agent.name": "naf", "agent.layers": (), "safety.learn_risk": True, "env.count": 1}, 1, 1
    )
    alone, watched = naf.make_learner(config, env_spec, None), naf.make_learner(config, env_spec, None)
    watched = risk.wrap(watched, config, env_spec)
    x = uniform(np.random.default_rng(0), config, 1)
    batches = experience(x, -x, x[..., 0], x)
    assert np.array_equal(alone.learn(batches, 0.01).weights, watched.learn(batches, 0.01).weights)
    later = watched.learn(batches, 0.01).weights
    alone.restore(watched.state(), weights_only=True)
    assert np.array_equal(alone.report().weights, later)


PICTURE = spaces.Box(0, 255, (20, 20), np.uint8)


@pytest.mark.parametrize(
    ("values", "observations", "message"),
    [
        ({"imagination.updates": 1}, PICTURE, "plain numbers"),
        ({"imagination.updates": 1}, spaces.Discrete(3), "plain numbers"),
        ({"safety.policy": "earlier"}, 2, "needs env.falls"),
        ({"safety.learn_risk": True, "env.falls": "termination"}, PICTURE, "from images"),
        ({"naf.convolutions": ((4, 2, 1),)}, PICTURE, "Use agent.convolutions"),
    ],
)
def test_refusals(values, observations, message):
    with pytest.raises(InputError, match=message):
        check_variants(*setting(values, observations))
