"""What each setting declares about itself, and the behaviour that follows from it."""

from typing import get_args

import pytest

from gymdeck.engine.config.agents import Feature, having
from gymdeck.engine.config.presets import overlay
from gymdeck.engine.config.request import BUDGETS, Request
from gymdeck.engine.config.schema import SETTINGS, with_values, without_specific
from gymdeck.engine.config.sections.base import Role
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.probe import tried
from gymdeck.engine.planning.resolve import resolve
from gymdeck.engine.runs.config_record import config_record
from gymdeck.engine.runs.identity import identity
from gymdeck.engine.runs.sweep import store_sweep

START = with_values(Config(), {"env.id": "CartPole-v1", "agent.name": "dqn"})


def test_every_setting_has_a_role_that_fits_its_other_declarations():
    for key, setting in SETTINGS.items():
        assert setting.role in get_args(Role), key
        if setting.role == "task":
            assert not setting.agents and "agent" not in setting.specific_to, key
        if setting.shared:
            assert setting.role == "recipe" and not setting.agents and "agent" not in setting.specific_to, key
        if setting.live:
            assert setting.role == "recipe", key


def test_the_environment_its_time_limit_the_target_and_the_budgets_are_the_task():
    keys = ("env.id", "env.kwargs", "env.max_episode_steps", "eval.target", *BUDGETS)
    assert {SETTINGS[key].role for key in keys} == {"task"}


@pytest.mark.parametrize("feature", get_args(Feature))
def test_some_agent_has_each_feature(feature):
    # Otherwise its settings would name no agents, which stands for all.
    assert having(feature)


def test_another_environment_drops_what_was_specific_to_the_first():
    kept = {"agent.tau": 0.1, "env.action_repeat": 2, "run.steps": 5}
    base = {"env.id": "A", "env.kwargs.hard": True, "eval.target": 1.0, "table.buckets": (3,), **kept}
    assert overlay(base, {"env.id": "B"}) == {**kept, "env.id": "B"}
    assert overlay(base, {"env.id": "A"}) == base


def test_another_family_of_agents_drops_the_tuning_but_keeps_the_task_and_the_discount():
    kept = {"env.kwargs.hard": True, "eval.target": 1.0, "env.fall_reward": -1.0, "agent.gamma": 0.9}
    assert without_specific({"agent.tau": 0.1, "env.count": 2, "replay.warmup": 5, **kept}, "agent") == kept


@pytest.mark.parametrize(
    ("values", "same_experiment", "editable"),
    [
        ({"log.every": 7}, True, True),
        ({"log.summaries": ("weights",)}, True, False),
        ({"run.seed": 7}, True, False),
        ({"run.steps": 7}, False, True),
        ({"eval.target": 7.0}, False, False),
        ({"agent.tau": 0.7}, False, False),
    ],
)
def test_which_settings_make_another_experiment_and_which_may_be_edited(values, same_experiment, editable):
    changed = with_values(START, values)
    assert (identity(changed) == identity(START)) == same_experiment
    assert (config_record(changed, 0) == config_record(START, 0)) == editable


def test_configs_share_a_trial_unless_they_differ_in_what_it_depends_on():
    assert tried(with_values(START, {"env.action_repeat": 3, "agent.tau": 0.7})) is tried(START)
    assert tried(with_values(START, {"env.kwargs.sutton_barto_reward": True})) is not tried(START)


def test_the_agents_of_a_sweep_share_the_task_and_keep_their_own_recipes(deck):
    request = Request(None, {"env.id": "Pendulum-v1"})
    unnamed = resolve(request)
    naf, ppo = (run.config() for run in store_sweep(deck.home, request, {"agent.name": ["naf", "ppo"]}).runs)
    for config in (naf, ppo):
        assert (config.run.steps, config.eval) == (unnamed.run.steps, unnamed.eval)
    assert (naf.agent.layers, ppo.agent.layers) == ((128,), (64, 64))
