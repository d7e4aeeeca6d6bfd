import http.client
import json
import os
import signal
import socket
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import psutil
import pytest
from distributed import Client

from gymdeck.engine.files import locked
from gymdeck.engine.runs import control
from gymdeck.engine.runs.cluster import worker_problem
from gymdeck.engine.runs.foreground import supervise
from tests.manual import code_blocks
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
    assert "has no TLS" in deck.call(*command)[1]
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


def test_the_documented_cluster_trains_and_admits_only_its_key(deck, tmp_path, monkeypatch):
    _, make_key, start, *others = code_blocks("cluster.md", "sh")
    assert all(example.splitlines()[0] == start.splitlines()[0] for example in others)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")

    def become(user):
        (tmp_path / user).mkdir(exist_ok=True)
        monkeypatch.setenv("HOME", str(tmp_path / user))

    for user in ("stranger", "owner"):
        become(user)
        subprocess.run(["sh", "-ec", make_key], check=True, capture_output=True)
    # The stranger trusts the owner's certificate, so it is the scheduler that has to refuse.
    theirs = tmp_path / "stranger/.config/dask/gymdeck.yaml"
    theirs.write_text(theirs.read_text().replace("/stranger/", "/owner/", 1))
    script = start.replace("8786", str(port)) + "wait"
    shell = subprocess.Popen(["sh", "-c", script], stderr=subprocess.DEVNULL, start_new_session=True)
    try:

        def listening():
            processes = psutil.Process(shell.pid).children(recursive=True)
            return [
                each.laddr for process in processes for each in process.net_connections() if each.status == "LISTEN"
            ]

        eventually(lambda: ("127.0.0.1", port) in listening())
        sweep = ["sweep", "taxi", "--steps", 500, "--set", "eval.every=0", "--seeds", 1, "--wait", "--cluster"]
        output, errors = deck.call(*sweep, f"tls://127.0.0.1:{port}", "--json")
        assert [run["state"] for run in json.loads(output)["runs"]] == ["finished"] and "no TLS" not in errors

        assert {address.ip for address in listening()} == {"127.0.0.1"}
        assert {http_status(address.port) for address in listening()} == {404, None}
        assert "No Dask scheduler" in deck.call(*sweep, f"tcp://127.0.0.1:{port}", status=2)[1]
        refused = []
        for user, scheme in (("stranger", "tls"), ("keyless", "tls"), ("keyless", "tcp")):
            become(user)
            refused.append(deck.start(*sweep, f"{scheme}://127.0.0.1:{port}", "--name", "intruder"))
        for process in refused:
            errors = process.communicate(timeout=120)[1]
            assert process.returncode == 2 and "No Dask scheduler" in errors and "Traceback" not in errors
        assert len(deck.home.names()) == 1
    finally:
        os.killpg(shell.pid, signal.SIGKILL)
        shell.wait()


def http_status(port):
    """What a port of this machine answers to a request for Dask's health page, or None if it does not speak HTTP."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status
    except OSError, http.client.HTTPException:
        return None
    finally:
        connection.close()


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
