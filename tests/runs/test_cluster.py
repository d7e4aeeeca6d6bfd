import json
import subprocess
import sys
from importlib.metadata import version

import psutil
import pytest
from distributed import Client

from gymdeck.engine.files import locked
from gymdeck.engine.runs import control
from gymdeck.engine.runs.cluster import worker_problem
from gymdeck.engine.runs.foreground import supervise
from tests.support import eventually, outcome

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
GATED = """
import os, time
from gymnasium.envs.toy_text import FrozenLakeEnv

class Gated(FrozenLakeEnv):
    '''Slow until the file "open" exists, so that a run cannot finish before the test is ready.'''
    def step(self, action):
        if not os.path.exists("open"):
            time.sleep(0.005)
        return super().step(action)
"""


@pytest.fixture
def cluster(deck, tmp_path):
    """The address of a real scheduler, and its two workers' processes."""
    file = tmp_path / "scheduler.json"

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", str(file)]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        eventually(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, [psutil.Process(process.pid) for process in processes[1:]]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_runs_obey_commands_and_outlive_their_workers(deck, cluster, tmp_path):
    address, workers = cluster
    (tmp_path / "gated.py").write_text(GATED)
    task = ["--env", "gated.py:Gated", "--agent", "q-learning", "--steps", 20_000, "--set", "eval.every=0"]
    command = ["sweep", *task, "--seeds", 2, "--name", "s", "--cluster", address]
    deck.call(*command)
    first, second = (deck.wait(f"s-seed{seed}", lambda status: status.env_steps > 50) for seed in (0, 1))
    run, other = deck.home.run(first.name), deck.home.run(second.name)
    doomed = psutil.Process(first.pid).parent()
    survivor = psutil.Process(second.pid).parent()
    assert {doomed, survivor} == set(workers)

    assert control.pause(other).state == "paused"
    assert control.stop(other).state == "stopped"
    control.checkpoint(run)
    # A machine that loses power takes both processes with it.
    doomed.suspend()
    psutil.Process(first.pid).kill()
    doomed.kill()
    moved = deck.wait(run.name, lambda status: status.state == "running" and status.pid != first.pid)
    assert psutil.Process(moved.pid).parent() == survivor
    assert "Resumed at step" in run.log_file.read_text()

    # The run's own process can die alone too. The run that was stopped stays stopped.
    psutil.Process(moved.pid).kill()
    deck.wait(run.name, lambda status: status.state == "running" and status.pid != moved.pid)
    assert other.status().state == "stopped"

    (tmp_path / "open").touch()
    assert [each["state"] for each in deck.json(*command, "--wait")["runs"]] == ["finished"] * 2
    unbroken = deck.create("unbroken", {"env.id": "gated.py:Gated", "agent.name": "q-learning"})
    unbroken.write_config(run.config())
    supervise(unbroken)
    assert outcome(unbroken) == outcome(run)

    tuned = deck.json("tune", *task[:4], "--steps", 500, "--trials", 1, "--seeds", 1, "--cluster", address)
    assert tuned["winner"]["state"] == "complete" and tuned["check"]["winner_score"] is not None


def test_workers_must_share_the_folder_its_locks_and_the_version(tmp_path):
    probe, ours = tmp_path / "probe" / "lock", version("gymdeck")
    assert "Every machine needs that folder" in worker_problem(str(probe), ours)
    probe.parent.mkdir()
    with locked(probe, patience=0):
        assert worker_problem(str(probe), ours) is None
        assert "Install the same" in worker_problem(str(probe), "0.0")
    assert "file locks" in worker_problem(str(probe), ours)


def test_a_bad_address_stores_nothing(deck):
    assert "No Dask scheduler" in deck.call("sweep", "taxi", "--cluster", "nonsense://", status=2)[1]
    assert deck.home.names() == []
