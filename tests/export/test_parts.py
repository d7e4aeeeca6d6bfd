"""Exports with masks, compound actions and memory act as their `Policy` does."""

import json

import numpy as np
import onnxruntime
import pytest
import tensorflow as tf

from gymdeck.engine.export.convert import convert
from gymdeck.engine.export.portable import describe_policy
from gymdeck.engine.policy.store import save_policy
from tests.export.scrambling import scrambled_policy
from tests.problems import Cued, play
from tests.support import problem

SMALL = {"agent.layers": [8], "run.mode": "graph", "run.precision": "float32", "env.count": 1}
MEMORY = {"agent.memory": 4, "agent.sequence_length": 2}


def load(file_format, path):
    """A function from the inputs to the outputs, both by name."""
    if file_format == "onnx":
        session = onnxruntime.InferenceSession(path)
        names = [output.name for output in session.get_outputs()]
        return lambda **inputs: dict(zip(names, session.run(names, inputs), strict=True))
    if file_format == "tflite":
        return tf.lite.Interpreter(path).get_signature_runner()
    model = tf.saved_model.load(path)
    return lambda **inputs: model.signatures["serving_default"](**inputs)


def play_export(model, metadata, env, seed):
    (observation, _), over, state = env.reset(seed=seed), False, metadata["state"]
    carried = {state["name"]: np.zeros((1, *state["shape"]), np.float32)} if state else {}
    while not over:
        inputs = {each["name"]: np.float32([observation[each["path"][0]]]) for each in metadata["inputs"]}
        outputs = model(**inputs, **carried, **{metadata["mask"]["name"]: np.float32([env.mask()])})
        carried = {state["name"]: np.asarray(outputs[state["output"]])} if state else {}
        parts = {
            tuple(each["path"]): np.asarray(outputs[each["name"]], each["dtype"])[0] for each in metadata["outputs"]
        }
        action = parts.get(()) if () in parts else {path[0]: value for path, value in parts.items()}
        if ("arm", 0) in parts:
            action["arm"] = parts["arm", 0], parts["arm", 1]
        observation, _, over, _, _ = env.step(action)


@pytest.mark.parametrize(
    ("agent", "kwargs", "values", "formats"),
    [
        ("ppo", {"actions": "mixed", "masks": "method"}, SMALL | MEMORY, ["onnx", "savedmodel", "tflite"]),
        ("dqn", {"masks": "info", "picture": True}, SMALL | MEMORY | {"agent.convolutions": [[2, 6, 6]]}, ["onnx"]),
        ("c51", {"actions": "several", "masks": "observation"}, SMALL, ["onnx", "tflite"]),
        ("q-learning", {"masks": "observation"}, {}, ["onnx"]),
    ],
)
def test_an_export_takes_masks_and_a_state_and_gives_each_part(deck, tmp_path, agent, kwargs, values, formats):
    policy = scrambled_policy(deck.create("run", problem("Cued", **kwargs) | values | {"agent.name": agent}))
    metadata, env, expected = describe_policy(policy.spec), Cued(**kwargs), []
    for seed in range(8):
        play(policy, env, seed)
        expected.append(env.played)
    for file_format in formats:
        (folder := tmp_path / file_format).mkdir()
        save_policy(folder / "policy.npz", policy)
        (folder / "metadata.json").write_text(json.dumps(metadata))
        convert(file_format, folder)
        model = load(file_format, str(folder / "model"))
        for seed, played in enumerate(expected):
            play_export(model, metadata, env, seed)
            np.testing.assert_allclose(env.played, played, atol=1e-4, rtol=0, err_msg=file_format)
