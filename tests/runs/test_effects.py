"""A command that reports success has had its effect, and one that is refused has had none."""

import threading
import time

import numpy as np
import psutil
import pytest

from gymdeck.engine.archive import DamagedError
from gymdeck.engine.config.request import Request
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Change
from gymdeck.engine.errors import InputError
from gymdeck.engine.planning.resolve import resolve
from gymdeck.engine.policy.store import read_policy
from gymdeck.engine.runs import commands, control, queue
from gymdeck.engine.runs.checkpoints import list_checkpoints
from gymdeck.engine.runs.policies import load_policy
from gymdeck.engine.runs.sweep import store_sweep
from gymdeck.engine.runs.tables import read_rows
from gymdeck.tui.draft import Draft
from tests.support import LAKE, eventually, open_trainer, outcome, toy, train_here

QUIET = LAKE | {"run.steps": 4000, "eval.every": 0}
FALLING = {"explore.epsilon": 1.0, "explore.epsilon_floor": 0.1, "explore.epsilon_horizon": 500}


def changing(*changes):
    """Makes each (step, key, value) when training has come that far."""
    due = list(changes)

    def each(trainer):
        while due and trainer.rounds.envs.env_steps >= due[0][0]:
            trainer.change(*due.pop(0)[1:])

    return each


def epsilons(run):
    return [row["epsilon"] for row in read_rows(run, "metrics")]


@pytest.fixture
def live(deck):
    run = deck.create("live", QUIET | {"run.steps": 10**9})
    with control.launch(run):
        deck.wait("live", lambda status: status.state == "running")
        yield run
        control.stop(run)


@pytest.mark.parametrize(
    ("key", "value", "start"),
    [("explore.epsilon", 0.7, 1.0), ("explore.epsilon", 0.05, 1.0), ("explore.epsilon_floor", 0.7, 0.2)],
)
def test_a_change_holds_after_the_schedule_has_ended(deck, key, value, start):
    run = deck.create("run", QUIET | FALLING | {"explore.epsilon": start})
    train_here(run, changing((2100, key, value)))
    assert epsilons(run)[2:] == pytest.approx([0.1] * 2 + [value] * 4)
    again = deck.create("again", {}, str(run.config_file))
    train_here(again)
    assert outcome(again) == outcome(run)


def test_a_change_is_not_undone_by_one_that_the_run_was_to_repeat(deck):
    run = deck.create("run", QUIET | FALLING)
    run.write_config(with_values(run.config(), {"changes": (Change(3000, "explore.epsilon", 0.0),)}))
    train_here(run, changing((2100, "explore.epsilon", 0.7)))
    assert epsilons(run)[-1] == 0.7


def test_a_change_that_could_have_no_effect_is_refused(deck):
    run = deck.create("run", QUIET | {"explore.epsilon_schedule": "constant"})
    trainer = open_trainer(run)
    for key, cause in {"explore.gaussian": "continuous", "explore.epsilon_floor": "constant"}.items():
        with pytest.raises(InputError, match=cause):
            trainer.change(key, 0.1)
    list(trainer.work())
    with pytest.raises(InputError, match="ended its training"):
        trainer.change("explore.epsilon", 0.1)
    assert run.config().changes == ()


def test_a_change_that_comes_too_late_for_a_stopping_worker_is_refused(run):
    def stop_unheard(status):
        eventually(lambda: commands.pending(run))
        status.state = "stopped"
        run.write_status(status)
        claim.__exit__(None, None, None)

    (claim := run.claim()).__enter__()
    control.enter(run, status := run.status_under_lock(), "running")
    threading.Thread(target=stop_unheard, args=(status,)).start()
    with pytest.raises(InputError, match="ended before it could change"):
        control.change(run, "explore.epsilon", 0.5)
    assert (run.config().changes, commands.pending(run)) == ((), [])


def test_a_clone_trains_with_what_was_asked_for(deck, run):
    changes = (Change(9, "agent.learning_rate", 0.1), Change(9, "agent.learning_rate_floor", 0.1))
    changes += (Change(20, "explore.epsilon", 0.9),)
    run.write_config(with_values(run.config(), {"changes": changes}))

    def kept(values):
        return resolve(Request(str(run.config_file), values)).changes

    assert kept({}) == kept({"run.steps": 99}) == changes
    assert kept({"agent.learning_rate": 0.3}) == changes[2:]
    assert kept({"run.start_from": "a"}) == ()
    draft = Draft(deck.home, str(run.config_file), {"run.seed": "3"})
    assert "--set explore.epsilon=0.3" in draft.command()
    assert draft.start()[0].config().changes == ()


