"""Driving gymdeck in tests: through its command line, or in this process to save TensorFlow's start."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from gymdeck.engine.archive import load_tree
from gymdeck.engine.config.request import Request
from gymdeck.engine.envs.probe import run_env_spec
from gymdeck.engine.runs import control
from gymdeck.engine.runs.checkpoints import find_checkpoint
from gymdeck.engine.runs.create import create_run
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.tables import COLUMNS, TIMINGS, read_rows
from gymdeck.engine.training.stopwatch import Stopwatch
from gymdeck.engine.training.trainer import Trainer

TOYS = Path(__file__).with_name("toys.py")
# A tabular run that is quick, and fills all its tables.
LAKE = {"env.id": "FrozenLake-v1", "run.threads": 1, "log.every": 500, "eval.every": 1000, "eval.episodes": 2}
LAKE |= {"eval.target": None}


def toy(name):
    return f"{TOYS}:{name}"


def problem(name, **kwargs):
    """The settings that choose an environment of problems.py."""
    return {"env.id": f"{TOYS.with_name('problems.py')}:{name}", "env.kwargs": kwargs}


def eventually(condition, patience=120):
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


class Deck:
    def __init__(self, path):
        self.home = Home(path)

    def start(self, *arguments, **options):
        command = [sys.executable, "-P", "-m", "gymdeck", *map(str, arguments), "--home", str(self.home.path)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, text=True, **pipes, **options)

    def call(self, *arguments, status=0):
        """The command's stdout and stderr."""
        process = self.start(*arguments)
        output, errors = process.communicate(timeout=300)
        assert process.returncode == status, errors
        assert "Traceback" not in errors
        return output, errors

    def json(self, *arguments, status=0):
        return json.loads(self.call(*arguments, "--json", status=status)[0])

    def create(self, name, values, preset=None):
        return create_run(self.home, Request(preset, values), name)

    def wait(self, name, condition):
        """The run's first status that meets the condition."""

        def met():
            if name not in self.home.names():
                return None
            status = self.home.run(name).status()
            return status if condition(status) else None

        return eventually(met)

    def stop_all(self):
        for status in sorted(self.home.statuses(), key=lambda status: status.live):
            control.stop(self.home.run(status.name))


def open_trainer(run):
    config = run.config()
    return Trainer(config, run_env_spec(config, run.code), run, Stopwatch(0))


def train_here(run, each=lambda trainer: None):
    """Train to the end in this process, calling `each` wherever a command could be obeyed."""
    trainer = open_trainer(run)
    try:
        for _ in trainer.work():
            each(trainer)
    finally:
        trainer.close()
    return trainer


def begins_with(rows, earlier):
    """Columns that were added since are empty in the earlier rows."""
    return rows[: len(earlier)] == [dict.fromkeys(rows[0]) | row for row in earlier]


def contents(folder):
    """Every file's bytes, by its path within the folder."""
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def outcome(run):
    """All that two exact repeats of a run must share."""
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    def plain(value):
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        return value.tobytes() if isinstance(value, np.ndarray) else value

    events = EventAccumulator(str(run.tensorboard), {"scalars": 0}, purge_orphaned_data=False).Reload()
    return {
        "state": plain(load_tree(find_checkpoint(run, "last").path, "rounds", "policy", "best")),
        "best": plain(load_tree(run.best_file)) if run.best_file.exists() else None,
        "events": {
            tag: [(event.step, event.value) for event in events.Scalars(tag)]
            for tag in events.Tags()["scalars"]
            if not tag.endswith(TIMINGS)
        },
        **{
            table: [{key: value for key, value in row.items() if key not in TIMINGS} for row in read_rows(run, table)]
            for table in COLUMNS
        },
    }
