"""What holds for every agent. A new entry in AGENTS is tested here without further ado."""

import re
import shutil

import numpy as np
import pytest

import gymdeck
from gymdeck.engine.config.agents import AGENTS, having
from gymdeck.engine.config.schema import SETTINGS
from gymdeck.engine.errors import RunError
from gymdeck.engine.runs.folder import Run
from tests import problems, toys
from tests.support import outcome, problem, toy, train_here

CASES = [
    (name, kind == "continuous")
    for name, info in AGENTS.items()
    for kind in ("continuous", "discrete")
    if info.actions in (kind, "either", "any")
]
QUICK = {
    "run.steps": 3000,
    "run.threads": 2,
    "env.count": 4,
    "agent.gamma": 0.5,
    "agent.layers": [32],
    "agent.learning_rate": 0.01,
    "agent.batch_size": 32,
    "agent.average": 0.1,
    "train.collect_steps": 16,
    # Small enough to wrap around.
    "replay.capacity": 900,
    "replay.warmup": 200,
    "eval.every": 700,
    "eval.episodes": 2,
    "log.every": 100,
}
MEMORY = {"agent.memory": 16, "agent.sequence_length": 8, "agent.gamma": 0.8}
# PPO makes many updates on each short rollout.
GENTLE = {"agent.learning_rate": 0.003}
SEEING = {"agent.convolutions": [[4, 6, 6]], "agent.learning_rate": 0.003}
HINDSIGHT = {"replay.hindsight": True, "replay.hindsight_share": 0.5}


def one_action(agent):
    return "continuous" if AGENTS[agent].actions == "continuous" else "one"


# An agent, an environment of problems.py with its arguments, and further settings.
PROBLEMS = {
    "mixed": ("ppo", "Cued", {"actions": "mixed"}, {}),
    "mixed-masks": ("ppo", "Cued", {"actions": "mixed", "masks": "method"}, {}),
    "joint-masks": ("dqn", "Cued", {"actions": "several", "masks": "observation"}, {"agent.n_step": 2}),
    "atoms-masks": ("c51", "Cued", {"masks": "info"}, {}),
    "table-masks": ("q-learning", "Cued", {"masks": "info"}, {}),
    **{
        f"memory-{agent}": (agent, "Cued", {"actions": one_action(agent), "hidden": True}, MEMORY)
        for agent in having("memory")
        if agent != "ppo"
    },
    "memory-ppo": ("ppo", "Cued", {"hidden": True}, MEMORY | GENTLE),
    "memory-masks": ("ppo", "Cued", {"actions": "several", "hidden": True, "masks": "info"}, MEMORY | GENTLE),
    "memory-images": ("dqn", "Cued", {"hidden": True, "picture": True, "masks": "method"}, MEMORY | SEEING),
    "hindsight": ("tqc", "Reach", {"actions": "continuous"}, HINDSIGHT),
    "hindsight-memory": ("dqn", "Reach", {}, HINDSIGHT | MEMORY),
}


def quick(agent, continuous, env="Echo", **more):
    values = {key: value for key, value in {**QUICK, **more}.items() if SETTINGS[key].applies_to(agent)}
    return {**values, "agent.name": agent, "env.id": toy(env), "env.kwargs.continuous": continuous}


def score(run, env):
    policy = gymdeck.load_policy(run.path, "last")
    return np.mean([problems.play(policy, env, seed) for seed in range(40)])


def train_twice(deck, values):
    """A run, after checking that a copy of it which resumes elsewhere ends the same."""
    straight, moved = deck.create("straight", values), Run(deck.home.path.parent / "elsewhere" / "moved")

    def copy_midway(trainer):
        # Mid-round, mid-episode and mid-evaluation, with rows written after the checkpoint as a kill leaves them.
        steps = trainer.rounds.envs.env_steps
        if steps >= 1530 and not straight.checkpoints.exists():
            assert trainer.evaluator.pending
            trainer.save()
        if steps >= 2500 and not moved.path.exists():
            trainer.recorder.flush()
            shutil.copytree(straight.path, moved.path)

    train_here(straight, copy_midway)
    assert not train_here(moved).notices
    assert outcome(moved) == outcome(straight)
    return straight


@pytest.mark.parametrize(("agent", "continuous"), CASES)
def test_learns_and_resumes_exactly(deck, agent, continuous):
    earned = score(train_twice(deck, quick(agent, continuous)), toys.Echo(continuous))
    assert 1.3 < earned < 3 if agent == "random" else earned > 4.4


@pytest.mark.parametrize(("agent", "env", "kwargs", "more"), PROBLEMS.values(), ids=PROBLEMS)
def test_learns_masks_memory_and_goals_and_resumes_exactly(deck, agent, env, kwargs, more):
    values = quick(agent, False, **{"run.precision": "float32", **more}) | problem(env, **kwargs)
    del values["env.kwargs.continuous"]
    run = train_twice(deck, values)
    assert run.config().env.masks == ("masks" in kwargs)
    # Without memory, a hidden cue leaves a return of 4.
    assert score(run, getattr(problems, env)(**kwargs)) > 4.5


@pytest.mark.parametrize(("agent", "continuous"), [("dqn", False), ("tqc", True)])
def test_learns_from_images(deck, agent, continuous):
    small = {"run.steps": 1000, "agent.convolutions": [[4, 4, 4]], "agent.learning_rate": 0.003, "env.frame_stack": 2}
    run = deck.create("seeing", quick(agent, continuous, "Picture", **small, **{"train.updates_per_decision": 1}))
    trainer = train_here(run)
    assert trainer.rounds.replay.arrays["view"].dtype == np.uint8
    assert score(run, toys.Picture(continuous)) > 4


def test_a_new_q_network_reads_a_grid_with_a_convolution(deck):
    run = deck.create("new", quick("dqn", False, "Board"))
    assert train_here(run).rounds.snapshot().spec.network.layers[0].image == (5, 5, 2)
    assert score(run, toys.Board()) > 4.4
    earlier = run.config_file.read_text().replace("format = 2", "format = 1")
    (run.path.parent / "earlier.toml").write_text(re.sub(r"(?s)grid_convolutions = .*?\n\]\n", "", earlier))
    assert deck.create("repeated", {}, str(run.path.parent / "earlier.toml")).config().agent.grid_convolutions == ()


@pytest.mark.parametrize("mode", ["xla", "graph"])
def test_divergence_stops_the_run(deck, mode):
    values = quick("dqn", False, "Faulty", **{"run.mode": mode, "eval.every": 0, "env.normalize_rewards": False})
    del values["env.kwargs.continuous"]
    run = deck.create("diverging", {**values, "env.kwargs": {"fault": "huge", "trigger": str(toys.__file__)}})
    with pytest.raises(RunError, match=r"diverged at step \d+: NaN or infinity in loss"):
        train_here(run)
    assert not run.checkpoints.exists()


def test_a_run_starts_from_the_weights_of_another(deck):
    first = deck.create("first", quick("dqn", False))
    train_here(first)
    second = deck.create("second", {**quick("dqn", False), "run.start_from": "first", "run.steps": 10, "run.seed": 5})
    with pytest.raises(gymdeck.InputError, match=r"agent.layers must be \[32\]"):
        deck.create("third", {**quick("dqn", False), "run.start_from": "first", "agent.layers": [8]})
    shutil.rmtree(first.path)
    train_here(second)
    assert score(second, toys.Echo()) == 5
