"""Real workers, interrupted in every way."""

import errno
import json
import os
import resource
import signal
import stat
import zipfile

import psutil
import pytest

from gymdeck.engine.archive import load_tree
from gymdeck.engine.processes import STOP_SIGNALS
from gymdeck.engine.runs import commands, control
from gymdeck.engine.runs.checkpoints import list_checkpoints
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.tables import read_rows
from tests.support import eventually, outcome, toy

ENDLESS = ("--env", "CartPole-v1", "--agent", "random", "--steps", "1e9", "--set", "run.threads=1")
TAXI = ("--env", "Taxi-v4", "--set", "eval.episodes=2", "--set", "eval.target=none", "--set", "run.threads=1")


def running(deck, name, steps=0):
    return deck.wait(name, lambda status: status.state == "running" and status.env_steps > steps)


def test_a_paused_watched_stopped_and_killed_walker_ends_as_an_undisturbed_one(deck):
    settings = ["agent.layers=[16]", "agent.batch_size=16", "replay.warmup=100", "eval.every=3000", "eval.episodes=1"]
    arguments = ["walker", *(word for setting in settings for word in ("--set", setting))]
    deck.call("train", *arguments, "--name", "calm", "--steps", 24_000)

    deck.call("queue", *arguments, "--name", "rough", "--steps", 20_000)
    running(deck, "rough", 1000)
    rough = deck.home.run("rough")
    paused = control.pause(rough)
    commands.post(rough, commands.Command("publish"))
    eventually(rough.live_file.exists)
    control.wake(rough)
    os.kill(running(deck, "rough", paused.env_steps + 1000).pid, signal.SIGKILL)
    assert "died" in deck.wait("rough", lambda status: not status.live).error

    deck.call("resume", "rough", "--queue")
    running(deck, "rough", paused.env_steps + 500)
    assert control.stop(rough).state == "stopped"
    assert deck.json("resume", "rough", "--steps", "2.4e4")["state"] == "finished"
    assert outcome(rough) == outcome(deck.home.run("calm"))


def test_a_finished_run_goes_on_as_if_it_had_had_the_larger_budget(deck):
    arguments = ("train", *TAXI, "--set", "eval.every=4000", "--set", "log.every=1000")
    deck.call(*arguments, "--name", "long", "--steps", 20_000)
    deck.call(*arguments, "--name", "short", "--steps", 9500)
    assert "new total" in deck.call("resume", "short", "--steps", 5000, status=2)[1]
    deck.call("resume", "short", "--steps", 20_000)
    assert outcome(deck.home.run("short")) == outcome(deck.home.run("long"))


def test_a_live_change_is_recorded_so_that_its_config_repeats_it(deck):
    deck.call("queue", *TAXI, "--name", "steered", "--steps", "1e9", "--set", "eval.every=0")
    running(deck, "steered")
    assert "cannot change" in deck.call("change", "steered", "agent.gamma=0.5", status=2)[1]
    changed = deck.json("change", "steered", "agent.learning_rate=0.0123")
    running(deck, "steered", changed["env_steps"] + 50_000)
    steps = deck.json("stop", "steered")["env_steps"] + 1000
    deck.call("resume", "steered", "--steps", steps)
    steered = deck.home.run("steered")
    assert list(read_rows(steered, "metrics"))[-1]["learning_rate"] == 0.0123
    deck.call("train", steered.config_file, "--name", "again")
    assert outcome(deck.home.run("again")) == outcome(steered)


@pytest.mark.parametrize("number", STOP_SIGNALS)
@pytest.mark.parametrize("target", ["command", "worker"])
def test_signals_save_and_exit(deck, number, target):
    process = deck.start("train", *ENDLESS, "--name", "a", "--json")
    worker = running(deck, "a").pid
    os.killpg(worker, number) if target == "worker" else process.send_signal(number)
    status = json.loads(process.communicate()[0])
    assert (process.returncode, status["state"], status["pid"]) == (128 + number, "stopped", None)
    assert list_checkpoints(deck.home.run("a"))[-1].env_steps == status["env_steps"]


def test_killing_the_command_saves_the_run(deck):
    process = deck.start("train", *ENDLESS, "--name", "a")
    running(deck, "a")
    process.kill()
    process.communicate()
    status = deck.wait("a", lambda status: not status.live)
    assert (status.state, status.checkpoints) == ("stopped", 1)


def test_a_live_run_is_private_and_cannot_be_taken_or_lost(deck):
    deck.call("queue", *ENDLESS, "--name", "a")
    worker = psutil.Process(running(deck, "a", 30_000).pid)
    assert not any(process.net_connections() for process in (worker, *worker.children()))
    assert stat.S_IMODE(deck.home.run("a").path.stat().st_mode) == 0o700
    assert "already training" in deck.call("resume", "a", status=2)[1]
    assert "already training" in deck.call("rm", "a", "--yes", status=2)[1]
    assert "in use" in deck.call("train", *ENDLESS, "--name", "a", status=2)[1]

    paused = deck.json("pause", "a")
    assert (paused["state"], paused["checkpoints"], worker.children()) == ("paused", 1, [])
    saved = deck.json("checkpoint", "a")
    assert (saved["state"], saved["checkpoints"], saved["env_steps"]) == ("paused", 2, paused["env_steps"])
    assert deck.json("resume", "a")["pid"] == worker.pid
    running(deck, "a", paused["env_steps"])


