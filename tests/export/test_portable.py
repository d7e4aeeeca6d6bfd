"""Exports are played by the code of docs/export.md, in a process that cannot import gymdeck or TF-Agents."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import gymdeck
from gymdeck.engine.errors import InputError
from gymdeck.engine.export.convert import convert
from gymdeck.engine.export.portable import SUFFIXES, describe_policy, export_policy
from gymdeck.engine.policy.store import save_policy
from tests.export.scrambling import scrambled_policy
from tests.export.shapes import Shapes
from tests.manual import code_blocks
from tests.support import train_here

HERE = Path(__file__).parent
TEMPLATE = Path(gymdeck.__file__).parent / "templates" / "agent.py.template"
SMALL = {"agent.layers": [16], "run.mode": "graph", "replay.capacity": 1000}
CASES = [
    (
        "vector",
        "torque",
        SMALL | {"agent.name": "sac", "env.action_repeat": 3, "env.history": True, "env.frame_stack": 2},
    ),
    ("nested", "choice", SMALL | {"agent.name": "dqn", "env.action_repeat": 2, "env.frame_stack": 3}),
    ("image", "choice", SMALL | {"agent.name": "c51", "env.image_shrink": 3, "env.grey": True, "env.frame_stack": 2}),
    ("vector", "choice", {"agent.name": "q-learning"}),
    ("number", "torque", SMALL | {"agent.name": "mine.py:make_agent"}),
]
STRANGER = """
import json, sys
sys.modules["gymdeck"] = sys.modules["tf_agents"] = None
from shapes import Shapes

results = []
for file_format, folder, sees, does in json.loads(sys.argv[1]):
    env, metadata = Shapes(sees, does), json.load(open(f"{folder}/metadata.json"))
    score = play(globals()[f"load_{file_format}"](f"{folder}/model"), metadata, env, seed=3)
    results.append((score, env.actions))
print(json.dumps(results))
"""


def own_episode(policy, env):
    observation, score, over = env.reset(seed=3)[0], 0.0, False
    while not over:
        observation, reward, over, *_ = env.step(policy(observation))
        score += reward
    return score, env.actions


def test_every_format_gives_the_same_actions_and_score_without_gymdeck(deck, tmp_path):
    (tmp_path / "mine.py").write_text(TEMPLATE.read_text())
    jobs, expected = [], []
    for number, (sees, does, values) in enumerate(CASES):
        env = {"env.id": f"{HERE}/shapes.py:Shapes", "env.kwargs.sees": sees, "env.kwargs.does": does}
        policy = scrambled_policy(deck.create(f"case{number}", env | values))
        episode = own_episode(policy, Shapes(sees, does))
        assert len(np.unique(episode[1], axis=0)) > 1, "a policy that always does the same proves nothing"
        for file_format in SUFFIXES:
            folder = tmp_path / f"{number}-{file_format}"
            folder.mkdir()
            save_policy(folder / "policy.npz", policy)
            (folder / "metadata.json").write_text(json.dumps(describe_policy(policy.spec)))
            convert(file_format, folder)
            jobs.append((file_format, str(folder), sees, does))
            expected.append(episode)

    script = "".join(code_blocks("export.md", "python")) + STRANGER
    command = [sys.executable, "-c", script, json.dumps(jobs)]
    played = subprocess.run(command, cwd=HERE, capture_output=True, text=True, timeout=300)
    assert played.returncode == 0, played.stderr
    for job, (score, actions), (own_score, own_actions) in zip(jobs, json.loads(played.stdout), expected, strict=True):
        np.testing.assert_allclose(actions, own_actions, atol=1e-4, rtol=0, err_msg=str(job))
        assert score == pytest.approx(own_score, rel=1e-5), job
    stored = {entry.key: entry.value for entry in onnx.load(tmp_path / "0-onnx" / "model").metadata_props}
    assert (stored["action_repeat"], stored["history"]) == ("3", "true")


def test_an_export_replaces_only_an_earlier_one(deck, tmp_path):
    run = deck.create("table", {"env.id": "FrozenLake-v1", "run.steps": 100, "eval.every": 0})
    train_here(run)
    policy = gymdeck.load_policy(run.path)
    (tmp_path / "notes.txt").write_text("precious")
    for file_format, path in [("onnx", "notes.txt"), ("savedmodel", "runs"), ("savedmodel", "."), ("onnx", "a.tflite")]:
        with pytest.raises(InputError):
            export_policy(run, policy, file_format, Path(path))
    assert (tmp_path / "notes.txt").read_text() == "precious"

    (tmp_path / "model").mkdir()
    for name in ("saved_model.pb", "metadata.json"):
        (tmp_path / "model" / name).write_text("someone else's")
    with pytest.raises(InputError, match="not an earlier savedmodel export"):
        export_policy(run, policy, "savedmodel", Path("model"))
    (tmp_path / "model" / "metadata.json").write_text(json.dumps(describe_policy(policy.spec)))
    assert deck.call("export", "table", "--format", "savedmodel", "-o", "model")[1] == ""
    assert json.loads((tmp_path / "model" / "metadata.json").read_text())["env"] == "FrozenLake-v1"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "notes.txt", "runs"]
