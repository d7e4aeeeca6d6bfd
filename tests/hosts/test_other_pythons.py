"""Environments in a Python of their own, which has nothing of gymdeck."""

import pytest

from tests.hosts.writing import BASE, other_python, returns, train, write
from tests.support import outcome

PLAIN = """
class World(Base):
    length, price = 6, 2.5
    def pay(self, action):
        return self.price * action
    def render(self):
        return np.zeros((8, 8, 3), np.uint8)
"""
SHOP = """
import pydantic
type Money = float
class Prices(pydantic.BaseModel):
    unit: Money
class Store(World):
    def __init__(self):
        self.price = Prices.model_validate({"unit": Path(__file__).with_name("prices.csv").read_text()}).unit
"""
RETIRED = """
import gym, numpy as np
class Old(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(2)
    def seed(self, seed=None):
        self.random = np.random.RandomState(seed)
    def reset(self):
        self.cue = self.random.randint(2)
        return self.cue
    def step(self, action):
        reward = 2.5 * (action == self.cue)
        return self.reset(), reward, False, {}
    def render(self, mode="human"):
        return np.zeros((8, 8, 3), np.uint8) if mode == "rgb_array" else None
gym.envs.register("Old-v0", entry_point="retired:Old", max_episode_steps=6)
"""


@pytest.mark.parametrize(
    ("version", "packages", "env"),
    [
        ("3.15", ("gymnasium",), "plain.py:World"),
        ("3.13", ("gymnasium", "pydantic>=2"), "shop/store.py:Store"),
        ("3.8", ("gym==0.23.1",), "retired:Old-v0"),
        ("3.8", ("gymnasium==0.29.1", "numpy<1.22"), "plain.py:World"),
    ],
)
def test_it_trains_resumes_exactly_and_plays(deck, tmp_path, monkeypatch, version, packages, env):
    python = other_python(tmp_path / "venv", version, *packages)
    write("shop/__init__.py", "")
    write("shop/store.py", BASE + PLAIN + SHOP)
    write("shop/prices.csv", "2.5")
    write("retired.py", RETIRED)
    write("plain.py", BASE + PLAIN)
    assert train(deck, env, "--python", python, name="whole", steps=900)["python"] == str(python)
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "venv"))
    train(deck, env, name="parts", steps=350)
    monkeypatch.delenv("VIRTUAL_ENV")
    assert deck.json("resume", "parts", "--steps", 900)["notices"] == []
    assert outcome(deck.home.run("parts")) == outcome(deck.home.run("whole"))
    assert returns(deck, "parts") == deck.json("video", "parts", "--episodes", 3)["returns"] == [15] * 3


def test_a_python_that_cannot_serve_is_refused_and_an_active_one_is_passed_over(deck, tmp_path, monkeypatch):
    bare = other_python(tmp_path / "venv", "3.11", "six")
    assert "neither gymnasium nor gym" in deck.call("check", "--env", "Taxi-v4", "--python", bare, status=2)[1]
    assert "no Python at" in deck.call("check", "--env", "Taxi-v4", "--python", "nowhere/python", status=2)[1]
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "venv"))
    assert deck.json("check", "--env", "Taxi-v4", "--seconds", 0)["python"] != str(bare)


def test_annotations_that_only_type_checkers_can_resolve_are_left_alone(deck):
    world = """
class World(Base):
    def __init__(self, render_mode: Unknown = None):
        pass
    def reset(self, *, seed: Unknown = None, options=None):
        return super().reset(seed=seed)
    def action_masks(self) -> Unknown:
        return [True, True]
    def render(self):
        return np.zeros((8, 8, 3), np.uint8)
"""
    write("typed.py", BASE + world)
    train(deck, "typed.py:World", steps=30)
    assert deck.json("video", "a", "--episodes", 1)["returns"] == [1]
