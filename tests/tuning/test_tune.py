import signal

import optuna
import pytest

from gymdeck.engine.archive import DamagedError
from gymdeck.engine.config.agents import LEARNING
from gymdeck.engine.config.presets import default_values
from gymdeck.engine.config.request import Request
from gymdeck.engine.config.schema import SETTINGS, check_value, with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.errors import InputError
from gymdeck.engine.planning.resolve import resolve
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.pool import Pool
from gymdeck.engine.runs.sweep import resolve_for_sweep
from gymdeck.engine.tuning.objective import Objective, running_scores
from gymdeck.engine.tuning.search import Plan, Search
from gymdeck.engine.tuning.space import Range, default_space, parse_space, suggest_values
from gymdeck.engine.tuning.tune import plan_for
from tests.support import toy


@pytest.mark.parametrize("agent", [name.replace("custom", "mine.py:agent") for name in LEARNING])
def test_each_agent_has_a_space_of_settings_that_it_uses(agent):
    values = suggest_values(optuna.create_study().ask(), default_space(with_values(Config(), {"agent.name": agent})))
    assert len(values) >= 3
    for key, value in values.items():
        assert SETTINGS[key].applies_to(agent) and check_value(key, value) == value


def test_the_space_holds_the_starting_settings_and_searches_the_period_of_hard_targets():
    start = with_values(
        Config(), {"agent.name": "dqn", **default_values("pixels"), **default_values("atari-q-network")}
    )
    space = default_space(start)
    assert "agent.tau" not in space and space["agent.target_period"] == Range(62, 1000)
    assert [space[f"agent.{name}"][-1] for name in ("batch_size", "n_step", "layers")] == [32, 4, (128,)]
    slow = default_space(with_values(start, {"agent.target_period": 1, "explore.epsilon_horizon": 10**6}))
    assert (slow["agent.tau"], slow["explore.epsilon_horizon"]) == (Range(0.002, 1), Range(2000, 10**6))


def test_spaces_are_ranges_or_choices():
    space = parse_space(["agent.tau=1e-3..0.1", "agent.layers=[8],[8,8]"])
    assert space == {"agent.tau": Range(0.001, 0.1), "agent.layers": [(8,), (8, 8)]}
    with pytest.raises(InputError, match="up to a larger"):
        parse_space(["agent.tau=0.1..0.01"])


def test_the_score_is_the_area_under_the_curve_and_a_solved_run_keeps_its_return(tmp_path):
    run, config = Run(tmp_path), with_values(Config(), {"run.steps": 2000})
    run.table_file("evaluations").write_text("env_steps,episodes,seconds,mean_return\n100,1,1,0\n300,2,2,20\n")
    assert running_scores(run, config, finished=False) == [0, 5, 10]
    assert running_scores(run, config, finished=True)[-1] == (0 + 10 + 18 * 20) / 20


class Pretend(Pool):
    """One run at a time, whose return is always its gamma. Each look at it finds one more evaluation."""

    run = None

    def slots(self):
        return 1

    def submit(self, runs):
        if runs:
            (self.run,), self.rows = runs, 0

    def tend(self):
        if not self.run:
            return
        self.rows += 5
        rows = "".join(f"{50 * n},1,1,{self.run.config().agent.gamma}\n" for n in range(1, self.rows + 1))
        self.run.table_file("evaluations").write_text(f"env_steps,episodes,seconds,mean_return\n{rows}")
        status = self.run.status()
        status.state = "finished" if self.rows == 20 else "queued"
        self.run.write_status(status)


@pytest.fixture
def open_search(deck, tmp_path, monkeypatch):
    monkeypatch.setattr("gymdeck.engine.tuning.search.POLL_SECONDS", 0)
    request = Request(None, {"env.id": toy("Echo"), "agent.name": "q-learning", "run.steps": 1000})
    base = resolve_for_sweep(deck.home, request, {})
    return lambda: Search(
        Pretend(deck.home),
        tmp_path / "s.jsonl",
        request,
        Plan([{}], [{"agent.gamma": Range(0.0, 1.0)}]),
        base,
        Objective(),
    )


