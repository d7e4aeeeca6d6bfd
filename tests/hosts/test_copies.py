"""Copies that share state, keep a history, or cannot coexist, and the one world that they all see."""

import random

import numpy as np
import pytest

from tests.hosts.writing import column, returns, train, write_env
from tests.support import outcome

CALENDAR = """
class World(Base):
    def __init__(self):
        self.month = -1
    def begin(self):
        self.month += 1
    def pay(self, action):
        return self.month
"""
ITERATOR = """
import itertools
class World(Base):
    def __init__(self):
        self.months = itertools.count()
    def pay(self, action):
        return next(self.months)
"""
MODULE_COUNTER = """
MONTH = -1
class World(Base):
    def begin(self):
        global MONTH
        MONTH += 1
    def pay(self, action):
        return MONTH
"""
ONLY_ONE = """
import fcntl
class World(Base):
    length = 7
    def __init__(self):
        self.port = open("port", "w")
        fcntl.flock(self.port, fcntl.LOCK_EX | fcntl.LOCK_NB)
    def pay(self, action):
        return 1
    def close(self):
        self.port.close()
"""
KEEPS_MUCH = """
import collections
class Demand:
    def __init__(self):
        self.random, self.older = np.random.default_rng(3), random.Random(4)
        self.stock = np.zeros(500)
class World(Base):
    length = 9
    def __init__(self):
        self.demand, self.recent, self.seen = Demand(), collections.deque(maxlen=5), {}
        self.unseeded = np.random.default_rng()
    def pay(self, action):
        self.recent.append(action)
        self.seen[self.t] = self.seen.get(self.t, 0) + action
        self.demand.stock[self.t] += self.demand.random.random() + self.demand.older.random()
        noise = self.unseeded.random() + np.random.randn() + random.random()
        return sum(self.recent) + self.seen[self.t] + self.demand.stock.sum() + noise
"""


@pytest.mark.parametrize("text", [CALENDAR, ITERATOR, MODULE_COUNTER], ids=["attribute", "iterator", "module"])
def test_episodes_that_follow_each_other_are_played_in_order(deck, text):
    train(deck, write_env(text))
    assert returns(deck, episodes=50) == list(range(50))
    assert set(column(deck, "a", "evaluations", "mean_return")) == {1.5}


def test_a_history_that_random_play_never_begins_is_found_in_evaluation(deck):
    env = write_env("""
    class World(Base):
        length = 16
        def __init__(self):
            self.level = 0
        def begin(self):
            self.right = 0
        def pay(self, action):
            self.right += action
            self.level += self.right == 16
            return action if self.level <= 12 else 0
    """)
    assert not deck.json("check", "--env", env, "--seconds", 0)["history"]
    status = train(deck, env, "--set", "eval.target=16", "--set", "eval.target_episodes=24", steps=1500)
    assert not status["solved"]
    assert returns(deck, episodes=24) == [16] * 12 + [15] + [0] * 11


def test_copies_that_share_a_simulator_get_a_process_each(deck):
    env = write_env("""
    class World(Base):
        def begin(self):
            sys.clock = 0
        def step(self, action):
            sys.clock += 1
            return 0, 1, sys.clock >= 12, False, {}
    """)
    assert deck.json("check", "--env", env, "--seconds", 0)["exclusive"] == "process"
    train(deck, env, "--set", "env.processes=1")
    assert set(column(deck, "a")) == set(returns(deck)) == {12}


def test_copies_that_share_a_file_take_turns(deck):
    env = write_env("""
    class World(Base):
        def begin(self):
            Path("clock").write_text("")
        def step(self, action):
            Path("clock").write_text(ticks := Path("clock").read_text() + ".")
            return 0, 1, len(ticks) >= 12, False, {}
    """)
    deck.call("train", "--env", env, "--name", "a", "--steps", 300, "--set", "eval.every=100")
    assert set(column(deck, "a")) == set(column(deck, "a", "evaluations", "mean_return")) == {12}


