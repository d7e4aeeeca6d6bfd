import itertools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import EnvBatch
from gymdeck.engine.envs.make import make_env
from gymdeck.engine.envs.probe import run_env_spec
from gymdeck.engine.policy.inputs import Inputs, Scaling
from gymdeck.engine.policy.layers import Convolutions, Dense, Dueling
from gymdeck.engine.policy.network import Network
from gymdeck.engine.policy.ops import NUMPY
from gymdeck.engine.policy.policy import Policy, PolicySpec
from gymdeck.engine.policy.tensor_ops import TensorOps


@pytest.mark.parametrize("ops", [TensorOps(), TensorOps(for_xla=True)], ids=["graph", "xla"])
@pytest.mark.parametrize("activation", ["relu", "elu", "tanh"])
def test_numpy_and_tensorflow_compute_the_same_network(activation, ops):
    seeing = Convolutions(2, (17, 19, 3), 5, ((4, 5, 3), (6, 9, 1)), activation)
    network = Network((seeing, Dense(seeing.units, 8, activation, layer_norm=True), Dense(8, 4), Dueling()))
    random = np.random.default_rng(0)
    weights, inputs = network.initial(random), random.uniform(0, 255, (3, 2 * (17 * 19 * 3 + 5))).astype(np.float32)
    ours = network(NUMPY, inputs, network.unpack(NUMPY, weights))
    theirs = network(ops, tf.constant(inputs), network.unpack(ops, weights))
    assert ours == pytest.approx(theirs.numpy(), abs=1e-4)


@given(repeat=st.integers(1, 3), history=st.booleans(), stack=st.integers(1, 3))
def test_a_policy_acts_on_the_plain_environment_as_it_did_in_training(repeat, history, stack):
    values = {
        "id": "Pendulum-v1",
        "action_repeat": repeat,
        "history": history,
        "frame_stack": stack,
        "max_episode_steps": 20,
    }
    config = with_values(Config(), {"agent.name": "td3"} | {f"env.{key}": value for key, value in values.items()})
    env_spec = run_env_spec(config)
    inputs = Inputs.of(config, env_spec)
    network = Network((Dense(inputs.size, 1, "tanh"),), "action")
    scaling = Scaling(np.full(3, 0.5, np.float32), np.full(3, 2, np.float32))
    spec = PolicySpec(env_spec, inputs, network, repeat, history, stack)
    policy = Policy.from_tree(Policy(spec, network.initial(np.random.default_rng(0)), scaling).to_tree())

    envs = EnvBatch(config, env_spec, itertools.count().__next__, count=1, repeat=repeat)
    finished = []
    while len(finished) < 2:
        finished += envs.step(policy.decide(envs.stack.features)[0]).finished
    env = make_env(config)
    for _, seed, episode, _ in finished:
        observation, score = env.reset(seed=seed)[0], 0.0
        policy.reset()
        for _ in range(20):
            observation, reward, *_ = env.step(policy(observation))
            score += reward
        assert score == episode.score
