"""`gymdeck train --env X` on eighteen tasks, beside each of its recipes alone and SBX's defaults.

python -m benchmarks.suite results.jsonl --seed 100

Every trainer gets two minutes, start-up included, and its policy then plays the same new episodes. gymdeck's best
policy after one minute plays them too. Each measurement is added to the file, and one that is there is not repeated, so
the command can be interrupted. The whole takes about three hours.
"""

import argparse
import json
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

from benchmarks.harness import call, finish, peers_python, print_row, scratch_home, settings, start
from gymdeck.engine.config.request import Request
from gymdeck.engine.config.schema import format_value
from gymdeck.engine.planning.resolve import open_recipes
from gymdeck.engine.words import number

TASKS_FILE = Path(__file__).with_name("suite_tasks.py")
SECONDS, FIRST_EPISODE = 120, 500_000
# Each with the number of episodes that judge it.
TUNED_ON = {
    **{"pendulum": 100, "mountain_car": 100, "mountain_car_continuous": 50, "windy_lander": 100, "walker": 50},
    **{"swimmer": 10, "cheetah": 10, "door_key": 100, "breakout": 100, "inventory": 200, "freight": 500, "furnace": 20},
}
HELD_OUT = {"acrobot": 100, "hopper": 20, "unlock": 100, "invaders": 100, "battery": 200, "fares": 2000}
EPISODES = TUNED_ON | HELD_OUT
KINDS = ("random", "gymdeck", "sbx", "recipes")


def train(task: str, python: Path, seed: int, *arguments: object, halfway: bool = False) -> dict[str, Any]:
    judging = ("--episodes", EPISODES[task], "--seed", FIRST_EPISODE)
    with scratch_home() as home:
        began, best, early = time.monotonic(), home.path / "run" / "best.npz", home.path / "early.npz"
        task_arguments = ("--env", f"{TASKS_FILE}:{task}", "--python", python, "--seed", seed, "--name", "run")
        process = start(home, "train", *task_arguments, *arguments)
        try:
            process.wait(SECONDS / 2 - (time.monotonic() - began))
        except subprocess.TimeoutExpired:
            if halfway:
                shutil.copy(best, early)
        status = finish(process)
        result = {"seconds": time.monotonic() - began}
        result["evaluation_share"] = status["time_split"]["evaluation"] / status["seconds"]
        result["recipe"] = status["race"] and status["race"]["chosen"]
        result["score"] = result["halfway"] = call(home, "eval", "run", *judging)["mean_return"]
        if early.exists():
            early.replace(best)
            result["halfway"] = call(home, "eval", "run", *judging)["mean_return"]
        return result


def sbx(task: str, python: Path, seed: int) -> dict[str, Any]:
    """The better of its two agents, which train side by side on a core each."""
    job = {"task": task, "seed": seed, "episodes": EPISODES[task], "first": FIRST_EPISODE}
    job |= {"began": time.time(), "seconds": SECONDS}
    script = TASKS_FILE.with_name("peer_defaults.py")
    processes = [
        subprocess.Popen(
            ["taskset", "-c", str(core), python, script, json.dumps({**job, "agent": agent})],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        for core, agent in enumerate(("ppo", "off-policy"))
    ]
    agents = [json.loads(process.communicate()[0].splitlines()[-1]) for process in processes]
    return {**max(agents, key=lambda each: each["score"]), "agents": agents}


def measurements(task: str, kind: str, python: Path, seed: int) -> dict[str, Any]:
    """By name, a function that makes each."""
    # A run's clock starts with its worker, which is about this long after its command.
    budget = ("--minutes", (SECONDS - 3) / 60)
    if kind == "random":
        return {kind: lambda: train(task, python, seed, "--agent", "random", "--steps", 1, *settings("eval.every=0"))}
    if kind == "gymdeck":
        return {kind: lambda: train(task, python, seed, *budget, halfway=True)}
    if kind == "sbx":
        return {kind: lambda: sbx(task, python, seed)}
    recipes = open_recipes(Request(None, {"env.id": f"{TASKS_FILE}:{task}", "env.python": str(python)}))
    given = {
        name: settings(*(f"{key}={format_value(value)}" for key, value in values.items())) for name, values in recipes
    }
    return {name: lambda words=words: train(task, python, seed, *budget, *words) for name, words in given.items()}


def print_table(tasks: list[str], results: dict[str, dict[str, Any]]) -> None:
    print_row(
        ("Task", "Random", "SBX", "After 1 min", "After 2 min", "Chosen", "Evaluating", "Best known", "Share"),
        header=True,
    )
    for task in (task for task in tasks if {"random", "gymdeck"} <= results.get(task, {}).keys()):
        ours, scores = results[task]["gymdeck"], {name: each["score"] for name, each in results[task].items()}
        # Without a rival, there is nothing to be a share of.
        known = len(scores) > 2
        peer = scores.get("sbx")
        holder = max(scores, key=scores.__getitem__)
        share = (ours["score"] - scores["random"]) / (scores[holder] - scores["random"] or 1)
        figures = map(number, (scores["random"], peer, ours["halfway"], ours["score"]))
        best = (f"{number(scores[holder])} ({holder})", f"{share:.0%}") if known else ("–", "–")
        print_row((task, *figures, ours["recipe"], f"{ours['evaluation_share']:.0%}", *best))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--tasks", nargs="+", choices=EPISODES, default=list(EPISODES))
    parser.add_argument("--only", nargs="*", choices=KINDS, default=KINDS, help="with none, just print the tables")
    parser.add_argument("--recipes", nargs="+", help="of the recipes alone, only these")
    parser.add_argument("--peers", type=Path, help="a Python that has SBX and the tasks' packages")
    options = parser.parse_args()
    python, results = peers_python(options.peers), dict[str, dict[str, Any]]()
    options.file.touch()
    for row in map(json.loads, options.file.read_text().splitlines()):
        if row["seed"] == options.seed:
            results.setdefault(row["task"], {})[row["name"]] = row
    for task in options.tasks:
        for kind in options.only:
            for name, measure in measurements(task, kind, python, options.seed).items():
                wanted = kind != "recipes" or name in (options.recipes or [name])
                if wanted and name not in results.setdefault(task, {}):
                    row = results[task][name] = {"task": task, "seed": options.seed, "name": name, **measure()}
                    with options.file.open("a") as file:
                        print(json.dumps(row), file=file)
    for group in (TUNED_ON, HELD_OUT):
        print_table([task for task in options.tasks if task in group], results)
        print()
