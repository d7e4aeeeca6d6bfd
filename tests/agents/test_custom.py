from pathlib import Path

import numpy as np
import pytest

import gymdeck
from gymdeck.engine.errors import InputError
from gymdeck.engine.policy.ops import Ops
from gymdeck.engine.policy.scoring import play_episodes
from gymdeck.engine.runs import control
from gymdeck.engine.runs.tables import read_rows
from tests.support import open_trainer, outcome, toy, train_here

STOCK = """
import tensorflow as tf
from tf_agents import agents
from tf_agents.agents.ddpg.actor_network import ActorNetwork
from tf_agents.agents.ddpg.critic_network import CriticNetwork

def parts(steps, actions):
    critic = CriticNetwork((steps.observation, actions), joint_fc_layer_params=(16,))
    adams = tf.keras.optimizers.Adam(), tf.keras.optimizers.Adam()
    return steps, actions, ActorNetwork(steps.observation, actions, (16,)), critic, *adams

def td3(steps, actions):
    return agents.Td3Agent(*parts(steps, actions), actor_update_period=2)

def ddpg(steps, actions):
    return agents.DdpgAgent(*parts(steps, actions))

def nothing(steps, actions):
    return None
"""
QUICK = {"env.id": toy("Echo"), "replay.warmup": 100, "eval.every": 0, "run.steps": 1000}
CONTINUOUS = QUICK | {"env.kwargs.continuous": True}


def test_the_template_learns_explores_its_own_way_and_plays_without_its_file(deck):
    reference = "mine.py:make_agent"
    Path("mine.py").write_text((Path(gymdeck.__file__).parent / "templates" / "agent.py.template").read_text())
    run = deck.create("mine", QUICK | {"agent.name": reference, "agent.gamma": 0.5})
    train_here(run)
    Path("mine.py").unlink()
    policy = gymdeck.load_policy(run.path)
    assert [episode.score for episode in play_episodes(run.config(), policy, range(4))] == [5] * 4
    assert list(read_rows(run, "metrics"))[-1]["loss"] > 0

    features, collecting = np.zeros((400, 1, 2), np.float32), Ops()
    collecting.random = np.random.default_rng(0)
    assert len(set(policy.outputs(features)[0])) == 1
    # After some 400 updates, the template's epsilon is still above 0.9.
    assert 0.35 < policy.outputs(features, ops=collecting)[0].mean() < 0.65


def test_a_stock_agent_with_keras_optimizers_and_global_random_ops_resumes_exactly(deck):
    Path("stock.py").write_text(STOCK)
    values = CONTINUOUS | {"agent.name": "stock.py:td3"}
    whole, cut = deck.create("whole", values), deck.create("cut", values | {"run.steps": 530})
    train_here(whole)
    train_here(cut)
    control.set_budget(cut, {"run.steps": 1000})
    deck.call("resume", "cut")
    outcomes = outcome(cut), outcome(whole)
    for each in outcomes:
        del each["state"]["policy"]["spec"]  # The names in a graph depend on what its process built before.
    assert outcomes[0] == outcomes[1]
    assert list(read_rows(cut, "metrics"))[-1]["actor_loss"] is not None


@pytest.mark.parametrize(("name", "cause"), [("ddpg", "explore.ou_deviation"), ("nothing", "must give a TFAgent")])
def test_agents_that_cannot_work_are_refused(deck, name, cause):
    Path("stock.py").write_text(STOCK)
    with pytest.raises(InputError, match=cause):
        open_trainer(deck.create("run", CONTINUOUS | {"agent.name": f"stock.py:{name}"})).rounds.snapshot()


@pytest.mark.parametrize(("source", "cause"), [("def make(:", "not valid Python"), ("def maker(): ...", "mean maker")])
def test_a_broken_file_is_refused_before_a_run_is_made(deck, source, cause):
    Path("mine.py").write_text(source)
    with pytest.raises(InputError, match=cause):
        deck.create("run", QUICK | {"agent.name": "mine.py:make"})
    assert deck.home.names() == []
