import errno
import json
import os
import signal
import time

import psutil
import pytest
from msgspec.structs import replace

from gymdeck.engine.files import is_locked
from gymdeck.engine.runs import queue
from tests.support import eventually, toy

RANDOM = ("--env", "CartPole-v1", "--agent", "random", "--set", "eval.every=0")


def test_clients_acting_at_once_get_names_of_their_own_and_every_run_trains_once(deck):
    clients = [deck.start("queue", *RANDOM, "--steps", 500, "--json") for _ in range(4)]
    names = {json.loads(client.communicate()[0])["name"] for client in clients}
    assert len(names) == 4
    for name in names:
        deck.wait(name, lambda status: status.state == "finished")
        assert deck.home.run(name).log_file.read_text().count("Training random") == 1


def test_the_queue_keeps_its_order_through_a_crash_and_a_failed_run(deck, tmp_path):
    queue.set_parallel(deck.home, 1)
    deck.call("queue", *RANDOM, "--steps", "1e9", "--name", "first")
    kwargs = f"env.kwargs={{fault='raise', trigger='{tmp_path / 'trigger'}'}}"
    deck.call("queue", *RANDOM, "--steps", 500, "--name", "last")
    deck.call("queue", *RANDOM, "--env", toy("Faulty"), "--set", kwargs, "--name", "failing")
    deck.call("queue", *RANDOM, "--name", "withdrawn")
    queue.move(deck.home, "failing", -1)
    assert deck.json("stop", "withdrawn")["state"] == "stopped"
    (tmp_path / "trigger").touch()

    worker = psutil.Process(deck.wait("first", lambda status: status.state == "running").pid)
    assert deck.json("show", "last")["state"] == "queued"
    dispatcher = eventually(
        lambda: [
            each
            for each in psutil.process_iter(["cmdline"])
            if (each.info["cmdline"] or [""])[-2:] == [queue.__name__, str(deck.home.path)]
        ]
    )[0]
    for process in (dispatcher, worker):
        os.kill(process.pid, signal.SIGKILL)

    eventually(lambda: deck.json("show", "last")["state"] == "finished")
    statuses = {status.name: status for status in deck.home.statuses()}
    assert [status.state for status in statuses.values()] == ["failed", "finished", "failed", "stopped"]
    assert "burned out" in statuses["failing"].error
    assert statuses["failing"].heartbeat < statuses["last"].heartbeat


def test_a_paused_run_lends_its_cores_only_to_runs_queued_afterwards(deck):
    queue.set_parallel(deck.home, 1)
    deck.call("queue", *RANDOM, "--steps", "1e9", "--name", "paused")
    deck.call("queue", *RANDOM, "--steps", 10, "--name", "before")
    deck.call("pause", "paused")
    assert "is queued" in deck.call("checkpoint", "before", status=2)[1]
    deck.call("stop", "before")
    deck.call("queue", *RANDOM, "--steps", 10, "--name", "after")
    deck.wait("after", lambda status: status.state == "finished")


def short(deck, *names):
    values = {"env.id": "CartPole-v1", "agent.name": "random", "eval.every": 0, "run.steps": 10, "run.threads": 1}
    return [deck.create(name, values) for name in names]


def test_a_damaged_queue_is_rebuilt_in_order_from_the_runs(deck, monkeypatch):
    second, first, clustered = short(deck, "second", "first", "clustered")
    with monkeypatch.context() as patch:
        patch.setattr(queue, "spawn", lambda *arguments: None)
        queue.enqueue(deck.home, [first, second])
    queue.mark_queued(clustered)
    (deck.home.path / ".queue.json").write_bytes(b'{"waiting": [{"name": "\xff')
    queue.set_parallel(deck.home, 1)
    deck.call("ls")
    ended = [deck.wait(name, lambda status: status.state == "finished").heartbeat for name in ("first", "second")]
    assert ended == sorted(ended)
    assert clustered.status().state == "queued"


def test_runs_start_though_the_queues_file_cannot_be_written(deck, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(queue, "write_whole", full)
    queue.enqueue(deck.home, short(deck, "a"))
    assert deck.wait("a", lambda status: status.state == "finished").env_steps >= 10


def test_a_run_waits_for_memory_and_not_only_for_cores(deck):
    queue.set_parallel(deck.home, 2)
    holder, large = short(deck, "holder", "large")
    dqn = deck.create("dqn", {"env.id": "CartPole-v1", "agent.name": "dqn", "replay.capacity": 10**6})
    assert dqn.status().memory - large.status().memory == pytest.approx(800_000_000 + 32 * 10**6, abs=2e6)
    most = int(0.6 * psutil.virtual_memory().total)
    large.write_status(replace(large.status(), memory=most))
    with holder.claim():
        holder.write_status(replace(holder.status_under_lock(), state="running", memory=most))
        queue.enqueue(deck.home, [large])
        eventually(lambda: is_locked(deck.home.path / ".dispatcher.lock"))
        time.sleep(1)
        assert large.status().state == "queued"
    deck.wait("large", lambda status: status.state == "finished")
