import shutil

import pytest
from msgspec.structs import replace

from gymdeck.engine.config.request import Request
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.sweep import store_sweep
from tests.support import TOYS, toy, train_here

COUNTER = {"env.id": toy("Counter"), "agent.name": "random", "run.steps": 100}


def test_a_sweep_trains_each_setting_and_seed_once_and_then_only_what_is_missing(deck):
    command = ["sweep", "--env", toy("Counter"), "--agent", "random", "--steps", 100, "--wait"]
    command += ["--set", "env.kwargs.length=3,4", "--seeds", 2]
    first = deck.json(*command)
    assert [(run["state"], run["seed"], run["threads"]) for run in first["runs"]] == [
        ("finished", seed, 1) for seed in (0, 0, 1, 1)
    ]
    deck.call("rm", first["runs"][2]["name"], "--yes")
    again = deck.json(*command)
    assert again["queued"] == [first["runs"][2]["name"]]
    assert again["runs"][0] == first["runs"][0]
    # Counter pays 1 + 2 + ... + length.
    assert [(row["label"], row["seeds"], row["mean_return"]) for row in deck.json("compare", first["name"])] == [
        ("length=3", 2, 6),
        ("length=4", 2, 10),
    ]


def test_a_failed_sweep_says_so_and_goes_on_when_repeated(deck, tmp_path):
    trigger = tmp_path / "trigger"
    command = ["sweep", "--env", toy("Faulty"), "--agent", "random", "--steps", 100, "--name", "s", "--wait"]
    command += ["--set", "env.kwargs.fault=reward", "--set", f"env.kwargs.trigger={trigger}"]
    values = {"env.id": toy("Faulty"), "env.kwargs.fault": "reward", "env.kwargs.trigger": str(trigger)}
    store_sweep(deck.home, Request(None, COUNTER | values), {}, name="s")
    trigger.touch()
    deck.call("resume", "s-seed0", status=1)
    assert deck.json("compare", "s")[0]["left_out"] == {"s-seed0": "failed"}
    trigger.unlink()
    assert [(run["name"], run["state"]) for run in deck.json(*command)["runs"]] == [("s-seed0", "finished")]


def test_stop_takes_a_sweeps_name(deck):
    deck.call("sweep", "--env", toy("Counter"), "--agent", "random", "--steps", 1e9, "--seeds", 5, "--name", "s")
    deck.wait("s-seed0", lambda status: status.live)
    assert [run["state"] for run in deck.json("stop", "s")["runs"]] == ["stopped"] * 5


def test_options_override_the_files_grid(deck, tmp_path):
    (tmp_path / "grid.toml").write_text("[sweep]\nseeds = 3\nenv.action_repeat = [1, 2]\nenv.frame_stack = [1, 2]\n")
    request = Request("grid.toml", COUNTER | {"env.frame_stack": 4, "run.seed": 7})
    configs = [run.config() for run in store_sweep(deck.home, request, {}, seeds=2).runs]
    assert [(each.run.seed, each.env.action_repeat, each.env.frame_stack) for each in configs] == [
        (7, 1, 4),
        (7, 2, 4),
        (8, 1, 4),
        (8, 2, 4),
    ]


def test_edited_code_gets_new_runs_and_keeps_the_old(deck, tmp_path):
    file = shutil.copy(TOYS, tmp_path / "mine.py")
    request = Request(None, COUNTER | {"env.id": "mine.py:Counter"})
    (old,) = store_sweep(deck.home, request, {}, name="s").runs
    file.write_text(file.read_text().replace("length=3", "length=9"))
    sweep = store_sweep(deck.home, request, {}, name="s")
    assert len(sweep.created) == 1 and [run.name for run in sweep.others] == [old.name]


def test_values_cannot_leave_the_home_folder_or_share_a_name(deck):
    endings = ["../a", "..//a", "[b] $(c)" * 40]
    sweep = store_sweep(deck.home, Request(None, COUNTER), {"env.kwargs.ending": endings}, name="s")
    assert [deck.home.run(run.name).config().env.kwargs["ending"] for run in sweep.runs] == endings


@pytest.mark.parametrize(
    ("grid", "seeds", "cause"),
    [
        ({"agent.name": ["random", "sac"]}, 1, "both one value and several"),
        ({"eval.every": [10, 20], "env.fall_reward": [None, -1]}, 1, "needs env.falls"),
        ({"env.action_repeat": list(range(1, 1001))}, 10**9, "1 to 1,000 runs"),
    ],
)
def test_one_bad_combination_stores_nothing(deck, grid, seeds, cause):
    with pytest.raises(InputError, match=cause):
        store_sweep(deck.home, Request(None, COUNTER), grid, seeds)
    assert deck.home.names() == []


@pytest.mark.parametrize("agents", [["dqn", "c51"], ["q-learning", "random"]])
def test_agents_play_one_task_with_one_budget_and_one_scoring(deck, agents):
    request = Request(None, {"env.id": "MountainCar-v0"})
    first, second = (run.config() for run in store_sweep(deck.home, request, {"agent.name": agents}).runs)
    assert [first.agent.name, second.agent.name] == agents
    for config in (first, second):
        assert (config.env.max_episode_steps, config.env.action_repeat, config.run.steps) == (1000, 4, 1_000_000)
        assert (config.eval, config.eval.target, config.eval.max_episode_steps) == (first.eval, -110, 200)


def test_a_sweep_of_agents_still_varies_what_was_asked_for(deck):
    grid = {"agent.name": ["dqn", "c51"], "env.action_repeat": [1, 2]}
    sweep = store_sweep(deck.home, Request(None, {"env.id": "MountainCar-v0", "run.episodes": 7}), grid)
    found = [(each.env.action_repeat, each.run.episodes, each.run.steps) for each in map(Run.config, sweep.runs)]
    assert found == [(1, 7, 0), (2, 7, 0)] * 2


@pytest.mark.parametrize("has_origin", [True, False])
def test_a_run_with_a_damaged_status_stays_in_its_sweep(deck, has_origin):
    _, run = store_sweep(deck.home, Request(None, COUNTER), {}, 2, "s").runs
    with run.claim():
        run.status_file.write_bytes(b'{"time_split": "\xff')
    if not has_origin:
        run.origin_file.unlink()
    again = store_sweep(deck.home, Request(None, COUNTER), {}, 2, "s")
    assert (again.created, len(again.missing())) == ([], 2)
    assert (run.status().sweep, run.status().seed, run.status().state) == ("s", 1, "failed")


def test_runs_that_were_edited_or_cannot_go_on_are_named_and_stop_no_other(deck):
    request = Request(None, COUNTER | {"eval.every": 0})
    edited, emptied, _ = store_sweep(deck.home, request, {}, 3, "s").runs
    train_here(edited)
    edited.write_config(with_values(edited.config(), {"run.seed": 3}))
    emptied.write_status(replace(emptied.status(), checkpoints=4))
    again = store_sweep(deck.home, request, {}, 4, "s")
    assert [run.name for run in again.missing()] == ["s-seed0-2", "s-seed2", "s-seed3"]
    assert "was edited" in again.left_out["s-seed0"] and "No checkpoint" in again.left_out["s-seed1"]


def test_runs_that_were_made_and_never_queued_do_not_claim_to_wait(deck):
    assert [run.status().state for run in store_sweep(deck.home, Request(None, COUNTER), {}, 2).runs] == ["stopped"] * 2
