"""Seconds to a solved task for the whole command, beside SBX under the same check.

python -m benchmarks.solve gymdeck recipe zoo --seeds 100 101 102
python -m benchmarks.solve gymdeck zoo --env Acrobot-v1

gymdeck is given --env alone. zoo is SBX with RL Zoo's settings, without gSDE.
recipe is SBX with as much of the `walker` preset as it takes.
"""

import argparse
import itertools
import json
import math
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

from benchmarks.harness import PEERS, call, peers_python, print_row, scratch_home
from gymdeck.engine.config.request import Request
from gymdeck.engine.config.settings import Config
from gymdeck.engine.planning.resolve import resolve
from gymdeck.engine.training.solved import run_check

WALKER = "BipedalWalker-v3"


def zoo(agent: str, rate: float, options: dict[str, Any], **others: Any) -> dict[str, Any]:
    plain = {"envs": 1, "repeat": 1, "eval_repeat": 1, "every": 10_000, "normalize": None, "noise": None}
    return {
        **plain,
        "agent": agent,
        "fall_reward": (-100, -100, 1),
        "rate": (rate, rate, 1),
        "options": options,
        **others,
    }


ZOO = {
    WALKER: zoo(
        "TQC",
        7.3e-4,
        {
            **{"buffer_size": 300_000, "batch_size": 256, "gamma": 0.98, "tau": 0.02, "learning_starts": 10_000},
            **{"train_freq": 64, "gradient_steps": 64, "policy_kwargs": {"net_arch": [400, 300]}},
        },
    ),
    "Acrobot-v1": zoo(
        "PPO", 3e-4, {"n_steps": 256, "gae_lambda": 0.94, "n_epochs": 4}, envs=16, normalize={"norm_reward": True}
    ),
    # The Zoo's PPO and SAC rely on gSDE here.
    "MountainCarContinuous-v0": zoo("DDPG", 1e-3, {}, noise=("OrnsteinUhlenbeckActionNoise", 0.5), every=2000),
    "LunarLanderContinuous-v3": zoo(
        "PPO", 3e-4, {"n_steps": 1024, "gae_lambda": 0.98, "gamma": 0.999, "n_epochs": 4, "ent_coef": 0.01}, envs=16
    ),
}


def recipe(config: Config) -> dict[str, Any]:
    """SBX has no averaged policy, and its noise is Normal, here of the same deviation."""
    env, agent = config.env, config.agent
    nets = {"net_arch": {"pi": agent.layers, "qf": agent.critic_layers}, "layer_norm": agent.layer_norm}
    return {
        "agent": "TQC",
        **{"envs": env.count, "repeat": env.action_repeat, "eval_repeat": config.eval.action_repeat},
        **{"every": config.eval.every // env.action_repeat, "normalize": {"norm_reward": False}},
        "noise": ("NormalActionNoise", config.explore.uniform / 3**0.5),
        "fall_reward": (env.fall_reward, env.fall_reward_end, env.fall_reward_horizon),
        "rate": (agent.learning_rate, agent.learning_rate_floor, agent.learning_rate_horizon),
        "options": {
            **{"buffer_size": config.replay.capacity, "learning_starts": config.replay.warmup},
            **{"batch_size": agent.batch_size, "gamma": agent.gamma, "tau": agent.tau, "n_steps": agent.n_step},
            **{"train_freq": config.train.collect_steps, "gradient_steps": config.updates_per_round},
            **{"policy_delay": agent.actor_period, "ent_coef": f"auto_{agent.temperature}"},
            "top_quantiles_to_drop_per_net": agent.dropped_quantiles,
            "policy_kwargs": {**nets, "n_quantiles": agent.quantiles, "n_critics": agent.critics},
        },
    }


def ours(env: str, seed: int, limit: float) -> float:
    with scratch_home() as home:
        began = time.perf_counter()
        solved = call(home, "train", "--env", env, "--seed", seed, "--minutes", limit / 60)["solved"]
        return time.perf_counter() - began if solved else math.inf


def theirs(python: Path, job: dict[str, Any], config: Config, limit: float) -> float:
    began, settings, seeds = time.perf_counter(), config.eval, iter(range(10**9, 2 * 10**9))
    command = [python, PEERS.with_name("peer_solver.py"), json.dumps(job)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:

        def play(count: int) -> list[float]:
            print([next(seeds) for _ in range(count)], file=peer.stdin, flush=True)
            return json.loads(peer.stdout.readline())

        checks, worst = 0, math.inf
        try:
            while time.perf_counter() - began < limit:
                int(peer.stdout.readline())
                worst = min(worst, *(scores := play(settings.episodes)))
                if statistics.mean(scores) >= settings.target:
                    check = run_check((score for _ in itertools.count() for score in play(5)), settings, checks, worst)
                    if check.solved:
                        return time.perf_counter() - began
                    checks, worst = checks + 1, min(worst, *check.scores)
                print([], file=peer.stdin, flush=True)
            return math.inf
        finally:
            peer.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trainers", nargs="+", choices=("gymdeck", "recipe", "zoo"))
    parser.add_argument("--env", choices=ZOO, default=WALKER)
    parser.add_argument("--seeds", nargs="+", type=int, default=range(100, 110))
    parser.add_argument("--limit", type=float, default=3600, help="Seconds after which a run counts as unsolved.")
    parser.add_argument("--python", type=Path)
    options = parser.parse_args()
    python, config = peers_python(options.python), resolve(Request(None, {"env.id": options.env}))
    if "recipe" in options.trainers and options.env != WALKER:
        parser.error(f"recipe is for {WALKER}.")
    jobs = {"recipe": recipe(config), "zoo": ZOO[options.env]}

    def shown(seconds: float) -> str:
        return f"{seconds:.0f}" if seconds < math.inf else f"over {options.limit:.0f}"

    print_row(("Trainer", "Seconds by seed", "Median"), header=True)
    for name in options.trainers:
        seconds = [
            theirs(python, {**jobs[name], "env": options.env, "seed": seed}, config, options.limit)
            if name in jobs
            else ours(options.env, seed, options.limit)
            for seed in options.seeds
        ]
        print_row((name, ", ".join(map(shown, seconds)), shown(statistics.median(seconds))))


if __name__ == "__main__":
    main()
