"""Steps per second beside Stable-Baselines3 and SBX, with equal networks, batches and updates per step.

The peers get a virtual environment of their own in benchmarks/.peers, unless --python names one.
Start-up and compiling are left out for all. Nobody evaluates.
The ceiling is the rate at which the processor could do the updates' float32 products, if it did nothing else.
"""

# ruff: noqa: E402
import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from gymdeck.engine.processes import prepare_environment

# As a worker's, so that NumPy multiplies on one thread.
inherited = dict(os.environ)
prepare_environment()

from benchmarks.arithmetic import actor_critic_update, convolutions, dense, fitting, peak, q_update
from benchmarks.harness import PEERS, PLAIN, call, peers_python, print_row, scratch_home, settings, spread, wait_for
from gymdeck.engine.planning.sources import starting_values
from gymdeck.engine.runs import control

COMMON = ("eval.every=0", "run.steps=1e9", "env.count=8", "env.normalize=false")


class Case(NamedTuple):
    env: str
    agent: str
    peers: tuple[str, ...]
    ours: tuple[str, ...]
    theirs: dict[str, Any]
    # Floating-point operations of the updates, for each step.
    work: float


def actor_critic(agent: str, width: int, batch: int) -> Case:
    ours = (f"agent.layers=[{width},{width}]", f"agent.batch_size={batch}", "agent.layer_norm=false")
    ours += (f"agent.critic_layers=[{width},{width}]", "env.action_repeat=1", "agent.average=0")
    ours += ("replay.warmup=500", "train.collect_steps=8", "train.updates_per_decision=1", "run.precision=auto")
    nets: dict[str, Any] = {"net_arch": [width, width]}
    if agent == "tqc":
        ours += ("agent.actor_period=1", "agent.quantiles=10", "agent.dropped_quantiles=1")
        nets |= {"n_quantiles": 10, "top_quantiles_to_drop_per_net": 1}
    theirs = {"batch_size": batch, "train_freq": 8, "gradient_steps": 64, "learning_starts": 500, "policy_kwargs": nets}
    work = actor_critic_update(dense(24, width, width, 8), dense(28, width, width, nets.get("n_quantiles", 1)))
    return Case("BipedalWalker-v3", agent, ("sbx",), ours, theirs, batch * work)


PLAIN_DQN = (
    "agent.double=false",
    "agent.dueling=false",
    "agent.n_step=1",
    "agent.layer_norm=false",
    "agent.average=0",
    "replay.warmup=500",
)
CASES = {
    **{
        f"{agent}-{width}": actor_critic(agent, width, batch)
        for agent in ("sac", "tqc")
        for width, batch in ((64, 128), (128, 128), (256, 256))
    },
    "dqn-cartpole": Case(
        "CartPole-v1",
        "dqn",
        ("sbx", "stable_baselines3"),
        (
            *PLAIN_DQN,
            "agent.layers=[64,64]",
            "agent.batch_size=64",
            "train.collect_steps=32",
            "train.updates_per_decision=0.5",
        ),
        {
            "batch_size": 64,
            "train_freq": 32,
            "gradient_steps": 128,
            "learning_starts": 500,
            "policy_kwargs": {"net_arch": [64, 64]},
        },
        0.5 * 64 * q_update(dense(4, 64, 64, 2)),
    ),
    "ppo-cartpole": Case(
        "CartPole-v1",
        "ppo",
        ("sbx", "stable_baselines3"),
        ("agent.layers=[64,64]", "agent.batch_size=128", "train.collect_steps=128", "ppo.epochs=10"),
        {"n_steps": 128, "batch_size": 128, "n_epochs": 10, "policy_kwargs": {"net_arch": [64, 64]}},
        10 * (fitting(dense(4, 64, 64, 2)) + fitting(dense(4, 64, 64, 1))),
    ),
    "dqn-pong": Case(
        "PongNoFrameskip-v4",
        "dqn",
        ("stable_baselines3",),
        (
            *PLAIN_DQN,
            "agent.convolutions=[[32,8,4],[64,4,2],[64,3,1]]",
            "agent.layers=[512]",
            "agent.motion=0",
            "env.image_shrink=1",
            "replay.capacity=20000",
            "run.learner_threads=2",
            "run.precision=auto",
            "explore.epsilon_schedule=constant",
            "agent.batch_size=32",
            "train.collect_steps=4",
            "train.updates_per_decision=0.25",
            "explore.epsilon=0.05",
        ),
        {"batch_size": 32, "train_freq": 4, "gradient_steps": 8, "learning_starts": 500, "buffer_size": 20_000},
        0.25 * 32 * q_update(convolutions(84, 4, ((32, 8, 4), (64, 4, 2), (64, 3, 1)), 512, 6)),
    ),
}


def ours(case: Case, seconds: float) -> float:
    with scratch_home() as home:
        _, has_preset = starting_values(None, {"env.id": case.env, "agent.name": case.agent}, None)
        arguments = (
            *[PLAIN] * (not has_preset),
            "--env",
            case.env,
            "--agent",
            case.agent,
            *settings(*COMMON, *case.ours),
        )
        run = home.run(call(home, "queue", *arguments)["name"])
        first = wait_for(run, lambda status: status.updates > 0)
        time.sleep(seconds)
        last = run.status()
        control.stop(run)
    return (last.env_steps - first.env_steps) / (last.seconds - first.seconds)


def theirs(python: Path, library: str, case: Case, seconds: float) -> float:
    job = json.dumps([library, case.agent.upper(), case.env, case.theirs, seconds])
    answer = subprocess.run(
        [python, PEERS.with_name("peer_job.py"), job], capture_output=True, text=True, check=False, env=inherited
    )
    if answer.returncode:
        sys.exit(answer.stderr)
    return float(answer.stdout.split()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--python", type=Path)
    options = parser.parse_args()
    python = peers_python(options.python)
    operations = peak()
    print(f"The processor's peak is {operations / 1e9:.0f} GFLOP/s.")
    print_row(("Case", "gymdeck", "SBX", "SB3", "Against the faster", "Of the ceiling"), header=True)
    for name in options.cases:
        case = CASES[name]
        speeds: dict[str, list[float]] = {library: [] for library in ("gymdeck", "sbx", "stable_baselines3")}
        for _ in range(options.repeats):
            speeds["gymdeck"].append(ours(case, options.seconds))
            for library in case.peers:
                speeds[library].append(theirs(python, library, case, options.seconds))
        speed = statistics.median(speeds["gymdeck"])
        ratio = speed / max(statistics.median(speeds[peer]) for peer in case.peers)
        cells = [spread(each) if each else "–" for each in speeds.values()]
        print_row((name, *cells, f"{ratio:.1f}×", f"{speed * case.work / operations:.0%}"))


if __name__ == "__main__":
    main()
