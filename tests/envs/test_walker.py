import gymnasium
import numpy as np
import pytest

from gymdeck.engine.config.presets import TRAINED_WALKER
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import EnvBatch
from gymdeck.engine.envs.make import make_env
from gymdeck.engine.envs.probe import run_env_spec
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.policies import load_policy


def play_both(env_id, seed, act):
    """One episode on Gymnasium's walker and on ours, which must agree at every step. Returns the rewards."""
    plain, quick = gymnasium.make(env_id), make_env(with_values(Config(), {"env.id": env_id}))
    quick.reset(seed=99)
    seen, _ = plain.reset(seed=seed)
    assert quick.reset(seed=seed)[0].tobytes() == seen.tobytes()
    rewards, ended, timed_out = [], False, False
    while not (ended or timed_out):
        action = act(seen)
        seen, reward, ended, timed_out, _ = plain.step(action)
        looks = len(rewards) % 3 == 0
        ours = quick.step(action) if looks else quick.step_unseen(action)
        assert ours[1:3] == (reward, ended)
        assert ours[0].tobytes() == seen.tobytes() if looks or ended else ours[0] is None
        rewards.append(float(reward))
    return rewards


@pytest.mark.parametrize("env_id", ["BipedalWalker-v3", "BipedalWalkerHardcore-v3"])
def test_quick_steps_equal_gymnasiums(env_id):
    random = np.random.default_rng(0)

    def flail(_):
        return (random.uniform(-1.5, 1.5, 4) * (random.random(4) > 0.1)).astype(np.float32)

    assert -100 in [play_both(env_id, seed, flail)[-1] for seed in range(4)]
    policy = load_policy(Run(TRAINED_WALKER))
    play_both(env_id, 0, policy)


def test_the_walker_that_ships_reaches_the_finish():
    # It falls about once in a hundred episodes, and which one that is depends on the processor's rounding.
    assert any(sum(play_both("BipedalWalker-v3", seed, load_policy(Run(TRAINED_WALKER)))) > 300 for seed in (1, 2))


def test_a_time_out_within_a_repeat_is_seen():
    config = with_values(Config(), {"env.id": "BipedalWalker-v3", "env.max_episode_steps": 4})
    envs, plain = (
        EnvBatch(config, run_env_spec(config), lambda: 0, count=1, repeat=3),
        gymnasium.make("BipedalWalker-v3"),
    )
    action = np.full((1, 4), 0.5, np.float32)
    ticks = [envs.step(action) for _ in range(3)]
    plain.reset(seed=0)
    expected = [plain.step(action[0])[0] for _ in range(4)][-1]
    assert ticks[-1].finished
    assert envs.stack.views.tobytes() == expected.tobytes()
