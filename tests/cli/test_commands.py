import csv
import io
import shutil

import gymnasium
import imageio_ffmpeg
import pytest
from PIL import Image

import gymdeck
from tests.support import TOYS


def test_a_run_from_training_to_deletion(deck, tmp_path):
    status = deck.json("train", "--env", "CartPole-v1", "--agent", "random", "--episodes", 300, "--name", "a")
    assert (status["state"], status["pid"], status["solved"]) == ("finished", None, False)
    assert 300 <= status["episodes"] < 308
    assert deck.json("ls") == [status] == [deck.json("show", "a")]
    assert "Finished." in deck.call("logs", "a")[0]

    rows = list(csv.DictReader(io.StringIO(deck.call("metrics", "a")[0])))
    assert int(rows[-1]["env_steps"]) == status["env_steps"]
    episodes = deck.json("metrics", "a", "--table", "episodes")
    assert len(episodes) == status["episodes"]
    assert all(episode["return"] == episode["length"] for episode in episodes)

    result = deck.json("eval", "a", "--episodes", 50, "--seed", 3)
    assert result == deck.json("eval", "a", "--episodes", 50, "--seed", 3)
    assert result["episodes"] == 50 and 15 < result["mean_return"] < 30

    steps = deck.json("video", "a", "-o", "a.mp4")["returns"][0]
    assert imageio_ffmpeg.count_frames_and_secs(tmp_path / "a.mp4")[0] == steps + 1
    deck.call("video", "a", "-o", "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.size, gif.info["duration"]) == ((600, 400), 40)

    assert "--yes" in deck.call("rm", "a", status=2)[1]
    deck.call("rm", "a", "--yes")
    assert deck.json("ls") == []


@pytest.mark.parametrize(
    "arguments",
    [
        ("train",),
        ("train", "wlaker"),
        ("train", "missing.toml"),
        ("train", "walker", "--steps", "-5"),
        ("train", "walker", "--name", "../outside"),
        ("train", "walker", "--from", "nobody"),
        ("queue", "walker", "--set", "agent.gamma=9.9"),
        ("show", "nobody"),
        ("rm", "..", "--yes"),
    ],
    ids=" ".join,
)
def test_bad_input_gets_one_line_and_creates_nothing(deck, tmp_path, arguments):
    output, errors = deck.call(*arguments, status=2)
    assert (output, errors.count("\n")) == ("", 1)
    assert list(tmp_path.iterdir()) == []


def test_a_run_outlives_the_file_of_its_environment(deck, tmp_path):
    shutil.copy(TOYS, tmp_path / "random.py")
    deck.call("train", "--env", "random.py:Echo", "--steps", 1000, "--name", "a")
    (tmp_path / "random.py").unlink()
    deck.call("resume", "a", "--steps", 20_000)
    assert deck.json("eval", "a", "--episodes", 10)["mean_return"] == 5


def test_the_python_policy_plays_the_plain_environment_as_eval_does(deck):
    settings = {"env.action_repeat": 2, "eval.every": 0}
    status = gymdeck.train(env="Taxi-v4", steps=30_000, set=settings, name="a", home=deck.home.path)
    policy, env, returns = gymdeck.load_policy(status["folder"]), gymnasium.make("Taxi-v4"), []
    for seed in range(6):
        observation, _ = env.reset(seed=seed)
        policy.reset()
        returns.append(0)
        over = False
        while not over:
            observation, reward, terminated, truncated, _ = env.step(policy(observation))
            returns[-1] += reward
            over = terminated or truncated
    assert deck.json("eval", "a", "--episodes", 6)["returns"] == returns
