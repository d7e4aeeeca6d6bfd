"""What the benchmarks share: running the command line, watching a run, and printing tables."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from gymdeck.engine.runs import control
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.status import Status

PLAIN = Path(__file__).with_name("plain.toml")
PEERS = Path(__file__).with_name(".peers")
PEER_REQUIREMENTS = (
    "stable-baselines3==2.9.2",
    "sbx-rl==0.28.0",
    "sb3-contrib==2.9.2",
    "highway-env==1.12.2",
    "panda-gym==3.0.7",
    "popgym==1.0.7",
    "minatar==1.0.15",
    "minigrid==3.4.0",
    "mujoco~=4.2.0",
    "imageio",
    "box2d-py==2.3.8",
    "pygame-ce",
    "ale-py",
    "opencv-python-headless",
)


def peers_python(given: Path | None) -> Path:
    """The Python that has Stable-Baselines3 and SBX: the given one, or one of their own, made when first needed."""
    python = given or PEERS / "bin" / "python"
    if not given and not python.exists():
        subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, PEERS], check=True)
        subprocess.run(["uv", "pip", "install", "--quiet", "--python", python, *PEER_REQUIREMENTS], check=True)
    return python


@contextmanager
def scratch_home() -> Iterator[Home]:
    with tempfile.TemporaryDirectory(prefix="gymdeck-benchmark-") as folder:
        home = Home(folder)
        try:
            yield home
        finally:
            for name in home.names():
                control.stop(home.run(name))


def start(home: Home, *arguments: object) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", "gymdeck", *map(str, arguments), "--home", str(home.path), "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def finish(process: subprocess.Popen[bytes]) -> Any:
    output, errors = process.communicate()
    if process.returncode:
        sys.exit(errors.decode())
    return json.loads(output)


def call(home: Home, *arguments: object) -> Any:
    return finish(start(home, *arguments))


def settings(*assignments: str) -> list[str]:
    return [word for assignment in assignments for word in ("--set", assignment)]


def wait_for(run: Run, condition: Callable[[Status], bool]) -> Status:
    while not condition(status := run.status()):
        if status.state == "failed":
            sys.exit(status.error)
        time.sleep(0.05)
    return status


def resident_bytes(pid: int) -> int:
    """Of a process and all below it. Pages that they share count once for each, so this errs high."""
    total = 0
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for each in (process, *process.children(recursive=True)):
            total += each.memory_info().rss
    return total


def spread(values: Sequence[float], form: str = ",.0f") -> str:
    """The median, with the range if there are several values."""
    median = format(statistics.median(values), form)
    return f"{median} ({min(values):{form}} to {max(values):{form}})" if len(values) > 1 else median


def print_row(cells: Iterable[object], *, header: bool = False) -> None:
    """A row of a Markdown table."""
    texts = list(map(str, cells))
    print("|", " | ".join(texts), "|" + ("\n" + "|---" * len(texts) + "|" if header else ""), flush=True)
