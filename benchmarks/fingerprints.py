"""Hashes of short runs of every agent and option, to show that a change to the engine changes no result.

python -m benchmarks.fingerprints > before.txt
python -m benchmarks.fingerprints | diff before.txt -

Rounding differs between processors, so compare only what one machine printed.
"""

import argparse
import hashlib
from concurrent.futures import ThreadPoolExecutor

import gymdeck
from benchmarks.harness import call, scratch_home
from gymdeck.engine.runs.tables import read_rows

SHORT = {"run.steps": 3000, "eval.every": 1000, "eval.episodes": 2, "eval.target": "none", "log.every": 500}
PENDULUM, CARTPOLE = ("--env", "Pendulum-v1", "--agent"), ("--env", "CartPole-v1", "--agent")
CASES = {
    **{agent: ((*PENDULUM, agent), {}) for agent in ("tqc", "sac", "naf", "td3", "ddpg", "ppo", "random")},
    **{f"{agent}, discrete": ((*CARTPOLE, agent), {}) for agent in ("dqn", "c51", "ppo")},
    "q-learning": (("taxi",), {}),
    "falls": (("walker",), {"run.steps": 12_000, "eval.every": 6000}),
    "naf, action cost": (("walker-naf",), {"run.steps": 30_000, "eval.every": 15_000}),
    "history": ((*PENDULUM, "sac"), {"env.action_repeat": 2, "env.history": "true", "env.frame_stack": 2}),
    "effort cost": ((*PENDULUM, "tqc"), {"env.effort_cost": 0.1, "agent.n_step": 3, "env.clip_rewards": "true"}),
    "imagination": ((*PENDULUM, "sac"), {"imagination.updates": 1}),
    "risk": ((*CARTPOLE, "dqn"), {"safety.learn_risk": "true", "env.falls": "termination", "env.fall_reward": -1}),
    "images": (("pong",), {"replay.warmup": 2500, "eval.every": 0}),
}
COMPARED = {
    "episodes": ("env_steps", "return", "length", "fell", "loss"),
    "evaluations": ("env_steps", "mean_return", "mean_length"),
    "metrics": ("updates", "return", "falls", "loss", "actor_loss", "temperature", "learning_rate", "epsilon"),
}


def fingerprint(case: str) -> str:
    arguments, settings = CASES[case]
    with scratch_home() as home:
        options = [f"--set={key}={value}" for key, value in (SHORT | settings).items()]
        run = home.run(call(home, "train", *arguments, *options)["name"])
        weights = gymdeck.load_policy(run.path, "last").weights.tobytes()
        tables = [[row[name] for name in names] for table, names in COMPARED.items() for row in read_rows(run, table)]
    return "  ".join([*(hashlib.sha256(data).hexdigest()[:12] for data in (weights, repr(tables).encode())), case])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of: {'; '.join(CASES)}")
    with ThreadPoolExecutor(2) as threads:
        for line in threads.map(fingerprint, parser.parse_args().cases or CASES):
            print(line, flush=True)