def test_the_only_copy_serves_training_and_evaluation_and_one_run_at_a_time(deck):
    arguments = ("--env", write_env(ONLY_ONE), "--set", "eval.every=300", "--set", "eval.episodes=3")
    statuses = deck.json("sweep", *arguments, "--steps", 1000, "--seeds", 2, "--wait")["runs"]
    assert [(status["state"], status["best_return"]) for status in statuses] == [("finished", 7)] * 2
    deck.call("train", *arguments, "--name", "parts", "--steps", 450)
    deck.call("resume", "parts", "--steps", 1000)
    assert outcome(deck.home.run("parts")) == outcome(deck.home.run(statuses[0]["name"]))
    assert "must be 1" in deck.call("train", *arguments, "--set", "env.count=2", status=2)[1]


def test_what_outlasts_an_episode_is_resumed_exactly_in_any_number_of_processes(deck):
    env = write_env(KEEPS_MUCH)
    train(deck, env, "--set", "env.processes=1", name="whole", steps=900)
    train(deck, env, "--set", "env.processes=3", name="parts", steps=350)
    assert deck.json("resume", "parts", "--steps", 900)["notices"] == []
    assert outcome(deck.home.run("parts")) == outcome(deck.home.run("whole"))


@pytest.mark.parametrize("env", ["CartPole-v1", "tests.toys:Careless"])
def test_results_do_not_depend_on_the_number_of_processes(deck, monkeypatch, request, env):
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath))
    for processes in (1, 2):
        train(deck, env, "--agent", "random", "--set", f"env.processes={processes}", name=f"in{processes}")
    assert outcome(deck.home.run("in1")) == outcome(deck.home.run("in2"))


@pytest.mark.parametrize(
    "draw",
    [
        "self.np_random.random()",
        "np.random.default_rng().random()",
        "random.Random().random()",
        "np.random.rand()",
        "random.seed(None) or random.random()",
    ],
)
def test_every_copy_builds_the_same_world(deck, draw):
    env = write_env(f"""
    class World(Base):
        def __init__(self):
            self.prize = round(1e6 * ({draw}))
        def pay(self, action):
            return self.prize
    """)
    train(deck, env, "--set", "env.processes=2", steps=30)
    assert len({*column(deck, "a"), *returns(deck)}) == 1


def test_global_generators_that_a_reset_seeds_give_what_they_give_in_a_script(deck):
    env = write_env("""
    class World(Base):
        length = 5
        def begin(self):
            np.random.seed(7)
            random.seed(8)
        def pay(self, action):
            return round(1e3 * (np.random.randn() + random.gauss(0, 1)))
    """)
    train(deck, env, steps=60)
    numbers, others = np.random.RandomState(7), random.Random(8)
    expected = sum(round(1e3 * (numbers.randn() + others.gauss(0, 1))) for _ in range(5))
    assert {*column(deck, "a"), *returns(deck, episodes=9)} == {expected}


def test_a_generator_without_a_seed_gives_each_copy_other_episodes(deck):
    env = write_env("""
    class World(Base):
        def __init__(self):
            self.random = np.random.default_rng()
        def pay(self, action):
            return self.random.random()
    """)
    train(deck, env, steps=30)
    assert len(set(column(deck, "a"))) == 30
    assert returns(deck, episodes=20) == returns(deck, episodes=20)


def test_a_resume_keeps_shared_arrays_shared_and_constants_constant(deck):
    env = write_env("""
    GOALS = [[1], [20], [300]]
    class World(Base):
        length = 4
        def __init__(self):
            self.state = np.zeros(4)
            self.front, self.goal = self.state[:2], GOALS[0]
        def begin(self):
            self.goal = GOALS[self.np_random.integers(3)]
        def pay(self, action):
            self.front += 1
            return self.state[0] + self.goal[0]
    """)
    train(deck, env, name="whole", steps=600)
    train(deck, env, name="parts", steps=250)
    assert deck.json("resume", "parts", "--steps", 600)["notices"] == []
    assert outcome(deck.home.run("parts")) == outcome(deck.home.run("whole"))


def test_a_history_that_cannot_be_saved_is_not_called_exact(deck):
    assert "not exact" in deck.call("check", "--env", write_env(ITERATOR), "--seconds", 0)[0]
    train(deck, "world.py:World", steps=30)
    assert "cannot be saved" in deck.json("resume", "a", "--steps", 60)["notices"][-1]
