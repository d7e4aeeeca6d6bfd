"""How long commands take, on small and on large inputs: python -m benchmarks.commands"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import call, print_row, scratch_home, settings, spread
from gymdeck.engine.archive import load_tree, save_tree
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.runs.checkpoints import list_checkpoints
from gymdeck.engine.runs.config_record import config_record, write_trained
from gymdeck.engine.runs.create import store_run
from gymdeck.engine.runs.folder import Run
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
    timed("`compare`, 200 runs of 1,000 evaluations", plain("compare", "many"), 3)
    timed("The same, with a PNG", plain("compare", "many", "-o", str(out / "many.png")), 3)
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


def reporting(home: Home, out: Path) -> None:
    """On the tutorial's warehouse, with one trained run's files copied to 200."""
    os.chdir(Path(__file__).parents[1] / "examples")
    env = ("--env", "warehouse.env:Warehouse")
    call(home, "sweep", *env, "--agent", "ppo", "--steps", 30_000, "--name", "one", "--wait")
    timed(
        "`baseline`, 100 episodes",
        lambda: call(home, "baseline", "warehouse.rules:order_up_to", *env, "--name", "rule"),
    )
    source = home.run("one-seed0")
    for number in range(200):
        run = Run(shutil.copytree(source.path, home.path / f"copy-{number}"))
        (status := run.status()).sweep = "copies"
        run.write_config(
            with_values(run.config(), {"run.seed": number % 20, "agent.gamma": 0.9 + number // 20 / 200}), status
        )
        save_tree(
            checkpoint := list_checkpoints(run)[-1].path,
            load_tree(checkpoint) | {"config": config_record(run.config(), 0)},
        )
        write_trained(run, run.config(), status.env_steps)
    test = ("--set", "env.kwargs.period=test", "--save", "test", "--episodes", 20)
    timed("`eval --set --save`, 1 run, 20 episodes", lambda: call(home, "eval", "rule", *test))
    timed("The same, 200 runs", lambda: call(home, "eval", "copies", *test))
    table = ("--on", "test", "--metric", "service_level", "-o", out / "table.tex")
    timed(
        "`compare --on`, 200 runs and a baseline, to LaTeX", lambda: call(home, "compare", "copies", "rule", *table), 3
    )

    rows = "".join(f"{number},{56 * number},2071.5,56,0,0.25\n" for number in range(1, 1_000_001))
    source.table_file("episodes").write_text(f"episode,env_steps,return,length,fell,loss\n{rows}")
    (status := source.status()).rows = {}
    source.write_status(status)
    for form in ([], ["--json"]):
        command = [sys.executable, "-P", "-m", "gymdeck", "metrics", source.name, "--table", "episodes", *form]
        began, process = time.perf_counter(), psutil.Popen([*command, "--home", home.path], stdout=subprocess.DEVNULL)
        peak = 0
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        print_row(
            [
                f"`{' '.join(['metrics', *form])}`, a million rows",
                f"{time.perf_counter() - began:.2f}, {peak / 1e6:.0f} MB",
            ]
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
    with scratch_home() as home:
        reporting(home, home.path / ".out")
    scaling()


if __name__ == "__main__":
    main()
