"""What faults and long runs cost the walker.

python -m benchmarks.faults kills     SIGKILL at random moments, against an undisturbed run
python -m benchmarks.faults long      memory and checkpoint time, over ten times the usual length
python -m benchmarks.faults million   checkpoint time with a million transitions in replay
python -m benchmarks.faults pause     how soon a pause holds, and what a paused run uses
"""

import argparse
import random
import time

import psutil

from benchmarks.harness import call, print_row, resident_bytes, scratch_home, settings, spread, wait_for
from gymdeck.engine.runs import commands, control
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home
from tests.support import outcome

ENDLESS = ("--steps", 10**9, *settings("run.stop_when_solved=false"))


def queued(home: Home, *arguments: object) -> Run:
    return home.run(call(home, "queue", "walker", *arguments)["name"])


def kills(home: Home, count: int = 50) -> None:
    chance = random.Random(0)
    arguments = (*ENDLESS, *settings("run.checkpoint_seconds=0.5", "run.threads=2"))
    rough, during_saves = queued(home, *arguments), 0
    for number in range(count):
        worker = psutil.Process(wait_for(rough, lambda status: status.pid is not None).pid)
        if number % 10 != 9:  # Every tenth kill comes while the worker starts.
            wait_for(rough, lambda status: status.state == "running")
        time.sleep(chance.uniform(0, 1.5))
        if number % 3 == 0:
            during_saves += _catch_saving(rough, worker, chance.choice(("*.partial", "replay/*.partial")))
        worker.kill()
        wait_for(rough, lambda status: not status.live)
        control.launch(rough)
    steps = control.stop(rough).env_steps + 5000
    call(home, "resume", rough.name, "--steps", steps)
    calm = home.run(call(home, "train", "walker", *ENDLESS, "--steps", steps, *settings("run.threads=2"))["name"])
    expected, actual = outcome(calm), outcome(rough)
    print(f"{count} kills, {during_saves} of them inside a save, over {steps:,} steps. Identical:")
    print({part: actual[part] == expected[part] for part in expected})


def _catch_saving(run: Run, worker: psutil.Process, pattern: str) -> bool:
    """Freeze the worker while a file of a checkpoint is half written."""
    earlier, deadline = set(run.checkpoints.glob(pattern)), time.monotonic() + 20
    commands.post(run, commands.Command("checkpoint"))
    while time.monotonic() < deadline:
        if set(run.checkpoints.glob(pattern)) - earlier:
            worker.suspend()
            if set(run.checkpoints.glob(pattern)) - earlier:
                return True
            worker.resume()
        time.sleep(0.0005)
    return False


def long(home: Home, steps: int = 1_400_000) -> None:
    # Replay is full after a ninth of the run.
    run = queued(home, *ENDLESS, *settings("replay.capacity=50000"))
    print_row(("Steps", "Worker MB", "With evaluation MB", "Checkpoints' share of time"), header=True)
    for mark in range(steps // 10, steps + 1, steps // 10):
        status = wait_for(run, lambda status, mark=mark: status.env_steps >= mark)
        assert status.pid
        own, whole = psutil.Process(status.pid).memory_info().rss, resident_bytes(status.pid)
        share = status.time_split["checkpoints"] / status.seconds
        print_row((f"{mark:,}", f"{own / 1e6:.0f}", f"{whole / 1e6:.0f}", f"{share:.2%}"))


def million(home: Home) -> None:
    filling = ("replay.capacity=1e6", "replay.warmup=1e6", "env.action_repeat=1", "eval.every=0")
    run = queued(home, *ENDLESS, *settings(*filling))
    full = wait_for(run, lambda status: status.updates > 0)
    later = wait_for(run, lambda status: status.checkpoints >= full.checkpoints + 2)
    saving = later.time_split["checkpoints"] - full.time_split["checkpoints"]
    print(f"Checkpoints took {full.time_split['checkpoints'] / full.seconds:.2%} of the time while replay filled,")
    print(f"and {saving / (later.seconds - full.seconds):.2%} of training with a million transitions.")


def pause(home: Home) -> None:
    run, delays = queued(home, *ENDLESS), []
    for mark in range(5000, 30_000, 5000):
        worker = psutil.Process(wait_for(run, lambda status, mark=mark: status.env_steps > mark).pid)
        began = time.perf_counter()
        call(home, "pause", run.name)
        delays.append(time.perf_counter() - began)
        control.wake(run)
    control.pause(run)
    print(f"`gymdeck pause` took {spread(delays, '.2f')} s. Paused, it uses {worker.cpu_percent(5)}% of a core.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (kills, long, million, pause)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    with scratch_home() as scratch:
        parts[parser.parse_args().part](scratch)
