"""What imagination and safe exploration buy. Figures are in steps and falls, so they do not depend on the load.

python -m benchmarks.options pendulum   real steps to −200, with imagination, without, and with as many real updates
python -m benchmarks.options walker     the walker's score after a few steps, with and without imagination
python -m benchmarks.options safety     falls and score while improving a cautious walker, with and without the guard
"""

# ruff: noqa: E402
import argparse
import statistics
from typing import Any

from gymdeck.engine.processes import prepare_environment

# As a worker's, before NumPy or TensorFlow is imported.
prepare_environment()

from benchmarks.harness import print_row, scratch_home, spread
from gymdeck.engine.analysis.history import when_solved
from gymdeck.engine.config.request import Request
from gymdeck.engine.policy.scoring import play_episodes
from gymdeck.engine.runs.create import create_run
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home
from gymdeck.engine.training.trainer import Trainer
from tests.support import train_here

PENDULUM = {
    # Learning starts after one episode's worth of steps, so that the warm-up hides no difference.
    "replay.warmup": 200,
    "env.count": 1,
    "env.normalize": False,
    "agent.average": 0.01,
    "train.collect_steps": 25,
    "eval.every": 200,
    "run.steps": 12_000,
}
IMAGINING = {
    "imagination.updates": 4,
    "imagination.noise": 1.0,
    "imagination.horizon": 8,
    "imagination.learning_rate": 1.5e-3,
}
# Heavy noise and dear falls teach it to catch itself, and give the risk network many falls to learn from.
CAUTIOUS = {
    "run.steps": 180_000,
    "explore.uniform": 0.6,
    "env.fall_reward_end": -60,
    "train.updates_per_decision": 0.5,
    "safety.learn_risk": True,
    # The safe policy is scored as it will act, at the repeat of training.
    "eval.action_repeat": 3,
}
# The schedules start over in a new run, so they are set to about where they had come.
IMPROVING = {"run.start_from": "cautious", "run.steps": 45_000, "env.fall_reward": -40, "agent.learning_rate": 5e-4}
GUARDED = {
    "safety.policy": "cautious",
    "safety.threshold": 0.001,
    "safety.share": 0.9,
    "safety.share_horizon": 11_500,
    "safety.learning_rate": 0.0,
}


def train(home: Home, preset: str, seed: int, values: dict[str, Any], name: str | None = None) -> tuple[Run, Trainer]:
    """In this process, which spares each short run the start of TensorFlow."""
    run = create_run(home, Request(preset, {"run.seed": seed, "run.threads": 1, **values}), name)
    return run, train_here(run)


def score(trainer: Trainer, episodes: int = 20) -> tuple[float, int]:
    """The last policy's mean return and falls, on seeds that training never uses."""
    played = play_episodes(trainer.config, trainer.rounds.snapshot(), range(episodes))
    return statistics.mean(each.score for each in played), sum(each.fell for each in played)


def listed(values: list[float]) -> str:
    return "; ".join(f"{value:,.0f}" for value in values)


def pendulum(home: Home, seeds: list[int], agent: str) -> None:
    arms = {"none": {}, "imagination": IMAGINING, "5 real updates a step": {"train.updates_per_decision": 5}}
    print_row((agent, "Steps to −200 by seed", "Median"), header=True)
    for label, values in arms.items():
        runs = [train(home, "pendulum", seed, {"agent.name": agent, **PENDULUM, **values})[0] for seed in seeds]
        steps = [solved.env_steps if (solved := when_solved(run)) else float("inf") for run in runs]
        print_row((label, listed(steps), spread(steps).split()[0]))


def walker(home: Home, seeds: list[int], agent: str) -> None:
    short = {"run.steps": 30_000, "eval.every": 0}
    print_row(("Walker", "Score after 30,000 steps by seed"), header=True)
    for label, values in {"none": {}, "imagination": {"imagination.updates": 1, "imagination.horizon": 1}}.items():
        print_row((label, listed([score(train(home, "walker", seed, short | values)[1], 10)[0] for seed in seeds])))


def safety(home: Home, seeds: list[int], agent: str) -> None:
    cautious = train(home, "walker", seeds[0], {**CAUTIOUS, "eval.every": 0}, "cautious")[1]
    print("The cautious walker scores {:.0f}, with {} falls in 20 episodes.".format(*score(cautious)))
    improving = {**IMPROVING, "eval.every": 0}
    print_row(("Exploration", "Falls in training by seed", "Final score by seed"), header=True)
    for label, values in {"plain": {}, "safe": GUARDED}.items():
        trainers = [train(home, "walker", seed, improving | values)[1] for seed in seeds]
        falls = [trainer.recorder.totals.falls for trainer in trainers]
        print_row((label, listed(falls), listed([score(trainer)[0] for trainer in trainers])))


def main() -> None:
    parts = {"pendulum": pendulum, "walker": walker, "safety": safety}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", nargs="+", type=int, default=range(100, 105))
    parser.add_argument("--agent", default="sac", help="For pendulum.")
    options = parser.parse_args()
    with scratch_home() as home:
        parts[options.part](home, options.seeds, options.agent)


if __name__ == "__main__":
    main()
