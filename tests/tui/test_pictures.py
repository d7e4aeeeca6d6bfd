"""What the frame process draws."""

import gymnasium
import numpy as np
import pytest

from gymdeck.engine.policy.player import Player
from gymdeck.engine.runs import control
from gymdeck.engine.runs.policies import load_policy
from gymdeck.engine.runs.race import Entrant, Race
from gymdeck.engine.tasks.built_in.walker_drawing import draw_walker
from gymdeck.engine.tasks.catalog import family_of
from gymdeck.engine.view.cells import GLYPHS, fit, to_cells
from gymdeck.engine.view.grids import draw_grid
from gymdeck.engine.view.messages import View
from gymdeck.engine.view.source import Source
from gymdeck.tui.theme import DARK
from gymdeck.tui.widgets.race_view import draw_race
from tests.support import LAKE, train_here


def pixels_of(picture):
    """What a terminal would show."""
    rows = []
    for spans in picture:
        cells = [(GLYPHS.index(letter), front, back) for text, front, back in spans for letter in text]
        for bits in ((0, 1), (2, 3)):
            rows.append([front if pattern >> bit & 1 else back for pattern, front, back in cells for bit in bits])
    return np.array(rows)


def test_two_colours_survive_exactly():
    mask = np.random.default_rng(0).random((10, 24)) < 0.3
    image = np.where(mask[..., None], [255, 128, 1], [0, 0, 9]).astype(np.uint8)
    assert (pixels_of(to_cells(image)) == np.where(mask, 0xFF8001, 0x000009)).all()


@pytest.mark.parametrize("place", [(0, 0), (101, 77), (206, 158)])
def test_a_ball_survives_shrinking_in_true_proportions(place):
    image = np.full((210, 160, 3), (144, 72, 17), np.uint8)
    image[place[0] : place[0] + 4, place[1] : place[1] + 2] = 236
    picture = to_cells(fit(image, 42, 13))
    assert pixels_of(picture).shape == (2 * 13, 2 * round(26 * 160 / 210))
    assert 0xECECEC in pixels_of(picture)


def test_the_camera_follows_the_walker_and_both_legs_show():
    env = gymnasium.make("BipedalWalker-v3").unwrapped
    env.reset(seed=0)
    for _ in range(12):
        env.step(np.array([1, 0, -1, 0]))
    for distance in (0, 40, -60, 200):
        for body in (env.hull, *env.legs):
            ground = np.interp([body.position.x, body.position.x + distance], env.terrain_x, env.terrain_y)
            body.position = body.position.x + distance, body.position.y + ground[1] - ground[0]
        shown = pixels_of(to_cells(draw_walker(env, 42, 12, dark=True)))
        assert shown.shape == (24, 84)
        hull, near_leg, far_leg = (np.argwhere(shown == colour) for colour in (0x8FB4FF, 0xFFB86B, 0xC9657F))
        assert 25 < hull[:, 1].mean() < 45
        assert min(len(near_leg), len(far_leg)) >= 8


def test_a_grid_shows_the_greedy_action_and_its_value(deck):
    run = deck.create("lake", {"run.steps": 100, "eval.every": 0}, "frozen-lake")
    control.launch(run).wait()
    policy = load_policy(run)
    table = np.zeros((16, 4), np.float32)
    table[1, 2], table[14, 1] = 0.25, 0.75
    policy = type(policy)(policy.spec, table.ravel(), policy.scaling)
    env = Player(run.config()).env
    env.reset(seed=0)
    board = family_of(run.config().env.id).board(env.unwrapped)

    def lines(columns, rows):
        return ["".join(span[0] for span in row).split() for row in draw_grid(board, policy, View(columns, rows))]

    large = lines(40, 12)
    assert large[:2] == [["●", "←", "→", "←", "←"], ["0.00", "0.25", "0.00", "0.00"]]
    assert large[9:11] == [["←", "↓"], ["hole", "0.00", "0.75", "goal"]]
    assert lines(8, 4) == [["●", "→", "←", "←"], ["←", "×", "←", "×"], ["←", "←", "←", "×"], ["×", "←", "↓", "G"]]
    assert draw_grid(board, policy, View(7, 4)) is None


@pytest.mark.parametrize(("width", "height"), [(30, 2), (76, 6), (150, 25)])
def test_a_race_fits_its_pane(width, height):
    race = Race([Entrant("tqc", scores=[-5, 20], steps=900), Entrant("ppo-repeat-4", scores=[-7, 1e6], out=True)])
    lines = draw_race(race, width, height, DARK)
    assert len(lines) == height and {line.cell_len for line in lines} == {width}
    assert "heat 3" in lines[0].plain and "20" in lines[1].plain


def test_the_live_view_takes_up_another_recipe(deck):
    def policy(name, repeat):
        run = deck.create(name, {**LAKE, "run.steps": 100, "env.action_repeat": repeat})
        return train_here(run).snapshot()

    policy("first", 1)
    source = Source(deck.home.run("first"), "last")
    source._take(policy("second", 3), "live")
    assert source.policy.spec.action_repeat == 3
