"""The app's start, key latency, idle cost and memory, and the live view's price, in a real pseudo-terminal.

python -m benchmarks.tui    (under three minutes; leave the machine alone meanwhile)
"""

import fcntl
import math
import os
import pty
import re
import select
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from contextlib import closing
from pathlib import Path

import msgspec
import psutil

from gymdeck.engine.config.request import Request
from gymdeck.engine.planning.resolve import resolve
from gymdeck.engine.runs import control
from gymdeck.engine.runs.create import create_run, store_run
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.tables import COLUMNS

COLUMNS_AND_ROWS = 160, 48
_ESCAPES = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]")


class App:
    def __init__(self, home: Home) -> None:
        self._terminal, inner = pty.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", *COLUMNS_AND_ROWS[::-1], 0, 0))
        command = [sys.executable, "-m", "gymdeck", "--home", str(home.path)]
        settings = {**os.environ, "TERM": "xterm-256color", "COLORTERM": "truecolor"}
        began = time.perf_counter()
        self.process = psutil.Popen(command, stdin=inner, stdout=inner, stderr=inner, env=settings)
        os.close(inner)
        self.read_until("q quit")
        self.start_seconds = time.perf_counter() - began

    def read_until(self, text: str) -> None:
        seen = b""
        while text.encode() not in _ESCAPES.sub(b"", seen):
            if not select.select([self._terminal], [], [], 30)[0]:
                raise TimeoutError(f"The app never showed {text!r}.")
            seen += os.read(self._terminal, 1 << 20)

    def wait(self, seconds: float) -> int:
        """Keep reading, as a terminal would. Returns how many times a live view's caption was drawn."""
        end, captions = time.perf_counter() + seconds, 0
        while (left := end - time.perf_counter()) > 0:
            if select.select([self._terminal], [], [], left)[0]:
                captions += os.read(self._terminal, 1 << 20).count(b" episode ")
        return captions

    def press(self, key: str, answer: str) -> float:
        """Seconds until the terminal has received the answer."""
        began = time.perf_counter()
        os.write(self._terminal, key.encode())
        self.read_until(answer)
        return time.perf_counter() - began

    def close(self) -> None:
        self.process.terminate()
        while self.process.poll() is None:
            subprocess.run(["cat"], stdin=self._terminal, capture_output=True, check=False)
        os.close(self._terminal)


def fill(home: Home, runs: int, rows: int) -> None:
    """Finished runs with made-up curves. The newest has `rows` rows of metrics."""
    config = resolve(Request(None, {"env.id": "CartPole-v1", "agent.name": "random"}))
    first = store_run(home, config, "run-0")
    status = first.status()
    status.state, status.trend = "finished", [math.sin(index / 5) for index in range(32)]
    for index in range(runs):
        run = Run(home.path / f"run-{index}")
        if index:
            shutil.copytree(home.path / "run-0", run.path, ignore=shutil.ignore_patterns("*.csv"))
        status.created = index
        run.status_file.write_bytes(msgspec.json.encode(status))
        count = rows if index == runs - 1 else 1000 if index > runs - 5 else 0
        with run.table_file("metrics").open("w") as table:
            table.write(",".join(COLUMNS["metrics"]) + "\n")
            others = len(COLUMNS["metrics"]) - 1
            table.writelines(f"{row}{f',{math.sin(row * 9 / count):.5f}' * others}\n" for row in range(count))


def report(name: str, figure: str) -> None:
    print(f"{name:<62}{figure}", flush=True)


def milliseconds(times: list[float]) -> str:
    return f"median {1000 * statistics.median(times):.0f} ms, slowest of {len(times)} {1000 * max(times):.0f} ms"


def measure_idle(home: Home, name: str) -> None:
    starts = []
    for _ in range(3):
        with closing(App(home)) as app:
            starts.append(app.start_seconds)
    report(f"First screen, {name}", milliseconds(starts))
    with closing(App(home)) as app:
        app.wait(2)
        app.process.cpu_percent()
        app.wait(10)
        report(f"Idle, {name}", f"{app.process.cpu_percent():.1f}% of a core")
        report(f"Memory, {name}", f"{app.process.memory_info().rss / 1e6:.0f} MB")


def measure_keys(home: Home, name: str) -> None:
    total = len(home.names())
    with closing(App(home)) as app:
        app.wait(1.5)
        moves, screens = [], []
        for place in (2, 3, 4, 3, 2, 1) * 5:
            moves.append(app.press("j" if len(moves) % 6 < 3 else "k", f" {place}/{total} "))
            app.wait(0.13)
        for key, answer in (("?", "Keys"), ("n", "New run"), ("m", "Chart")) * 3:
            screens.append(app.press(key, answer))
            app.wait(0.2)
            app.press("\x1b", "Runs")
            app.wait(0.1)
        report(f"Moving in the list while training, {name}", milliseconds(moves))
        report(f"Opening a screen while training, {name}", milliseconds(screens))


def measure_live_view(home: Home, run: Run) -> None:
    """Short spells with and without the view alternate, so that drift in the run's speed affects both alike."""
    steps, seconds, first_frames, frames = [0, 0], [0.0, 0.0], [], 0
    with closing(App(home)) as app:
        for on in (0, 1, 1, 0) * 2:
            if on:
                first_frames.append(app.press("r", "hip"))
            app.wait(0.5)
            before = run.status()
            frames += app.wait(6)
            after = run.status()
            steps[on] += after.env_steps - before.env_steps
            seconds[on] += after.seconds - before.seconds
            if on:
                app.press("r", "Metrics")
    off_speed, on_speed = (steps[on] / seconds[on] for on in (0, 1))
    report("Live view, first frame while training", milliseconds(first_frames))
    report("Live view, frames while training", f"{frames / seconds[1]:.0f} a second")
    report("Live view, cost to training", f"{1 - on_speed / off_speed:.1%} ({off_speed:.0f} → {on_speed:.0f} steps/s)")


def start_walker(home: Home, values: dict[str, object]) -> Run:
    run = create_run(home, Request("walker", {"run.minutes": 3, "run.stop_when_solved": False, **values}))
    control.launch(run)
    return run


def await_learning(run: Run) -> None:
    while not (status := run.status()).updates:
        if not status.live:
            raise RuntimeError(f"{run.name} is {status.state}: {status.error}")
        time.sleep(0.2)


def main(folder: Path) -> None:
    few, many = Home(folder / "few"), Home(folder / "many")
    fill(few, 5, 1000)
    fill(many, 1000, 1_000_000)
    names = {few: "5 runs", many: "1,000 runs and 1M rows"}
    for home, name in names.items():
        measure_idle(home, name)
    # Evaluations come in bursts, which would drown a difference of a few percent.
    walkers = [start_walker(few, {"eval.every": 0})]
    try:
        await_learning(walkers[0])
        measure_live_view(few, walkers[0])
        walkers.append(start_walker(many, {}))
        await_learning(walkers[1])
        for home, name in names.items():
            measure_keys(home, name)
    finally:
        for run in walkers:
            control.stop(run)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
