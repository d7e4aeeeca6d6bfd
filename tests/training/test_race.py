"""A race of recipes: its rules, and that nothing which happens to its worker changes its result."""

import os
import signal
from pathlib import Path

import pytest

from gymdeck.engine.analysis.history import Record
from gymdeck.engine.config.request import Request
from gymdeck.engine.planning.lineup import Lineup
from gymdeck.engine.planning.resolve import resolve
from gymdeck.engine.runs import control, race_files
from gymdeck.engine.runs.create import store_run
from gymdeck.engine.runs.race import Entrant, Race
from gymdeck.engine.runs.race_files import write_race
from gymdeck.engine.runs.tables import read_rows
from gymdeck.engine.training import standings
from gymdeck.engine.training.racing import Racing
from gymdeck.engine.training.stopwatch import Stopwatch
from tests.support import contents, outcome, toy

ECHO = {"env.id": toy("Echo"), "eval.every": 500, "eval.episodes": 8, "run.steps": 10_000, "log.every": 250}
# The guess never leaves its first action, so the second entrant wins.
TABLES = {
    "stuck": {"agent.name": "q-learning", "explore.epsilon": 0.0, "agent.learning_rate": 1e-9},
    "table": {"agent.name": "q-learning"},
    "chance": {"agent.name": "random"},
}


def enter(deck, name, recipes=TABLES, task=ECHO):
    configs = {recipe: resolve(Request(None, task | values)) for recipe, values in recipes.items()}
    return store_run(deck.home, Lineup(configs).first, name, lineup=Lineup(configs))


def out_after(*scores):
    race = Race([Entrant(name, scores=list(each)) for name, each in zip("abc", scores, strict=False)])
    return "".join(entrant.name for entrant in standings.losers(race))


def test_who_drops_out():
    assert out_after([0, 1], [5, 9], [0, 0]) == ""
    assert out_after([0, 1, 2], [5, 9, 9], [0, 0, 1]) == "c"
    assert out_after([0, 1, 1, 1], [5, 7, 9, 10]) == "a"
    # The second is near, and then level.
    assert out_after([0, 8, 9, 9], [0, 9, 10, 10]) == ""
    assert out_after([0, 9, 9, 9, 9, 9], [0, 10, 10, 10, 10, 10]) == "a"
    # One that is catching up gets more heats, but not for ever.
    assert out_after([0, 1, 2, 3, 5, 7], [0, 10, 10, 10, 10, 10]) == ""
    assert out_after([0, 1, 2, 3, 3, 4], [0, 10, 10, 10, 10, 10]) == "a"
    assert out_after([0, 1, 2, 3, 4, 5, 6, 7, 8], [10] * 9) == "a"
    # While nothing tells them apart, all go on. In the end the best guess wins.
    assert out_after([0] * 8, [0] * 8, [0] * 8) == ""
    assert out_after([0] * 9, [0] * 9, [0] * 9) == "bc"


def test_the_reason_agrees_with_the_choice():
    race = Race([Entrant("a", scores=[9, 9, 3, 3]), Entrant("b", scores=[5, 5, 5]), Entrant("c", scores=[1, 4, 5, 7])])
    assert standings.reason(race, race.entrants[2]) == (
        "Chose c: it rated 7 against 6 for a in heat 4, and level with b in heat 3."
    )