@pytest.mark.parametrize("lost", [1, 20])
def test_a_study_goes_on_after_a_torn_last_line(open_search, tmp_path, lost):
    (first := open_search()).run(2, lambda outcome: None)
    earlier, journal = first.outcomes(), tmp_path / "s.jsonl"
    journal.write_bytes(journal.read_bytes()[:-lost])
    open_search().run(3, lambda outcome: None)
    outcomes = open_search().outcomes()
    assert outcomes[:2] == earlier and len(outcomes) == 3


def test_a_damaged_study_is_named_and_left_as_it_is(open_search, tmp_path):
    open_search()
    journal = tmp_path / "s.jsonl"
    journal.write_bytes(damaged := journal.read_bytes().replace(b"\n", b"\nnoise", 1) + b"torn")
    with pytest.raises(DamagedError, match=r"Line 2 of .*s\.jsonl"):
        open_search()
    assert journal.read_bytes() == damaged


def test_trials_below_the_median_are_stopped_early(deck, open_search):
    search = open_search()
    search.run(12, lambda outcome: None)
    outcomes = search.outcomes()
    pruned = [outcome for outcome in outcomes if outcome.state == "pruned"]
    assert len(outcomes) == 12 and pruned
    for outcome in pruned:
        earlier = sorted(each.score for each in outcomes[: outcome.number] if each.state == "complete")
        assert outcome.score < earlier[len(earlier) // 2]
        assert deck.home.run(outcome.run).status().state == "stopped"


def test_the_races_recipes_are_the_first_trials_and_the_best_is_searched(deck, tmp_path, monkeypatch):
    monkeypatch.setattr("gymdeck.engine.tuning.search.POLL_SECONDS", 0)
    request = Request(None, {"env.id": toy("Echo"), "run.steps": 1000})
    plan = plan_for(deck.home, request, {"agent.learning_rate": Range(0.1, 0.2)})
    assert plan.recipes == [{"agent.name": name} for name in ("q-learning", "dqn", "ppo")]
    for recipe, score in zip(plan.recipes, (0.5, 0.9, 0.7), strict=True):
        recipe["agent.gamma"] = score
    search = Search(
        Pretend(deck.home), tmp_path / "s.jsonl", request, plan, resolve_for_sweep(deck.home, request, {}), Objective()
    )
    search.run(4, lambda outcome: None)
    *first, last = (outcome.values for outcome in search.outcomes())
    assert first == plan.recipes and last["agent.name"] == "dqn" and "agent.learning_rate" in last


def test_tuning_resumes_checks_its_winner_on_new_seeds_and_saves_it(deck):
    # Counter pays 1 + 2 + ... + length, so the longest trial has to win.
    task = ["tune", "--env", toy("Counter"), "--agent", "random", "--steps", 200, "--seed", 5, "--name", "long"]
    command = [*task, "--search", "env.kwargs.length=4..9", "--seeds", 1, "--trials", 3]
    interrupted = deck.start(*command)
    deck.wait("long-trial0-seed5", lambda status: status.live)
    interrupted.send_signal(signal.SIGINT)
    interrupted.communicate(timeout=120)
    assert interrupted.returncode == 130
    assert not any(status.live or status.state == "queued" for status in deck.home.statuses())

    result = deck.json(*command)
    assert [(trial["number"], trial["state"]) for trial in result["trials"]] == [(n, "complete") for n in range(3)]
    longest = max(trial["values"]["env.kwargs.length"] for trial in result["trials"])
    assert result["check"]["winner_score"] == sum(range(longest + 1)) and result["check"]["baseline_score"] == 6
    assert [status.seed for status in deck.home.statuses() if status.sweep == "long-check"] == [6, 6]
    assert resolve(Request("long"), deck.home.path).env.kwargs == {"length": longest}

    assert deck.json(*command) == result
    assert "other settings" in deck.call(*task, "--search", "env.kwargs.length=1,2", status=2)[1]
