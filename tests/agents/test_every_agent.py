"""What holds for every agent. A new entry in AGENTS is tested here without further ado."""

import shutil

import numpy as np
import pytest

import gymdeck
from gymdeck.engine.config.agents import AGENTS
from gymdeck.engine.config.schema import SETTINGS
from gymdeck.engine.errors import RunError
from gymdeck.engine.runs.folder import Run
from tests import toys
from tests.support import outcome, toy, train_here

CASES = [
    (name, kind == "continuous")
    for name, info in AGENTS.items()
    for kind in ("continuous", "discrete")
    if info.actions in (kind, "any")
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


def quick(agent, continuous, env="Echo", **more):
    values = {key: value for key, value in {**QUICK, **more}.items() if SETTINGS[key].applies_to(agent)}
    return {**values, "agent.name": agent, "env.id": toy(env), "env.kwargs.continuous": continuous}


def score(run, env):
    policy, total = gymdeck.load_policy(run.path, "last"), 0
    for seed in range(40):
        observation, _ = env.reset(seed=seed)
        policy.reset(seed)
        over = False
        while not over:
            observation, reward, over, _, _ = env.step(policy(observation))
            total += reward
    return total / 40


@pytest.mark.parametrize(("agent", "continuous"), CASES)
def test_learns_and_resumes_exactly(deck, tmp_path, agent, continuous):
    straight, moved = deck.create("straight", quick(agent, continuous)), Run(tmp_path / "elsewhere" / "moved")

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
    earned = score(straight, toys.Echo(continuous))
    assert 1.3 < earned < 3 if agent == "random" else earned > 4.4

    train_here(moved)
    assert outcome(moved) == outcome(straight)


@pytest.mark.parametrize(("agent", "continuous"), [("dqn", False), ("tqc", True)])
def test_learns_from_images(deck, agent, continuous):
    small = {"run.steps": 1000, "agent.convolutions": [[4, 4, 4]], "agent.learning_rate": 0.003, "env.frame_stack": 2}
    run = deck.create("seeing", quick(agent, continuous, "Picture", **small, **{"train.updates_per_decision": 1}))
    trainer = train_here(run)
    assert trainer.rounds.replay.arrays["view"].dtype == np.uint8
    assert score(run, toys.Picture(continuous)) > 4


@pytest.mark.parametrize("mode", ["xla", "graph"])
def test_divergence_stops_the_run(deck, mode):
    values = quick("dqn", False, "Faulty", **{"run.mode": mode, "eval.every": 0})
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
