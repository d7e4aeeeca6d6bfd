"""Emulated games: their frames, their protocol, and that an episode can be replayed."""

import gc
import importlib.util
import shutil

import numpy as np
import pytest
from ale_py.vector_env import AtariVectorEnv

import gymdeck
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import EnvBatch
from gymdeck.engine.envs.make import make_env
from gymdeck.engine.envs.probe import run_env_spec
from gymdeck.engine.errors import InputError
from gymdeck.engine.host.info import CUT
from gymdeck.engine.planning.memory import step_bytes
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.tasks.built_in.game import Shrinker
from tests.support import outcome, train_here

AIRSTRIKER, BREAKOUT = "retro/Airstriker-Genesis-v0", "ALE/Breakout-v5"
needs_retro = pytest.mark.skipif(not importlib.util.find_spec("stable_retro"), reason="needs the retro extra")


@pytest.fixture(autouse=True, scope="module")
def free_the_emulators():
    """Training freezes the collector's objects, and ale-py complains at exit about any of its own among them."""
    yield
    gc.unfreeze()
    gc.collect()


def configured(env_id, **values):
    return with_values(Config(), {"env.id": env_id, **values})


def play(env, seed, actions, between=lambda: None):
    """(frame, reward, over, lost a life) at the start and after each step."""
    steps = [(env.reset(seed=seed)[0].tobytes(), 0, False, False)]
    for action in actions:
        between()
        frame, reward, over, _, info = env.step(action)
        steps.append((frame.tobytes(), reward, over, CUT in info))
        if over:
            break
    return steps


def random_actions(env, count):
    return np.random.default_rng(0).integers(env.action_space.n, size=count).tolist()


def test_a_new_pixel_is_the_mean_of_its_area():
    image = np.uint8([[0, 30, 90], [60, 90, 150]])
    assert Shrinker((2, 3), (1, 2))(image).tolist() == [[40, 100]]


@pytest.mark.parametrize(("game", "rom"), [("Breakout", "breakout"), ("SpaceInvaders", "space_invaders")])
def test_frames_and_scores_are_those_of_the_vector_env(game, rom):
    ours = make_env(configured(f"ALE/{game}-v5", **{"atari.noops": 0}))
    theirs = AtariVectorEnv(rom, 1, noop_max=0, reward_clipping=False)
    assert ours.action_space == theirs.single_action_space
    actions = random_actions(ours, 150)
    steps, (stack, _) = play(ours, 0, actions), theirs.reset(seed=0)
    for action, (frame, *_), (_, reward, *_) in zip(actions, steps, steps[1:], strict=False):
        # The two round a mean that ends in a half differently.
        assert np.abs(np.frombuffer(frame, np.uint8) - stack[0, -1].ravel().astype(int)).max() <= 1
        stack, their_reward, *_ = theirs.step(np.array([action]))
        assert reward == their_reward[0]


@pytest.mark.parametrize(
    "env_id", ["ALE/Pong-v5", "MsPacmanNoFrameskip-v4", pytest.param(AIRSTRIKER, marks=needs_retro)]
)
def test_an_episode_depends_on_its_seed_and_actions_alone(env_id):
    config = configured(env_id, **{"atari.sticky": 0.25})
    used, fresh = make_env(config), make_env(config)
    actions = random_actions(used, 120)
    first = play(fresh, 1, actions)
    assert play(used, 2, actions) != first
    assert play(used, 1, actions, lambda: fresh.step(1)) == first


def test_sticky_actions_are_off_unless_asked_for():
    plain, sticky = (make_env(configured(BREAKOUT, **{"atari.noops": 0, "atari.sticky": odds})) for odds in (0, 0.25))
    actions = random_actions(plain, 40)
    assert Config().atari.sticky == 0
    assert play(plain, 1, actions) == play(plain, 2, actions)
    assert play(sticky, 1, actions) != play(sticky, 2, actions)


