"""How long commands take, on small and on large inputs: python -m benchmarks.commands"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.harness import call, print_row, scratch_home, settings, spread
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.runs.create import store_run
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.queue import set_parallel

NO_EVALUATION = settings("eval.every=0")
SMALL = ["pendulum", "--steps", 1000, *NO_EVALUATION]
# Mostly warm-up, which fills a replay quickly, and then a few updates of wide networks.
LARGE = ["--env", "Pendulum-v1", "--agent", "sac", *NO_EVALUATION, "--steps", 200_000]
LARGE += settings("agent.layers=[1024,1024]", "replay.warmup=199990", "train.updates_per_decision=0.05")


def timed(what: str, action: Callable[[], object], repeats: int = 1) -> float:
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - began)
    print_row([what, spread(seconds, ".2f")])
    return float(np.median(seconds))


def made_up_sweep(home: Home, like: str, name: str, groups: int, seeds: int, evaluations: int) -> None:
    """Finished runs with random curves. Reading them is the same work as reading real ones."""
    source, random = home.run(like), np.random.default_rng(0)
    config, status = source.config(), source.status()
    status.sweep, status.rows = name, {"evaluations": evaluations}
    for number in range(groups * seeds):
        values = {"agent.gamma": 1 - (number // seeds + 1) / 1000, "run.seed": number % seeds}
        run = store_run(home, with_values(config, values), f"{name}-{number}")
        run.write_status(status)
        returns = random.normal(size=evaluations).cumsum()
        rows = "".join(f"{1000 * row},{5 * row},{row},{value:.6g}\n" for row, value in enumerate(returns, 1))
        run.table_file("evaluations").write_text(f"env_steps,episodes,seconds,mean_return\n{rows}")


def reading(home: Home, out: Path) -> None:
    def plain(*arguments: str) -> Callable[[], object]:
        command = [sys.executable, "-P", "-m", "gymdeck", *arguments]
        variables = {**os.environ, "GYMDECK_HOME": str(home.path)}
        return lambda: subprocess.run(command, env=variables, check=True, capture_output=True)

    timed("`--help`", plain("--help"), 5)
    timed("`ls`, 2 runs", plain("ls"), 5)
    timed("`show`", plain("show", "small"), 5)
    made_up_sweep(home, "small", "few", 2, 3, 20)
    timed("`compare`, 6 runs of 20 evaluations", plain("compare", "few"))
    timed("The same, with a PNG", plain("compare", "few", "-o", str(out / "few.png")))
    made_up_sweep(home, "small", "many", 10, 20, 1000)
    timed("`compare`, 200 runs of 1,000 evaluations, with a PNG", plain("compare", "many", "-o", str(out / "many.png")))
    made_up_sweep(home, "small", "rest", 1, 1000 - len(home.names()), 1)
    timed("`ls`, 1,000 runs", plain("ls"), 5)


def using(home: Home, out: Path, name: str, description: str, episodes: int) -> None:
    steps = home.run(name).status().env_steps
    timed(
        f"`eval`, {description}, {10 * episodes} episodes",
        lambda: call(home, "eval", name, "--episodes", 10 * episodes),
    )
    timed(
        f"`video`, {description}, {200 * episodes:,} frames",
        lambda: call(home, "video", name, "--episodes", episodes, "-o", out / f"{name}.mp4"),
    )
    timed(f"`export` to ONNX, {description}", lambda: call(home, "export", name, "-o", out / f"{name}.onnx"))
    timed(
        f"`resume` for 100 steps, {description}, {steps:,} steps of replay",
        lambda: call(home, "resume", name, "--steps", steps + 100),
    )


def scaling() -> None:
    """A sweep of two seeds on two cores, against one seed on one core."""
    available = sorted(os.sched_getaffinity(0))
    seconds = []
    for count in (1, 2):
        with scratch_home() as home:
            set_parallel(home, count)
            os.sched_setaffinity(0, available[:count])
            job = ["pendulum", "--steps", 8000, "--seeds", count, *settings("run.stop_when_solved=false"), "--wait"]
            what = "`sweep`, one run on one core" if count == 1 else "`sweep`, two runs on two cores"
            seconds.append(timed(what, lambda job=job, home=home: call(home, "sweep", *job)))
    os.sched_setaffinity(0, available)
    print_row(["The second over the first", f"{seconds[1] / seconds[0]:.2f} times"])


def main() -> None:
    print_row(["Command", "Seconds"], header=True)
    with scratch_home() as home:
        out = home.path / ".out"
        call(home, "train", *SMALL, "--name", "small")
        call(home, "train", *LARGE, "--name", "large")
        using(home, out, "small", "64×64 network", 1)
        using(home, out, "large", "1024×1024 network", 10)
        for suffix, title in (("savedmodel", "SavedModel"), ("tflite", "TFLite")):
            timed(
                f"`export` to {title}, 1024×1024 network",
                lambda s=suffix: call(home, "export", "large", "-o", out / f"large.{s}"),
            )
        reading(home, out)
    scaling()


if __name__ == "__main__":
    main()