def test_only_a_resume_that_goes_ahead_changes_the_budget(deck, run, live):
    with run.claim():
        control.enter(run, run.status_under_lock(), "running")
        for resume in (control.launch, lambda run, budget: queue.resume(deck.home, run, budget)):
            with pytest.raises(InputError, match="already training"):
                resume(run, budget={"run.steps": 9000})
    assert run.config().run.steps == 4000

    control.pause(live)
    with pytest.raises(InputError, match="new total"):
        control.wake(live, {"run.steps": 1})
    assert control.wake(live, {"run.steps": 10**8}).state == "running"
    with pytest.raises(InputError, match="already training"):
        control.wake(live, {"run.steps": 10**7})
    assert live.config().run.steps == 10**8


def test_a_config_that_is_edited_under_a_worker_is_not_taken_up(live):
    control.pause(live)
    text = live.config_file.read_text()
    live.config_file.write_text(text.replace("seed = 0", "seed = 1", 1))
    with pytest.raises(InputError, match=r"run.seed is 1, but the run trained with 0"):
        control.wake(live)
    assert live.status().state == "paused"


def test_time_asleep_is_not_active_time(live):
    began, before = time.monotonic(), control.checkpoint(live)
    worker = psutil.Process(before.pid)
    worker.suspend()
    time.sleep(2)
    worker.resume()
    active = control.checkpoint(live).seconds - before.seconds
    assert 0 < active < time.monotonic() - began - 1.5


def test_a_start_from_a_damaged_checkpoint_takes_the_one_that_eval_scores(deck, run):
    first, last = list_checkpoints(run)
    last.path.write_bytes(b"")
    with pytest.warns(UserWarning, match="Trying the checkpoint before"):
        assert deck.create("b", LAKE | {"run.start_from": "a"}).start_file.read_bytes() == first.path.read_bytes()
    with pytest.raises(DamagedError, match="is damaged"):
        deck.create("c", LAKE | {"run.start_from": "a:2"})


def test_a_sweeps_later_runs_and_a_repeat_start_where_the_first_run_did(deck, run):
    request = Request(None, LAKE | {"run.start_from": "a"})
    (first,) = store_sweep(deck.home, request, {}, 1, "s").runs
    control.launch(run, budget={"run.steps": 5000}).wait()
    (second,) = store_sweep(deck.home, request, {}, 2, "s").created
    repeat = deck.create("repeat", {}, str(first.config_file))
    anew = deck.create("anew", {"run.start_from": "a"}, str(first.config_file))
    steps = [read_policy(each.start_file).env_steps // 1000 for each in (first, second, repeat, anew)]
    assert steps == [4, 4, 4, 5]


def test_a_start_from_a_table_keeps_the_meaning_of_its_rows(deck):
    values = {"env.id": toy("Counter"), "agent.name": "q-learning", "run.steps": 100, "eval.every": 0}
    train_here(deck.create("first", values | {"table.ranges": [[0, 4]]}))
    with pytest.raises(InputError, match=r"table.ranges to \[\[0.0,4.0\]\]"):
        deck.create("second", values | {"table.ranges": [[0, 8]], "run.start_from": "first"})


def test_a_start_from_a_network_takes_the_policy_that_is_scored_and_keeps_its_meaning(deck):
    values = {"env.id": toy("Echo"), "agent.name": "c51", "agent.layers": [4], "agent.average": 0.01}
    values |= {"run.steps": 600, "run.mode": "graph", "replay.warmup": 50, "eval.every": 0}
    train_here(first := deck.create("first", values))
    values["run.start_from"] = "first"
    for key, value in {"agent.min_value": -5, "agent.average": 0, "log.summaries": ["gradients"]}.items():
        with pytest.raises(InputError, match=f"{key} must be"):
            deck.create("second", values | {key: value})
    rounds = open_trainer(deck.create("second", values)).rounds
    np.testing.assert_equal(rounds.snapshot().weights, load_policy(first, "last").weights)
    np.testing.assert_equal(rounds.learning.report().result().weights, load_policy(first, "last").weights)
