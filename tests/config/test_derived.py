"""The settings that a run without a preset gets from its environment."""

import pytest

from gymdeck.engine.config.request import Request
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.frozen import Traits
from gymdeck.engine.planning.costs import step_class
from gymdeck.engine.planning.lineup import line_up
from gymdeck.engine.planning.resolve import resolve
from gymdeck.engine.runs.sweep import store_sweep
from tests.support import problem


def drift(values=None, **kwargs):
    return Request(None, {**problem("Drift", **kwargs), **(values or {})})


def test_the_entrants_follow_from_the_survey_the_budget_and_the_settings():
    def entrants(values=None, **kwargs):
        return list(line_up(drift(values, **kwargs)).configs)

    assert entrants() == ["tqc", "ppo"]
    assert entrants(length=1000) == ["tqc-repeat-3", "tqc", "ppo-repeat-4"]
    assert entrants({"env.action_repeat": 2}, length=1000) == ["tqc", "ppo"]
    assert entrants({"agent.quantiles": 5}, length=1000) == ["tqc-repeat-3", "tqc"]
    assert entrants({"ppo.clip": 0.1}) == ["ppo"]
    assert entrants({"agent.name": "sac"}) == [""]
    assert entrants({"run.steps": 200_000}) == ["tqc", "ppo"]
    for budget in ({"run.steps": 20_000}, {"run.minutes": 0.5}, {"run.episodes": 100}):
        lineup = line_up(drift(budget))
        assert (list(lineup.configs), lineup.cause) == (["tqc"], "the budget is too short for a race")


def test_slow_or_few_steps_get_more_updates():
    def updates(values=None, **kwargs):
        return resolve(drift(values, **kwargs)).train.updates_per_decision

    assert updates() == 0.25 and updates({"run.steps": 50_000}) == 1 and updates(seconds=0.003) == 2


def test_only_a_run_without_a_budget_ends_on_a_plateau():
    assert (config := resolve(drift())).run.patience and not config.run.steps
    assert not resolve(drift({"run.steps": 1000})).run.patience
    assert resolve(drift({"eval.every": 0})).run.steps == 300_000


def test_presets_and_settings_in_the_rewards_units_leave_rewards_alone():
    assert resolve(drift()).env.normalize_rewards
    assert not resolve(drift({"env.reward_scale": 0.01})).env.normalize_rewards
    preset = resolve(Request("pendulum", problem("Drift")))
    assert not (preset.env.normalize_rewards or preset.eval.spacing or preset.run.patience or preset.explore.hold > 1)


def test_the_users_settings_keep_their_meaning(deck):
    agent = resolve(drift({"agent.layers": [256], "agent.dropped_quantiles": 8, "agent.learning_rate": 0.003})).agent
    assert (agent.critic_layers, agent.quantiles, agent.learning_rate_schedule) == ((), 10, "constant")
    assert resolve(drift({"agent.temperature": 0.5})).env.normalize_rewards
    short = resolve(drift({"run.steps": 3500}, length=1000))
    assert (short.env.action_repeat, short.replay.warmup) == (1, 1000)
    (run,) = store_sweep(deck.home, drift({"agent.n_step": 5, "run.steps": 50_000}, length=1000), {}).runs
    assert (run.config().env.action_repeat, run.config().agent.n_step) == (3, 5)


def test_a_run_that_starts_from_another_takes_its_recipe(deck):
    first = deck.create("first", problem("Drift") | {"agent.name": "ppo", "env.action_repeat": 4}).config()
    second = resolve(drift({"run.start_from": "first"}), deck.home.path)
    assert (second.agent, second.env) == (first.agent, first.env)


@pytest.mark.parametrize(("seconds", "expected"), [(0.0012, 0.0003), (0.0025, 0.003)])
def test_a_measurement_near_a_bound_keeps_its_earlier_class(tmp_path, seconds, expected):
    assert step_class(Config(), Traits(0.0009, 0.0009), tmp_path) == 0.0003
    assert step_class(Config(), Traits(seconds, seconds), tmp_path) == expected
