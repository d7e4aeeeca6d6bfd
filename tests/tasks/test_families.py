"""Families of tasks: finding them, adding one, and their hooks in hosts."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

import gymdeck
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.probe import open_hosts
from gymdeck.engine.helper_process import HelperProcess
from gymdeck.engine.host.copies import Rules
from gymdeck.engine.tasks.catalog import action_names, families, family_of
from gymdeck.engine.view.messages import Frame, View
from tests.hosts.writing import write

WALKERS = """
import gymnasium
from gymnasium.envs.box2d import BipedalWalker

class Subclass(BipedalWalker):
    pass

def factory():
    return gymnasium.make("BipedalWalker-v3")
"""
HOPPERS = """
import gymnasium
from pybullet_envs_gymnasium.gym_locomotion_envs import HopperBulletEnv

class Subclass(HopperBulletEnv):
    pass

def factory():
    return gymnasium.make("HopperBulletEnv-v0")
"""


def test_a_new_family_takes_one_file_and_one_line(deck, tmp_path, monkeypatch):
    tasks = shutil.copytree(Path(gymdeck.__file__).parent, tmp_path / "source" / "gymdeck") / "engine" / "tasks"
    shutil.copy(Path(__file__).with_name("corridor.py"), tasks)
    catalog = tasks / "catalog.py"
    catalog.write_text(catalog.read_text().replace("_MODULES = (\n", '_MODULES = (\n    "corridor",\n'))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "source"))

    deck.json("train", "--env", "Corridor-5", "--name", "a", "--steps", 3000, "--set", "env.max_episode_steps=30")
    assert deck.json("eval", "a", "--episodes", 2)["returns"] == [1, 1]
    with HelperProcess("gymdeck.engine.view.environments") as process:
        assert {"Corridor-5", "CartPole-v1", "ALE/Pong-v5"} <= set(process.receive(list[str]))
    with HelperProcess("gymdeck.engine.view.stream", str(deck.home.run("a").path), "best", "") as process:
        process.send(View(60, 3))
        top_row = process.receive(Frame).picture[0]
    assert "".join(text for text, *_ in top_row).split()[:5] == ["me", ">", ">", ">", ">"]


@pytest.mark.parametrize(
    ("env_id", "name"),
    [
        ("BipedalWalkerHardcore-v3", "Walker"),
        ("Walker2d-v5", "MuJoCo"),
        ("Walker2DBulletEnv-v0", "Bullet"),
        ("InvertedPendulum-v5", "MuJoCo"),
        ("Pendulum-v1", "ClassicControl"),
        ("PongNoFrameskip-v4", "Atari"),
        ("retro/Airstriker-Genesis-v0", "Retro"),
        ("Blackjack-v1", "Family"),
        ("mine.py:Taxi-v4", "Family"),
    ],
)
def test_an_id_finds_its_family(env_id, name):
    assert type(family_of(env_id)).__name__ == name


def test_every_mujoco_task_names_its_package():
    for spec in gymnasium.registry.values():
        if "envs.mujoco." in str(spec.entry_point):
            assert family_of(spec.id).requirement.package == "mujoco", spec.id


def test_action_names_go_by_class():
    assert action_names("CartPoleEnv") == ("left", "right")
    assert action_names("Unknown") == ()
    classes = [name for family in families() for name in family.action_names]
    assert len(classes) == len(set(classes))


@pytest.mark.parametrize(("speed", "stuck"), [(0.001, True), (0.01, False)])
def test_a_walker_is_stuck_after_150_steps_without_progress(speed, stuck):
    position = SimpleNamespace(x=0.0)
    is_stuck = family_of("BipedalWalker-v3").stuck_detector(SimpleNamespace(hull=SimpleNamespace(position=position)))
    answers = []
    for _ in range(150):
        position.x += speed
        answers.append(is_stuck())
    assert answers == [False] * 149 + [stuck]


@pytest.mark.parametrize("name", ["Subclass", "factory"])
@pytest.mark.parametrize(("text", "package"), [(WALKERS, "Box2D"), (HOPPERS, "pybullet")], ids=["walker", "bullet"])
def test_a_users_own_variant_has_repeatable_episodes(deck, text, package, name):
    pytest.importorskip(package)
    config = with_values(Config(), {"env.id": f"{write('mine.py', text).absolute()}:{name}"})

    def episode(seed):
        actions = np.random.default_rng(seed).uniform(-1, 1, (200, 1, hosts.facts.actions.size)).tolist()
        hosts.ask("tick", actions[0], [seed])
        return [hosts.ask("tick", action, [None]) for action in actions]

    with open_hosts(config, None, 1, 1) as hosts:
        hosts.ask("follow", tuple(Rules(200)))
        first = [episode(seed) for seed in range(4)]
        assert [episode(seed) for seed in range(4)] == first
