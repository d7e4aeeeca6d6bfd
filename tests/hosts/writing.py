"""Environments written into a test's own folder, as a user would have them."""

import shutil
import subprocess
import textwrap
from pathlib import Path

import psutil
import pytest

from gymdeck.engine.runs.tables import read_rows

# Subclasses change `pay`, or more. An episode has `length` steps.
BASE = """
import os, random, subprocess, sys, time
from pathlib import Path
import gymnasium
import numpy as np

class Base(gymnasium.Env):
    observation_space = gymnasium.spaces.Discrete(2)
    action_space = gymnasium.spaces.Discrete(2)
    length = 1

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.t = 0
        self.begin()
        return 0, {}

    def step(self, action):
        self.t += 1
        return self.t % 2, self.pay(action), self.t == self.length, False, {}

    def begin(self):
        pass

    def pay(self, action):
        return 1
"""
SMALL = ("--set", "env.count=3", "--set", "eval.episodes=4", "--set", "eval.every=200", "--set", "log.every=100")


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text))
    return path


def write_env(text, name="world.py"):
    write(name, BASE + textwrap.dedent(text))
    return f"{name}:World"


def train(deck, env, *more, name="a", steps=400, status=0):
    return deck.json("train", "--env", env, "--name", name, "--steps", steps, *SMALL, *more, status=status)


def returns(deck, name="a", episodes=3, *more):
    return deck.json("eval", name, "--episodes", episodes, *more)["returns"]


def column(deck, name, table="episodes", key="return"):
    return [row[key] for row in read_rows(deck.home.run(name), table)]


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def other_python(folder, version, *packages):
    """A virtual environment that uv makes from a Python on this machine."""
    if not (uv := shutil.which("uv")):
        pytest.skip("uv is not on the PATH")
    pyenv = sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"))
    wanted = ("--python", pyenv[0] if pyenv else version, "--no-python-downloads", "--no-project")
    if subprocess.run([uv, "venv", "--quiet", *wanted, folder], check=False).returncode:
        pytest.skip(f"uv finds no Python {version}")
    if subprocess.run([uv, "pip", "install", "--quiet", "--python", folder, *packages], check=False).returncode:
        pytest.skip(f"uv cannot install {', '.join(packages)}")
    return folder / "bin" / "python"
