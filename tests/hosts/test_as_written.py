"""Wrappers, limits and spaces as people write them."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces, wrappers

from gymdeck import InputError
from gymdeck.engine.config.request import Request
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.probe import probe
from gymdeck.engine.host.observations import ObservationEncoder
from gymdeck.engine.host.spaces import read_observations
from gymdeck.engine.host.wrappers import layers, without_normalisers
from gymdeck.engine.planning.resolve import resolve
from tests.hosts.writing import column, returns, train, write, write_env
from tests.support import outcome

PENDULUMS = """
import gymnasium, numpy as np
from gymnasium import wrappers as w
def plain():
    return gymnasium.make("Pendulum-v1")
def stacked():
    env = w.NormalizeObservation(w.ClipAction(w.RecordEpisodeStatistics(plain())))
    env = w.TransformObservation(env, lambda x: np.clip(x, -5, 5), env.observation_space)
    return w.TransformReward(w.NormalizeReward(env), lambda x: np.clip(x, -5, 5))
def cheap_hill():
    return w.TransformReward(gymnasium.make("MountainCar-v0"), lambda x: x / 10)
"""


def test_normalising_and_clipping_wrappers_leave_the_task_as_it_is(deck):
    write("tasks.py", PENDULUMS)
    statuses = [
        train(deck, f"tasks.py:{name}", "--agent", "random", name=name, steps=700) for name in ("plain", "stacked")
    ]
    assert "NormalizeObservation" in statuses[1]["notices"][0]
    plain, stacked = (outcome(deck.home.run(name)) for name in ("plain", "stacked"))
    assert plain["state"]["rounds"] == stacked["state"]["rounds"] and plain["evaluations"] == stacked["evaluations"]


def test_wrappers_that_define_the_task_stay():
    frozen = wrappers.NormalizeObservation(gymnasium.make("Pendulum-v1"))
    frozen.update_running_mean = False
    env, removed = without_normalisers(wrappers.TransformReward(wrappers.NormalizeReward(frozen), lambda x: x - 1))
    assert removed == ["NormalizeReward"]
    assert [type(layer).__name__ for layer in layers(env)[:2]] == ["TransformReward", "NormalizeObservation"]


def test_a_factory_has_no_target_and_its_time_limit_yields_to_the_setting(deck):
    write("tasks.py", PENDULUMS)
    config = resolve(Request(values={"env.id": "tasks.py:cheap_hill"}))
    assert (config.eval.target, config.env.max_episode_steps) == (None, 200)
    train(deck, "tasks.py:cheap_hill", "--agent", "random", "--set", "env.max_episode_steps=260", steps=900)
    assert set(column(deck, "a", key="length")) == {deck.json("eval", "a", "--episodes", 2)["mean_length"]} == {260}


def test_the_default_limit_is_never_silent(deck):
    env = write_env("""
    class World(Base):
        length, metadata = -1, {"render_fps": 4}
        def render(self):
            return np.zeros((4, 4, 3))
    """)
    status = deck.json("train", "--env", env, "--name", "a", "--steps", 10, "--set", "eval.episodes=1")
    assert "cut at 10,000 steps" in status["notices"][0]
    assert "cut at 10,000 steps" in deck.call("eval", "a", "--episodes", 1)[1]
    video = deck.json("video", "a")
    assert video["returns"] == [10_000] and "first 2:00" in video["notices"][0]


def test_a_long_episode_is_played_to_its_end(deck):
    env = write_env("class World(Base):\n    length = 12_000")
    deck.call("train", "--env", env, "--name", "a", "--steps", 10, "--set", "eval.every=0")
    assert returns(deck, episodes=1) == [12_000]


@pytest.mark.parametrize(
    ("top", "pixel", "message"),
    [(255, 0.5, "brightest pixel was 0.5"), (1, 200, "pixels from 200 to 200"), (1, -1, "from -1"), (1, 1.1, "")],
)
def test_pixels_have_to_fit_their_declared_range(deck, tmp_path, top, pixel, message):
    env = write_env(f"""
    class World(Base):
        observation_space = gymnasium.spaces.Box(0, {top}, (20, 20, 3))
        def reset(self, seed=None):
            return np.full((20, 20, 3), {pixel}, np.float32), {{}}
        def step(self, action):
            return self.reset()[0], 0, True, False, {{}}
    """)
    config = with_values(Config(), {"env.id": str(tmp_path / env)})
    if message:
        with pytest.raises(InputError, match=message):
            probe(config)
    else:
        assert probe(config).observations.image.gain == 255


class MissionSpace(spaces.Space):
    def __init__(self, ordered_placeholders):
        self.ordered_placeholders = ordered_placeholders


def encoded(space, observation):
    spec = read_observations(space)
    row = np.zeros(spec.size, spec.dtype)
    ObservationEncoder(spec).write(observation, row)
    return row.tolist()


def test_a_row_of_mixed_types_is_read_as_numbers():
    assert encoded(spaces.Box(0, 9, (3,)), np.array([2.5, True, 3], object)) == [2.5, 1, 3]


def test_missions_are_told_apart_unless_there_is_only_one():
    def seen(placeholders, mission):
        space = spaces.Dict({"way": spaces.Discrete(4), "mission": MissionSpace(placeholders)})
        return encoded(space, {"way": 3, "mission": mission})

    assert seen(None, "reach the goal") == [3]
    assert seen([["red", "blue"]], "put red on blue") != seen([["red", "blue"]], "put blue on red")


def test_an_unknown_id_gets_a_hint(deck):
    assert "package:Elsewhere-v0" in deck.call("check", "--env", "Elsewhere-v0", status=2)[1]
    assert "no module elsewhere" in deck.call("check", "--env", "elsewhere:Task-v0", status=2)[1]


def test_check_reports_what_it_found_and_creates_nothing(deck):
    report = deck.json("check", "--env", write_env("class World(Base):\n    length = 4"))
    assert (report["random_return"], report["observation_ranges"]) == (4, {"observation": [0, 1]})
    assert (report["exclusive"], report["history"], report["copied"]) == ("nothing", False, ["world.py"])
    assert "mean return 4 ± 0" in deck.call("check", "--env", "world.py:World")[0]
    assert not deck.home.path.exists()