@pytest.mark.parametrize(
    ("values", "cuts", "over"),
    [({}, 5, True), ({"atari.life_ends_return": False}, 0, True), ({"atari.serve_after": 0}, 1, False)],
)
def test_a_game_of_standing_still(values, cuts, over):
    steps = play(make_env(configured(BREAKOUT, **values)), 0, [0] * 400)
    assert (sum(step[3] for step in steps), steps[-1][2]) == (cuts, over)


def test_the_studys_frames_and_the_whole_picture():
    env = make_env(configured(BREAKOUT, **{"atari.crop": [8, 12, 4, 4], "atari.height": 110}), render=True)
    frame, _ = env.reset(seed=0)
    assert frame.shape == (110, 84)
    assert env.render().shape == (210, 160, 3)


def test_a_million_steps_take_under_eight_gigabytes():
    config = configured(BREAKOUT, **{"agent.name": "dqn", "env.frame_stack": 4})
    assert 84 * 84 < step_bytes(config, run_env_spec(config)) < 8000


@needs_retro
def test_retro_games_keep_their_own_scores_on_one_emulator():
    config = configured(AIRSTRIKER, **{"env.kwargs.actions": [[], ["B"]]})
    shooting, idle = make_env(config), make_env(config)
    idle.reset(seed=0)
    idle_rewards = []
    steps = play(shooting, 0, [0, 1] * 75, lambda: idle_rewards.append(idle.step(0)[1]))
    assert sum(step[1] for step in steps) == shooting._console().data.lookup_value("score") > 0
    assert not any(idle_rewards)


@pytest.mark.parametrize(
    ("env_id", "values", "message"),
    [
        ("ALE/Pnog-v5", {}, "Did you mean ALE/Pong-v5"),
        ("ALE/Combat-v5", {}, "no game 'Combat'"),
        (BREAKOUT, {"env.kwargs.repeat_action_probability": 0.25}, r"atari\.\* settings"),
        (BREAKOUT, {"env.kwargs.mode": 1}, r"mode must be one of \[0, 4"),
        (BREAKOUT, {"atari.crop": [200, 10, 0, 0]}, "leaves nothing"),
        pytest.param("retro/Airstriker", {}, "no game 'Airstriker'", marks=needs_retro),
        pytest.param("retro/SonicTheHedgehog-Genesis-v0", {}, "ROM .* is not installed", marks=needs_retro),
        pytest.param(AIRSTRIKER, {"env.kwargs.actions": [["FIRE"]]}, "The buttons are B, A", marks=needs_retro),
        pytest.param(AIRSTRIKER, {"env.kwargs.state": "Level9"}, "one of Level1", marks=needs_retro),
    ],
)
def test_bad_games_are_refused(env_id, values, message):
    with pytest.raises(InputError, match=message):
        make_env(configured(env_id, **values))


def test_a_run_resumes_exactly_and_its_policy_takes_stacks(deck, tmp_path):
    small = {"env.count": 2, "replay.warmup": 100, "replay.capacity": 300, "train.updates_per_decision": 0.1}
    run = deck.create("straight", {**small, "run.steps": 500, "eval.every": 0, "atari.sticky": 0.25}, "breakout")
    copy = Run(tmp_path / "copy")

    def copy_midway(trainer):
        if trainer.rounds.envs.env_steps >= 350 and not copy.path.exists():
            trainer.save()
            shutil.copytree(run.path, copy.path)

    train_here(run, copy_midway)
    assert not train_here(copy).notices
    assert outcome(copy) == outcome(run)

    policy, config = gymdeck.load_policy(run.path), run.config()
    batch, plain = EnvBatch(config, policy.spec.env_spec, lambda: 3, count=1, repeat=1), make_env(config)
    batch.step(np.zeros(1, int))
    stack = np.zeros((4, 84, 84), np.uint8)
    stack[-1] = plain.reset(seed=3)[0]
    for action in random_actions(plain, 8):
        assert policy(stack) == policy.decide(batch.stack.features)[0][0]
        assert np.array_equal(policy._stack.features, batch.stack.features)
        batch.step(np.array([action]))
        stack = np.concatenate([stack[1:], [plain.step(action)[0]]])