def three_checkpoints(deck):
    deck.call("train", *TAXI, "--name", "a", "--steps", 2000)
    for steps in (4000, 6000):
        deck.call("resume", "a", "--steps", steps)
    return deck.home.run("a")


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    with zipfile.ZipFile(path) as archive:
        data[archive.getinfo("policy/weights.npy").header_offset + 1000] ^= 1
    path.write_bytes(data)


def test_a_damaged_newest_checkpoint_falls_back_and_says_so(deck):
    run = three_checkpoints(deck)
    expected = outcome(run)
    flip_a_bit(list_checkpoints(run)[-1].path)
    assert "damaged" in deck.call("eval", "a", "--checkpoint", "last", "--episodes", 1)[1]
    errors = deck.call("resume", "a", "--steps", 6000)[1]
    assert "damaged" in errors and "Falling back to checkpoint 2" in errors
    assert outcome(run) == expected


def test_with_every_checkpoint_damaged_nothing_is_overwritten(deck):
    run = three_checkpoints(deck)
    metrics = run.table_file("metrics").read_bytes()
    for checkpoint in list_checkpoints(run):
        checkpoint.path.write_bytes(checkpoint.path.read_bytes()[:100])
    assert "No checkpoint is whole" in deck.call("resume", "a", "--steps", 8000, status=1)[1]
    assert run.table_file("metrics").read_bytes() == metrics


def test_old_checkpoints_are_pruned_unless_asked_for(deck):
    deck.call("queue", *ENDLESS, "--name", "a", "--set", "run.checkpoint_seconds=0.05")
    running(deck, "a")
    asked = deck.json("checkpoint", "a")["checkpoints"]
    deck.wait("a", lambda status: status.checkpoints > asked + 5)
    deck.call("stop", "a")
    run = deck.home.run("a")
    assert [checkpoint.kept for checkpoint in list_checkpoints(run)] == [True, False, False, False]
    assert len(list((run.checkpoints / "replay").iterdir())) <= 6


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("raise", "ValueError: the [motor] burned out"),
        ("reward", "reward is nan"),
        ("observation", "observation[0] is inf"),
    ],
)
def test_a_failing_environment_fails_the_run_and_keeps_its_checkpoint(deck, tmp_path, fault, cause):
    trigger = tmp_path / "trigger"
    kwargs = f"env.kwargs={{fault='{fault}', trigger='{trigger}'}}"
    process = deck.start(
        "train", *ENDLESS, "--env", toy("Faulty"), "--set", kwargs, "--set", "eval.every=0", "--name", "a"
    )
    running(deck, "a")
    saved = deck.json("checkpoint", "a")["env_steps"]
    trigger.touch()
    errors = process.communicate()[1]
    assert process.returncode == 1
    assert cause in errors and "at step" in errors and "Traceback" not in errors
    assert list_checkpoints(deck.home.run("a"))[-1].env_steps <= saved
    trigger.unlink()
    deck.call("resume", "a", "--queue")
    running(deck, "a", saved)


def test_a_disk_that_takes_no_more_fails_the_run_and_keeps_its_checkpoint(deck):
    deck.call("queue", *ENDLESS, "--name", "a")
    worker = psutil.Process(running(deck, "a").pid)
    deck.call("checkpoint", "a")
    worker.rlimit(resource.RLIMIT_FSIZE, (3000, 3000))
    assert os.strerror(errno.EFBIG) in deck.wait("a", lambda status: not status.live).error
    assert load_tree(list_checkpoints(deck.home.run("a"))[-1].path)


def test_an_environment_that_cannot_be_restored_is_reported(deck):
    arguments = ("--env", toy("Careless"), "--set", "env.kwargs.entropy=true", "--agent", "random")
    deck.call("train", *arguments, "--name", "a", "--steps", 100)
    assert "could not be restored" in deck.call("resume", "a", "--steps", 200)[1]


def test_evaluation_ends_in_an_environment_that_never_does(deck):
    arguments = ("--env", toy("Counter"), "--set", "env.kwargs.ending=never", "--agent", "random")
    deck.call("train", *arguments, "--name", "a", "--steps", 10, "--set", "eval.every=0")
    assert deck.json("eval", "a", "--episodes", 1)["mean_length"] == 10_000


def test_a_worker_whose_folder_is_replaced_leaves_the_new_one_alone(deck, tmp_path):
    deck.call("queue", *ENDLESS, "--name", "a")
    worker = psutil.Process(running(deck, "a").pid)
    worker.suspend()
    deck.home.run("a").path.rename(tmp_path / "elsewhere")
    new = deck.create("a", {}, "taxi")
    worker.resume()
    eventually(lambda: not Run(tmp_path / "elsewhere").has_worker())
    assert (new.status().env, new.status().state) == ("Taxi-v4", "stopped")


def test_a_wide_network_on_two_threads_learns_as_on_one(deck):
    wide = ("train", "pendulum", "--steps", 800, "--set", "agent.layers=[200,200]", "--set", "eval.every=0")
    for threads in (1, 2):
        deck.call(*wide, "--name", f"on{threads}", "--set", f"run.learner_threads={threads}")
    assert outcome(deck.home.run("on2")) == outcome(deck.home.run("on1"))
