"""An illegal action is never sent. The environment here raises on one."""

import numpy as np
import pytest

import gymdeck
from gymdeck.engine.config.request import Request
from gymdeck.engine.config.schema import SETTINGS
from gymdeck.engine.errors import InputError
from gymdeck.engine.planning.resolve import resolve
from gymdeck.engine.policy.player import Player
from gymdeck.engine.policy.scoring import play_episodes
from gymdeck.engine.runs.tables import read_rows
from tests.problems import Cued, play
from tests.support import open_trainer, problem, train_here

SHORT = {
    "run.steps": 400,
    "run.threads": 1,
    "run.mode": "graph",
    "run.precision": "float32",
    "env.count": 2,
    "agent.layers": [8],
    "agent.batch_size": 16,
    "train.collect_steps": 16,
    "replay.capacity": 500,
    "replay.warmup": 100,
    "explore.epsilon": 0.3,
    "eval.every": 250,
    "eval.episodes": 2,
}


def short(agent, **kwargs):
    values = {key: value for key, value in SHORT.items() if SETTINGS[key].applies_to(agent)}
    return values | problem("Cued", **kwargs) | {"agent.name": agent}


@pytest.mark.parametrize(
    ("agent", "actions", "masks"),
    [
        ("ppo", "mixed", "info"),
        ("ppo", "one", "observation"),
        ("dqn", "one", "method"),
        ("c51", "several", "observation"),
        ("q-learning", "several", "method"),
        ("q-learning", "one", "observation"),
        ("random", "mixed", "method"),
        ("random", "one", "info"),
    ],
)
def test_training_and_playing_keep_to_the_masks_even_within_a_repeat(deck, agent, actions, masks):
    run = deck.create("run", short(agent, actions=actions, masks=masks) | {"env.action_repeat": 3})
    trainer = train_here(run)
    # Some repeats were cut short, and some were not.
    steps = trainer.rounds.envs.env_steps
    assert steps >= 400 and 0.42 * steps < trainer.rounds.collector.decisions < steps
    assert len(list(read_rows(run, "evaluations"))) == 2

    policy, seeds = gymdeck.load_policy(run.path), range(6)
    by_hand = [play(policy, Cued(actions, masks), seed) for seed in seeds]
    player = Player(run.config(), run.code)
    watched = [list(player.play(policy, seed))[-1] for seed in seeds]
    player.close()
    assert [(last.steps, last.score) for last in watched] == [(5, pytest.approx(score)) for score in by_hand]
    if agent != "random":
        scored = play_episodes(run.config(), policy, seeds, run.code)
        assert [episode.score for episode in scored] == pytest.approx(by_hand)


def test_without_its_masks_the_environment_does_raise(deck):
    with pytest.raises(InputError, match="is illegal"):
        deck.create("run", short("random", masks="info") | {"env.masks": False})


@pytest.mark.parametrize(
    ("step", "when"), [(0, r"after reset\(\)"), (3, "after step 3 of an episode that has not ended")]
)
def test_a_mask_with_nothing_legal_names_its_step(step, when):
    with pytest.raises(InputError, match=rf"{when}.*the action mask allows nothing"):
        resolve(Request(values=problem("Cued", masks="info", stuck_at=step)))


def test_nothing_need_be_legal_after_the_last_step(deck):
    run = deck.create("run", short("q-learning", masks="method", stuck_at=5))
    assert np.isfinite(train_here(run).rounds.snapshot().weights).all()


def test_a_policy_needs_a_mask_exactly_if_it_was_trained_with_them(deck):
    policies = []
    for name, masks in (("masked", "info"), ("plain", "")):
        trainer = open_trainer(deck.create(name, short("q-learning", masks=masks)))
        policies.append(trainer.rounds.snapshot())
        trainer.close()
    (masked, plain), observation = policies, {"cue": 0, "step": 0}
    assert masked(observation, mask=[0, 0, 1, 0]) == -1
    for mask, message in ((None, "needs one"), ([0] * 4, "allows nothing"), ([1] * 3, "has 3 values, but needs 4")):
        with pytest.raises(InputError, match=message):
            masked(observation, mask=mask)
    with pytest.raises(InputError, match="takes none"):
        plain(observation, mask=[1] * 4)


@pytest.mark.parametrize(("preset", "values"), [("taxi", {}), ("study/taxi", {}), (None, {"env.id": "Taxi-v4"})])
def test_the_taxi_presets_stay_unmasked_unless_asked(preset, values):
    assert not resolve(Request(preset, values)).env.masks
    assert resolve(Request(preset, values | {"env.masks": True})).env.masks


@pytest.mark.parametrize("version", [1, 2])
def test_a_config_of_format_1_gains_neither_masks_nor_hindsight(tmp_path, version):
    def resolved(env):
        (tmp_path / "config.toml").write_text(f'format = {version}\n[env]\nid = "{env}"\n[agent]\nname = "dqn"\n')
        return resolve(Request(str(tmp_path / "config.toml")))

    assert resolved("Taxi-v4").env.masks == resolved(problem("Reach")["env.id"]).replay.hindsight == (version > 1)
