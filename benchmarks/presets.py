"""Train presets from the command line, one after another, and score each on episodes that it never saw.

python -m benchmarks.presets walker pendulum --seeds 100 101 102
"""

import argparse
import time

from benchmarks.harness import call, finish, print_row, resident_bytes, scratch_home, settings, spread, start
from gymdeck.engine.runs.home import Home
from gymdeck.engine.words import number


def measure(home: Home, source: list[str], seed: int, episodes: int | None) -> tuple[float, float, dict, dict]:
    """Seconds for the whole command, its peak memory in GB, its last status, and the evaluation."""
    began, peak = time.perf_counter(), 0
    process = start(home, "train", *source, "--seed", seed)
    while process.poll() is None:
        peak = max(peak, resident_bytes(process.pid))
        time.sleep(0.1)
    seconds, status = time.perf_counter() - began, finish(process)
    result = call(home, "eval", status["name"], *(("--episodes", episodes) if episodes else ()))
    return seconds, peak / 1e9, status, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="+", help="Presets, or environment ids to train with --env alone.")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(100, 105))
    parser.add_argument("--episodes", type=int, help="Default: the preset's eval.target_episodes.")
    parser.add_argument("--minutes", help="Replaces the preset's budget.")
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--home", help="Keep the runs here.")
    options = parser.parse_args()
    extra = settings(*options.set) + (["--minutes", options.minutes] if options.minutes else [])
    print_row(("Preset", "Target", "Score by seed", "Seconds by seed", "Median s", "Steps", "Peak GB"), header=True)
    with scratch_home() as scratch:
        home = Home(options.home) if options.home else scratch
        for preset in options.presets:
            source = ["--env", preset] if preset[0].isupper() else [preset]
            runs = [measure(home, source + extra, seed, options.episodes) for seed in options.seeds]
            seconds, peaks, statuses, results = zip(*runs, strict=True)
            print_row(
                (
                    f"`{' '.join(source)}`",
                    number(statuses[0]["target"]),
                    ", ".join(number(result["mean_return"]) for result in results),
                    ", ".join(f"{each:.1f}" for each in seconds),
                    spread(seconds, ".1f").split()[0],
                    spread([status["env_steps"] for status in statuses]),
                    f"{max(peaks):.2f}",
                )
            )


if __name__ == "__main__":
    main()
