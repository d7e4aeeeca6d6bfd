import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gymdeck.engine.policy.layers import Dense
from gymdeck.engine.policy.network import Network
from gymdeck.engine.policy.ops import NUMPY
from gymdeck.engine.policy.recurrent import Recurrent
from gymdeck.engine.policy.tensor_ops import TensorOps


@pytest.mark.parametrize("ops", [NUMPY, TensorOps()], ids=["numpy", "tensorflow"])
@settings(max_examples=40)
@given(length=st.integers(1, 19), count=st.integers(1, 3), encoded=st.booleans(), seed=st.integers(0, 99))
def test_unrolling_equals_stepping_across_the_starts_of_episodes(ops, length, count, encoded, seed):
    layer, random = Recurrent((Dense(3, 3, "tanh"),) * encoded, 3, 2, 4), np.random.default_rng(seed)
    network, lead = Network((layer,)), 2
    flat = network.initial(random)
    seen, actions = (np.float32(random.normal(size=(lead + length, count, size))) for size in (3, 2))
    going = np.float32(random.random((lead + length, count, 1)) > 0.2)

    state, states, outputs = np.zeros((count, layer.state_size), np.float32), [], []
    for time in range(lead + length):
        # The action before an episode's start is a decoy, which only the sequence holds.
        state[:, -2:] = actions[time]
        states.append(state := state * going[time])
        output, state = layer.step(NUMPY, seen[time], state, network.unpack(NUMPY, flat)[0])
        outputs.append(output)
        state = np.concatenate([state, np.zeros((count, 2), np.float32)], -1)

    rows = (each[lead:].reshape(length * count, -1) for each in (seen, actions, going))
    unrolled = layer.unroll(ops, *rows, states[lead], network.unpack(ops, flat)[0])
    np.testing.assert_allclose(unrolled, np.concatenate(outputs[lead:]), atol=1e-4)
