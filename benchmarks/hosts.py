"""Steps a second on slow simulators, beside one copy alone and Stable-Baselines3's SubprocVecEnv.

python -m benchmarks.hosts

Each trainer has its default settings, and gymdeck's include its evaluations. Start-up is left out.
"""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil

from benchmarks import simulators
from benchmarks.harness import call, peers_python, print_row, scratch_home, spread, wait_for
from gymdeck.engine.runs import control

FILE = Path(simulators.__file__)
CASES = {"waits 10 ms": "Waiting", "computes 2 ms": "Computing", "costs nothing": "Simulator"}
# Its memory after a few steps, in a Python that holds nothing else.
ALONE = "import simulators, psutil; e = simulators.Simulator(); e.reset(); print(psutil.Process().memory_info().rss)"


def one_copy(name: str, seconds: float) -> float:
    env, steps, began = getattr(simulators, name)(), 0, time.perf_counter()
    env.reset(seed=0)
    while time.perf_counter() - began < seconds:
        steps += 1
        if env.step(0)[3]:
            env.reset()
    return steps / (time.perf_counter() - began)


def gymdeck(name: str, agent: str | None, seconds: float) -> float:
    with scratch_home() as home:
        chosen = ("--agent", agent) if agent else ()
        run = home.run(call(home, "queue", "--env", f"{FILE}:{name}", "--steps", 10**9, *chosen)["name"])
        warm = wait_for(run, lambda status: status.updates > 0).seconds
        first = wait_for(run, lambda status: status.seconds > warm + 2)
        last = wait_for(run, lambda status: status.seconds > first.seconds + seconds)
        control.stop(run)
    return (last.env_steps - first.env_steps) / (last.seconds - first.seconds)


def peer(python: Path, name: str, agent: str, seconds: float) -> float:
    return float(subprocess.check_output([python, FILE.with_name("peer_hosts.py"), name, agent, str(seconds)]))


def added_megabytes() -> float:
    """A host and its keeper, less a Python with the environment alone. Shared pages count for each."""
    alone = int(subprocess.check_output([sys.executable, "-c", ALONE], cwd=FILE.parent))
    with scratch_home() as home:
        arguments = ("--env", f"{FILE}:Waiting", "--agent", "random", "--steps", 10**9)
        run = home.run(call(home, "queue", *arguments)["name"])
        keeper = psutil.Process(wait_for(run, lambda status: status.env_steps > 500).pid).children()[0]
        return (sum(each.memory_info().rss for each in (keeper, *keeper.children())) - alone) / 1e6


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peers", type=Path, help="a Python that has Stable-Baselines3")
    options = parser.parse_args()
    python, seconds = peers_python(options.peers), options.seconds
    print_row(("A step", "Agent", "One copy", "gymdeck", "SB3", "Against one copy", "Against SB3"), header=True)
    for label, name in CASES.items():
        # With no --agent, gymdeck takes DQN for this task.
        for agent, theirs in ((None, "DQN"), ("ppo", "PPO")):
            rounds = [
                (one_copy(name, 1), gymdeck(name, agent, seconds), peer(python, name, theirs, seconds))
                for _ in range(options.repeats)
            ]
            columns = list(zip(*rounds, strict=True))
            alone, ours, others = map(statistics.median, columns)
            print_row(
                (
                    label,
                    theirs,
                    f"{alone:,.0f}",
                    *map(spread, columns[1:]),
                    f"{ours / alone:.2f}×",
                    f"{ours / others:.2f}×",
                )
            )
    print(f"A host adds {added_megabytes():.0f} MB.")
