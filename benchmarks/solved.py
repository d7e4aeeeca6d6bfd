"""Simulate how often a run counts as solved when it checks one policy again and again, and how often that holds.

python -m benchmarks.solved
"""

import argparse
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks.harness import print_row
from gymdeck.engine.config.sections.training import EvalSettings
from gymdeck.engine.training.solved import Check, most_episodes, run_check

Scores = Callable[[np.random.Generator, int], np.ndarray]
SETTINGS = EvalSettings(target=300)


class Tally(NamedTuple):
    # The share of runs that became solved, and the median length of the checks that passed.
    solved: float
    episodes: float | None
    # The share of runs that became solved and then missed the target in a new test of eval.target_episodes.
    refuted: float


def walker(falls: float, score: float = 307, cost: float = 270) -> Scores:
    """A policy that finishes its course with about `score`, but for a share of falls."""

    def play(random: np.random.Generator, count: int) -> np.ndarray:
        fell = random.random(count) < falls
        return random.normal(score, 3, count) - fell * random.uniform(cost - 60, cost + 60, count)

    return play


def attempt(scores: Scores, random: np.random.Generator, settings: EvalSettings, checks: int) -> Check | None:
    """The first check that passes. The run has seen no failure before its first check, which is the hardest case."""
    worst = np.inf
    for earlier in range(checks):
        check = run_check(scores(random, most_episodes(settings, earlier)).tolist(), settings, earlier, worst)
        if check.solved:
            return check
        worst = min(worst, *check.scores)
    return None


def tally(scores: Scores, runs: int, checks: int, settings: EvalSettings = SETTINGS) -> Tally:
    random = np.random.default_rng(0)
    passed = [check for _ in range(runs) if (check := attempt(scores, random, settings, checks))]
    refuted = sum(scores(random, settings.target_episodes).mean() < settings.target for _ in passed)
    episodes = float(np.median([len(check.scores) for check in passed])) if passed else None
    return Tally(len(passed) / runs, episodes, refuted / runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--checks", type=int, default=60)
    options = parser.parse_args()
    header = ("Finished course", "Falls", "True mean", "Runs solved", "Solved, then missed 300", "Episodes to pass")
    print_row(header, header=True)
    for score, falls in [*((307, each) for each in (0.04, 0.03, 0.02, 0.01, 0)), (320, 0.08), (320, 0.04), (320, 0)]:
        result = tally(walker(falls, score), options.runs, options.checks)
        episodes = "–" if result.episodes is None else f"{result.episodes:.0f}"
        shares = (f"{result.solved:.1%}", f"{result.refuted:.1%}")
        print_row((str(score), f"{falls:.0%}", f"{score - 270 * falls:.1f}", *shares, episodes))


if __name__ == "__main__":
    main()
