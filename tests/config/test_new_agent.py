"""A new algorithm takes one file and one line. These tests add one to a copy of the package."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gymdeck
from gymdeck.engine.archive import load_tree
from gymdeck.engine.runs.checkpoints import find_checkpoint

LINE = """
    "optimist": AgentInfo("Optimistic Q", "optimist", "discrete", "table", "rollout", ("table",), neural=False),"""
FILE = """
from gymdeck.engine.agents.q_learning import TableLearner


class Optimist(TableLearner):
    def __init__(self, config, env_spec):
        super().__init__(config, env_spec)
        self.restore({"table": self.state()["table"] + 1})


def make_learner(config, env_spec, run):
    return Optimist(config, env_spec)
"""
DESCRIBE = """
import json, sys
from gymdeck.engine.config.request import Request
from gymdeck.engine.config.schema import flatten
from gymdeck.engine.planning.resolve import resolve_with_spec
from gymdeck.engine.runs.footprint import footprint
from gymdeck.engine.tuning.space import default_space

def describe(agent):
    config, env_spec = resolve_with_spec(Request(None, {"env.id": "CliffWalking-v1", "agent.name": agent}))
    return [flatten(config) | {"agent.name": ""}, footprint(config, env_spec), default_space(config)]

print(json.dumps([describe(agent) for agent in sys.argv[1:]]))
"""


@pytest.fixture(autouse=True)
def extended_package(tmp_path, monkeypatch):
    package = tmp_path / "extended" / "gymdeck"
    shutil.copytree(Path(gymdeck.__file__).parent, package)
    (package / "engine" / "agents" / "optimist.py").write_text(FILE)
    listing = package / "engine" / "config" / "agents.py"
    listing.write_text(listing.read_text().replace("\nAGENTS = {", "\nAGENTS = {" + LINE))
    monkeypatch.setenv("PYTHONPATH", str(package.parent))


def test_it_trains_from_the_command_line(deck):
    task = ("--env", "FrozenLake-v1", "--set", "env.kwargs.is_slippery=false", "--set", "eval.target=none")
    deck.call("train", *task, "--agent", "optimist", "--steps", 20_000, "--name", "new")
    assert deck.json("eval", "new", "--episodes", 2)["mean_return"] == 1
    table = load_tree(find_checkpoint(deck.home.run("new"), "last").path, "rounds")["rounds"]["learner"]["table"]
    # The goal's row is never updated, so it still holds the new agent's initial value.
    assert (table[-1] == 1).all()


def test_it_gets_the_settings_memory_estimate_and_tuning_space_of_its_kind():
    output = subprocess.check_output([sys.executable, "-P", "-c", DESCRIBE, "optimist", "q-learning"])
    new, known = json.loads(output)
    assert new == known


def test_it_gets_the_checks(deck):
    train = ("train", "--agent", "optimist", "--env")
    assert "optimist needs discrete actions" in deck.call(*train, "Pendulum-v1", status=2)[1]
    assert "has no effect on optimist" in deck.call(*train, "FrozenLake-v1", "--set", "agent.tau=1", status=2)[1]
