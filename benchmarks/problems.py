"""Seconds until a score on tasks that need memory, goals or masks, beside sb3-contrib and Stable-Baselines3.

python -m benchmarks.problems cartpole pendulum reach taxi --seeds 100 101 102
python -m benchmarks.problems battleship breakout invaders door_key --seeds 100 101 102

Both trainers evaluate at the same intervals. When an evaluation comes within a tenth of the score, the clock stops
while that policy plays 100 new episodes, whose mean has to reach it. Times include start-up. A peer is stopped at
--patience times gymdeck's time. The tasks of the second command have no peer: they compare gymdeck's settings.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import PLAIN, call, peers_python, print_row, scratch_home, settings
from gymdeck.engine.runs import control
from gymdeck.engine.runs.tables import read_rows

TASKS_FILE = Path(__file__).with_name("problem_tasks.py")
NEW_EPISODES = 100


class Task(NamedTuple):
    score: float
    every: int
    episodes: int
    settings: tuple[str, ...] = ()

    @property
    def near(self) -> float:
        return self.score - abs(self.score) / 10


# Parking ends at the goal, which only real goals teach, so most of each batch keeps them. A step takes over 10 ms.
PARKING = (
    *("env.max_episode_steps=40", "eval.max_episode_steps=500", "replay.hindsight_share=0.4", "agent.gamma=0.98"),
    *("agent.layers=[64,64,64]", "agent.batch_size=256", "train.updates_per_decision=1", "agent.tau=0.05"),
    *("agent.temperature=0.005", "agent.average=0.01"),
)
# The scores are RL Zoo's, except Taxi's, whose optimum is 7.93.
TASKS = {
    "cartpole": Task(500, 10_000, 8, ("agent.memory=32",)),
    "pendulum": Task(-218, 2000, 8, ("agent.memory=32",)),
    "reach": Task(-1.8, 2000, 24),
    "parking": Task(-6.8, 5000, 16, PARKING),
    "taxi": Task(7, 25_000, 30),
}
# A hit pays at once, so a low discount loses little and makes advantages far less noisy.
BATTLESHIP = (
    *("agent.name=ppo", "agent.gamma=0.7", "agent.learning_rate=0.003", "agent.batch_size=256", "ppo.epochs=4"),
    *("env.count=32", "train.collect_steps=32", "run.steps=400000", "eval.every=0", "run.threads=1"),
)
# DQN's settings where there is no grid.
FLAT = ("agent.grid_convolutions=[]", "agent.layers=[128,128]", "agent.batch_size=64", "train.updates_per_decision=0.5")
GRID = ("run.steps=60000", "eval.every=0", "run.threads=1")
# For each of these tasks, the settings to compare.
VARIANTS = {
    "battleship": {
        "neither": (*BATTLESHIP, "env.masks=false"),
        "masks": BATTLESHIP,
        "memory": (*BATTLESHIP, "env.masks=false", "agent.memory=64"),
        "both": (*BATTLESHIP, "agent.memory=64"),
    },
    **{name: {"flat": (*GRID, *FLAT), "convolution": GRID} for name in ("breakout", "invaders", "door_key")},
}


def _arguments(name: str, python: Path, seed: int) -> tuple[object, ...]:
    source = [PLAIN] if name == "parking" or name in VARIANTS else []
    return *source, "--env", f"{TASKS_FILE}:{name}", "--python", python, "--seed", seed


def gymdeck(name: str, python: Path, seed: int, limit: float) -> tuple[float, float | None, bool]:
    """The seconds, the latest score on new episodes, and whether that reached the task's."""
    task, score = TASKS[name], None
    given = settings(*task.settings, f"eval.every={task.every}", f"eval.episodes={task.episodes}")
    given += settings("eval.target=none", "eval.lag=0")
    with scratch_home() as home:
        began, seen = time.monotonic(), 0
        run = home.run(call(home, "queue", *_arguments(name, python, seed), "--steps", 10**9, *given)["name"])
        while (seconds := time.monotonic() - began) < limit and run.status().state != "failed":
            time.sleep(0.1)
            rows = list(read_rows(run, "evaluations"))
            if len(rows) > seen and rows[-1]["mean_return"] >= task.near:
                control.pause(run)
                seconds = time.monotonic() - began
                # The same new episodes as the peer plays.
                new = ("--episodes", NEW_EPISODES, "--seed", seed * 1000, "--checkpoint", "last")
                if (score := call(home, "eval", run.name, *new)["mean_return"]) >= task.score:
                    return seconds, score, True
                control.wake(run)
                began = time.monotonic() - seconds
            seen = len(rows)
    return seconds, score, False


def peer(name: str, python: Path, seed: int, limit: float) -> tuple[float, float | None, bool]:
    job = {
        **TASKS[name]._asdict(),
        "near": TASKS[name].near,
        "task": name,
        "seed": seed,
        "limit": limit,
        "new": NEW_EPISODES,
    }
    command = [python, TASKS_FILE.with_name("peer_problems.py"), json.dumps({**job, "began": time.time()})]
    return json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL).splitlines()[-1])


def final_score(task: str, python: Path, seed: int, values: tuple[str, ...]) -> float:
    with scratch_home() as home:
        name = call(home, "train", *_arguments(task, python, seed), *settings(*values))["name"]
        return call(home, "eval", name, "--episodes", 500 if task == "battleship" else NEW_EPISODES)["mean_return"]


def _cell(seconds: float, score: float | None, reached: bool) -> str:
    return f"{'' if reached else 'over '}{seconds:.0f} s" + ("" if score is None else f" ({score:.4g})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", nargs="+", choices=[*TASKS, *VARIANTS])
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101, 102])
    parser.add_argument("--limit", type=float, default=600, help="the most seconds for gymdeck")
    parser.add_argument("--patience", type=float, default=2.2)
    parser.add_argument("--peers", type=Path, help="a Python that has sb3-contrib and the tasks' packages")
    options = parser.parse_args()
    python = peers_python(options.peers)
    if timed := [name for name in options.tasks if name in TASKS]:
        print_row(("Task", "Score", "Seed", "gymdeck", "Peer"), header=True)
    for name in timed:
        for seed in options.seeds:
            ours = gymdeck(name, python, seed, options.limit)
            theirs = peer(name, python, seed, options.patience * ours[0])
            print_row((name, TASKS[name].score, seed, _cell(*ours), _cell(*theirs)))
    if varied := [name for name in options.tasks if name in VARIANTS]:
        print_row(("Task", "With", "Score by seed"), header=True)
    for name in varied:
        for label, values in VARIANTS[name].items():
            print_row(
                (name, label, ", ".join(f"{final_score(name, python, seed, values):.3g}" for seed in options.seeds))
            )
