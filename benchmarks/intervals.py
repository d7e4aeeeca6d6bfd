"""Simulate how often the 95% intervals of `compare` hold the true value, for scores of several shapes.

python -m benchmarks.intervals
"""

import argparse
from collections.abc import Callable

import numpy as np
from scipy import stats

from benchmarks.harness import print_row
from gymdeck.engine.analysis.samples import Sample, difference
from gymdeck.engine.analysis.statistics import IQM, MEAN, interval

SHAPES: dict[str, Callable[[np.random.Generator, tuple[int, ...]], np.ndarray]] = {
    "Normal": lambda random, size: random.normal(size=size),
    "Uniform": lambda random, size: random.random(size),
    "Heavy tails (t, 3 degrees)": lambda random, size: random.standard_t(3, size),
    "Skew 1.75 (log-normal, σ 0.5)": lambda random, size: random.lognormal(0, 0.5, size),
    "Skew −2 (exponential)": lambda random, size: -random.exponential(size=size),
    "Skew 6 (log-normal, σ 1)": lambda random, size: random.lognormal(0, 1, size),
    "One seed in five fails": lambda random, size: random.normal(300, 10, size) - 300 * (random.random(size) < 0.2),
}
SEEDS = (3, 4, 5, 10, 20, 50)


def coverage(shape: str, seeds: int, trim: float, samples: int) -> float:
    random = np.random.default_rng(1)
    truth = stats.trim_mean(SHAPES[shape](random, (50 * samples,)), trim)
    _, low, high = interval(SHAPES[shape](random, (samples, seeds)), trim)
    return float(np.mean((low <= truth) & (truth <= high)))


def difference_coverage(seeds: int, samples: int, episodes: int = 30) -> float:
    """For two equally good groups on the same episodes, which suit each group and each seed by chance."""
    random, held = np.random.default_rng(2), 0
    for _ in range(samples):
        luck = 10 * random.normal(size=episodes)
        groups = []
        for _ in range(2):
            scores = luck + 3 * random.normal(size=episodes) + random.normal(size=(seeds, episodes))
            scores -= random.exponential(size=(seeds, 1))
            groups.append(Sample(scores.mean(1).tolist(), False, "the same", list(scores)))
        held += difference(*groups, "", ranks=True).verdict == "unclear"
    return held / samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=40_000)
    samples = parser.parse_args().samples
    print_row(("Scores: % covered, mean / IQM", *(f"{seeds} seeds" for seeds in SEEDS)), header=True)
    for shape in SHAPES:
        cells = [" / ".join(f"{100 * coverage(shape, n, trim, samples):.0f}" for trim in (MEAN, IQM)) for n in SEEDS]
        print_row((shape, *cells))
    print_row(("A paired difference", *(f"{100 * difference_coverage(n, samples // 10):.0f}" for n in SEEDS)))
    widths = []
    for seeds in SEEDS:
        values = np.arange(seeds, dtype=float)
        centre, _, high = interval(values, MEAN)
        widths.append(f"{(high - centre) / stats.sem(values) / stats.t.ppf(0.975, seeds - 1):.2f}")
    print_row(("Width of the mean's, in t intervals", *widths))


if __name__ == "__main__":
    main()