def test_kills_pauses_and_a_repeat_give_the_same_run(deck, monkeypatch):
    calm = enter(deck, "calm")
    printed, said = deck.call("resume", "calm")
    status = calm.status()
    assert status.race.chosen == "table" and status.best_return == 5 and status.ending == "budget"
    assert status.race.reason in printed and "Heat 1: stuck" in said
    # The budget includes the losers' steps, and the run's files are the winner's alone.
    losers = sum(entrant.steps for entrant in status.race.entrants if entrant.out)
    assert losers == calm.config().race.steps > 3000 and 10_000 <= status.env_steps < 10_100
    assert sum(row["length"] for row in read_rows(calm, "episodes")) == pytest.approx(10_000 - losers, abs=200)
    assert [row["mean_return"] for row in read_rows(calm, "evaluations")][:3] == status.race.entrants[1].scores[:3]
    assert {folder.name for folder in calm.entrants.iterdir()} == {"stuck", "chance"}

    deck.call("train", calm.config_file, "--name", "again")
    again = deck.home.run("again")
    assert outcome(again) == outcome(calm) and again.status().race is None
    for other in ({"run.seed": 1}, {"agent.gamma": 0.5}, {"run.steps": 1000}):
        assert resolve(Request(str(calm.config_file), other)).race is None

    shaken = enter(deck, "shaken")
    worker = control.launch(shaken)
    control.pause(shaken)
    control.wake(shaken)
    control.checkpoint(shaken)
    os.kill(worker.pid, signal.SIGKILL)
    worker.wait()
    racing = Racing(shaken, race := race_files.read_race(shaken), Stopwatch(0))
    for _ in racing.work():
        pass
    racing.close()
    # The handover is cut off after each of its renames in turn.
    rename = Path.rename

    def cut_off(*paths):
        rename(*paths)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", cut_off)
        for _ in range(9):
            with pytest.raises(KeyboardInterrupt):
                race_files.hand_over(shaken, race)
    assert race_files.awaits_handover(shaken)
    deck.call("resume", "shaken")
    assert outcome(shaken) == outcome(calm)
    assert any("kept" in name for name in contents(shaken.entrants / "stuck"))


def test_networks_that_share_a_worker_learn_as_they_would_alone(deck):
    small = {"agent.layers": [16], "run.mode": "graph"}
    recipes = {
        "dqn": {"agent.name": "dqn", "agent.learning_rate": 1e-8, **small},
        "ppo": {"agent.name": "ppo", **small},
    }
    run = enter(
        deck,
        "raced",
        recipes,
        ECHO | {"eval.every": 2000, "run.steps": 0, "eval.target": 4.9, "eval.target_episodes": 10},
    )
    status = deck.json("resume", "raced")
    assert (status["agent"], status["ending"]) == ("ppo", "solved") and "it solved" in status["race"]["reason"]
    assert Record(run, run.config(), "evaluation").when_solved().env_steps == status["env_steps"]
    deck.call("train", run.config_file, "--name", "again")
    assert outcome(deck.home.run("again")) == outcome(run)


def test_a_kill_just_before_the_decision_costs_no_heat(deck, monkeypatch):
    run = enter(deck, "run", task=ECHO | {"run.steps": 3500})
    racing = Racing(run, race_files.read_race(run), Stopwatch(0))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(race_files, "write_race", lambda run, race: 1 / (not race.chosen) and write_race(run, race))
        list(racing.work())
    racing.close()
    status = deck.json("resume", "run")
    assert 3500 <= status["env_steps"] < 3600 and "the budget ran out" in status["race"]["reason"]


def test_mended_code_ends_a_race_that_has_saved(deck, tmp_path):
    (file := tmp_path / "own.py").write_text(Path(toy("Echo").rpartition(":")[0]).read_text())
    run = enter(deck, "run", task=ECHO | {"env.id": f"{file}:Echo"})
    racing = Racing(run, race := race_files.read_race(run), Stopwatch(0))
    for _ in racing.work():
        if race.heats == 2:
            break
    racing.close()
    file.write_text(file.read_text().replace("self.steps == 5,", "self.steps == 4,"))
    status = deck.json("resume", "run", "--latest-code")
    assert "the code changed" in status["race"]["reason"] and status["best_return"] == 4


def test_a_sweep_chooses_once_and_finds_its_choice_again(deck):
    # The heats are too short for PPO.
    words = ("sweep", "--env", toy("Echo"), "--seeds", 2, "--set", "eval.every=1500", "--set", "eval.target=4.9")
    races = [run["race"] for run in deck.json(*words, "--wait")["runs"]]
    assert races[0] == races[1] and [each["name"] for each in races[0]["entrants"]] == ["q-learning", "dqn"]
    assert deck.json(*words)["queued"] == []
    assert len(deck.json("ls")) == 2 and not any(deck.home.run(name).config().race for name in deck.home.names())
