"""An environment that hangs, crashes, leaks or starts programs cannot take the run down, or outlive it."""

import os
import signal
import time
from pathlib import Path

import pytest

from gymdeck.engine.archive import load_tree
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs import process
from gymdeck.engine.envs.probe import open_hosts
from gymdeck.engine.runs import control
from gymdeck.engine.runs.checkpoints import list_checkpoints
from tests.hosts.writing import SMALL, alive, train, write_env
from tests.support import eventually

FAULTY = """
import ctypes
class World(Base):
    length = 5
    def pay(self, action):
        if os.path.exists("trouble"):
            {}  # the fault
        return 1
    def close(self):
        with open("closed", "a") as file:
            file.write(".")
"""
PARENT = """
import multiprocessing
class World(Base):
    length = 5
    def __init__(self):
        self.obedient = subprocess.Popen(["sleep", "300"])
        self.forked = multiprocessing.get_context("fork").Process(target=time.sleep, args=(300,))
        self.forked.start()
        stubborn = subprocess.Popen(["sh", "-c", "trap '' TERM; exec sleep 300"], start_new_session=True)
        with open("started", "a") as file:
            file.write(f"{os.getpid()} {self.obedient.pid} {self.forked.pid} {stubborn.pid}\\n")
    def close(self):
        self.obedient.terminate()
        self.forked.terminate()
        self.forked.join()
        with open("closed", "a") as file:
            file.write(f"{self.obedient.wait()} {self.forked.exitcode}\\n")
"""


def going(deck, env, *more):
    deck.call("queue", "--env", env, "--name", "a", "--steps", "1e9", *SMALL, *more)
    deck.wait("a", lambda status: status.env_steps > 500)
    return deck.home.run("a")


def faulty(deck, fault, *more):
    """A run that has saved and then met the fault, and the place of that."""
    run = going(deck, write_env(FAULTY.format(fault)), *more)
    control.checkpoint(run)
    Path("trouble").touch()
    line = next(n for n, text in enumerate(Path("world.py").read_text().split("\n"), 1) if "the fault" in text)
    return run, f"(world.py, line {line})"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("time.sleep(999)", "it hung for"),
        ("ctypes.PyDLL(None).sleep(999)", "it hung for"),
        ("ctypes.string_at(0)", "crashed with SIGSEGV"),
        ("sys.exit(3)", "SystemExit: 3"),
        ("os._exit(3)", "ended its process, with status 3"),
        ("os.kill(os.getpid(), 9)", "killed, as when memory runs out"),
    ],
)
def test_a_fault_ends_in_its_cause_and_leaves_the_checkpoint_whole(deck, fault, cause):
    run, place = faulty(deck, fault, "--set", "env.timeout=4")
    status = deck.wait("a", lambda status: not status.live)
    assert status.state == "failed" and cause in status.error
    assert place in status.error or fault.startswith("os.")
    saved = list_checkpoints(run)[-1]
    assert load_tree(saved.path)
    Path("trouble").unlink()
    assert deck.json("resume", "a", "--steps", status.env_steps + 100)["state"] == "finished"


@pytest.mark.parametrize("way", ["stop", "signal"])
def test_a_hung_run_stops_and_says_where_it_hung(deck, way):
    run, place = faulty(deck, "time.sleep(999)", "--set", "eval.every=0")
    Path("closed").unlink()
    time.sleep(0.3)
    if way == "signal":
        os.kill(run.status().pid, signal.SIGTERM)
    status = control.stop(run) if way == "stop" else deck.wait("a", lambda status: not status.live)
    assert status.state == "stopped" and place in status.notices[-1]
    assert len(deck.json("metrics", "a", "--table", "episodes")) == status.episodes
    eventually(lambda: Path("closed").exists() and Path("closed").read_text() == "...")


def test_a_hang_does_not_defeat_a_budget_of_minutes(deck):
    run, place = faulty(deck, "time.sleep(999)", "--minutes", 0.1)
    error = deck.wait("a", lambda status: not status.live).error
    assert place in error and run.status().seconds < 50


def test_a_leak_is_named_before_memory_runs_out(deck, monkeypatch):
    env = write_env("""
    class World(Base):
        def __init__(self):
            self.kept = [object()]
        def pay(self, action):
            if os.path.exists("trouble"):
                self.kept.append(bytearray(b"x") * 10**7)
                time.sleep(0.02)
            return 1
    """)
    monkeypatch.setattr(process, "memory", lambda: 3e8)
    with open_hosts(with_values(Config(), {"env.id": str(Path.cwd() / env)}), None, 1, 1) as hosts:
        Path("trouble").touch()
        with pytest.raises(process.EnvError, match="leaks memory"):
            for seed in [0, None] * 60:
                hosts.ask("tick", [0], [seed])


@pytest.mark.parametrize("ending", ["finish", "kill"])
def test_every_copy_is_closed_and_no_child_outlives_the_run(deck, ending):
    if ending == "finish":
        train(deck, write_env(PARENT))
    else:
        os.kill(going(deck, write_env(PARENT)).status().pid, signal.SIGKILL)
    started = Path("started").read_text()

    def tidy():
        return not any(alive(int(pid)) for pid in started.split())

    assert tidy() if ending == "finish" else eventually(tidy, 10)
    assert Path("closed").read_text().splitlines() == ["-15 -15"] * len(started.splitlines())
    assert deck.json("rm", "a", "--yes")["removed"]
