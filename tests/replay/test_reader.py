"""Sequences, masks and hindsight goals, from a replay in which every value says where it comes from."""

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

from gymdeck.engine.envs.batch import Tick
from gymdeck.engine.host.spaces import read_observations
from gymdeck.engine.replay.buffer import STATE, VIEW, Replay
from gymdeck.engine.replay.experience import MASK, NEXT_MASK
from gymdeck.engine.replay.hindsight import Hindsight
from gymdeck.engine.replay.reader import Reader
from gymdeck.engine.replay.shaping import Shaping

COUNT, GAMMA = 3, 0.5
SPEC = read_observations(spaces.Dict(dict.fromkeys(("achieved_goal", "desired_goal"), spaces.Box(-1e4, 1e4, (1,)))))
PLAY = {
    "ticks": st.integers(30, 90),
    "rows": st.integers(28, 60),
    "seed": st.integers(0, 99),
    "stack": st.integers(1, 3),
}


def goal_reward(achieved, desired):
    return np.ravel(achieved - 2 * desired)


def mask_of(marks):
    return np.int64(marks)[..., None] >> np.arange(9) & 1 > 0


class Played:
    """Each cell has a mark, from 1. It is the achieved goal, the action that led there, the state and the mask.

    The desired goal is minus the episode's first mark, and a step pays its `goal_reward` and 7.
    """

    def __init__(self, ticks, rows, seed):
        self.random, self.episodes, self.terminal = np.random.default_rng(seed), {}, set()
        going = [None] * COUNT
        for row in range(ticks):
            marks = row * COUNT + 1 + np.arange(COUNT)
            episodes = [self.episodes.setdefault(mark, each or []) for mark, each in zip(marks, going, strict=True)]
            for copy, (mark, episode) in enumerate(zip(marks, episodes, strict=True)):
                episode.append(mark)
                going[copy] = None if len(episode) > 1 and self.random.random() < 0.2 else episode
                if not going[copy] and self.random.random() < 0.5:
                    self.terminal.add(mark)
            goals, ages = np.array([-each[0] for each in episodes]), [len(each) - 1 for each in episodes]
            views = np.float32(np.c_[marks, goals][:, None])
            observed = {VIEW: views, STATE: np.float32(marks[:, None]), MASK: mask_of(marks)}
            if not row:
                self.replay = Replay(rows, observed, marks)
            terminal = [mark in self.terminal for mark in marks]
            self.replay.add(observed, marks, Tick(goal_reward(marks, goals) + 7, terminal, ages, []))

    def reader(self, stack, n_step=1, length=0, share=0):
        hindsight = Hindsight(self.replay, SPEC, share, goal_reward) if share else None
        return Reader(self.replay, stack, n_step, length, hindsight)

    def frames(self, mark, goal, stack):
        earlier = [[each, goal] for each in self.episodes[mark] if each <= mark]
        return ([[0, 0]] * stack + earlier)[-stack:]

    def check(self, experience, stack, n_step):
        """Each transition has to be the one from its observation. Returns their marks and goals."""
        found = []
        parts = (*experience[:5], experience.extras[MASK], experience.extras[NEXT_MASK])
        for seen, action, reward, discount, later, *masks in zip(
            *(part[experience.valid] for part in parts), strict=True
        ):
            mark, goal = seen[-1].tolist()
            steps = [each for each in self.episodes[mark] if each > mark][:n_step]
            assert action == steps[0]
            assert [seen.tolist(), later.tolist()] == [self.frames(each, goal, stack) for each in (mark, steps[-1])]
            assert reward == sum(GAMMA**ahead * (step - 2 * goal + 7) for ahead, step in enumerate(steps))
            assert discount == GAMMA ** (len(steps) - 1) * (steps[-1] not in self.terminal)
            assert np.array_equal(masks, mask_of([mark, steps[-1]]))
            found.append((mark, goal))
        return found

    def check_sequences(self, sequences, stack):
        """Of one update, or a rollout."""
        marks, goals = np.moveaxis(sequences.observation[:, :, -1], -1, 0)
        assert (np.diff(marks, axis=0) == COUNT).all()
        assert np.array_equal(sequences.action, marks) and np.array_equal(sequences.state[:, 0], marks[0])
        for place in np.ndindex(marks.shape):
            assert sequences.going[place] == (marks[place] != self.episodes[marks[place]][0])
            assert sequences.observation[place].tolist() == self.frames(marks[place], goals[place], stack)
        assert (np.diff(goals, axis=0)[sequences.going[1:] > 0] == 0).all()

    def is_real(self, mark, goal):
        return goal == -self.episodes[mark][0]

    def is_later(self, mark, goal):
        return goal > mark and goal in self.episodes[mark]


def looked_up(experience):
    """With the observations in place of their indices."""
    seen = experience.sequences.observation
    seen = seen.reshape(*seen.shape[:-4], -1, *seen.shape[-2:])
    update = () if seen.ndim == 3 else (np.arange(len(seen))[:, None],)
    return experience._replace(
        observation=seen[*update, experience.observation], next_observation=seen[*update, experience.next_observation]
    )


@given(**PLAY, n_step=st.integers(1, 3), length=st.sampled_from([1, 2, 4, 8]), share=st.sampled_from([0, 0.5, 1]))
def test_sampled_sequences_line_up_with_their_transitions(ticks, rows, seed, stack, n_step, length, share):
    played = Played(ticks, rows, seed)
    experience = played.reader(stack, n_step, length, share).sample(played.random, (2, 16), Shaping(GAMMA))
    assert experience.valid.all()
    for mark, goal in played.check(looked_up(experience), stack, n_step):
        assert (share < 1 and played.is_real(mark, goal)) or (share and played.is_later(mark, goal))
    for parts in zip(*experience.sequences, strict=True):
        played.check_sequences(experience.sequences._make(parts), stack)


@given(**PLAY, length=st.sampled_from([1, 3, 4, 12]))
def test_a_rollouts_sequences_line_up_with_its_ticks(ticks, rows, seed, stack, length):
    played = Played(ticks, rows, seed)
    plain, experience = (played.reader(stack, 1, each).rollout(12, Shaping(GAMMA)) for each in (0, length))
    np.testing.assert_equal(looked_up(experience)[:7], plain[:7])
    assert plain.action.ravel().tolist() == list(range((ticks - 12) * COUNT + 1, ticks * COUNT + 1))
    assert all(played.is_real(*each) for each in played.check(plain, stack, 1))
    played.check_sequences(experience.sequences, stack)


@given(**PLAY, n_step=st.integers(1, 3))
def test_hindsight_goals_come_from_later_in_the_episode_with_their_rewards(ticks, rows, seed, stack, n_step):
    played = Played(ticks, rows, seed)
    experience = played.reader(stack, n_step, share=1).sample(played.random, (2, 20), Shaping(GAMMA))
    assert experience.valid.all()
    assert all(played.is_later(*each) for each in played.check(experience, stack, n_step))


def test_hindsight_takes_its_share_and_reaches_every_later_step():
    played = Played(14, 100, 0)
    found = played.check(played.reader(1, share=0.7).sample(played.random, (10, 600), Shaping(GAMMA)), 1, 1)
    assert np.mean([played.is_real(*each) for each in found]) == pytest.approx(0.3, abs=0.03)
    pairs = {(mark, goal) for mark, episode in played.episodes.items() for goal in episode if goal > mark}
    assert {each for each in found if not played.is_real(*each)} == pairs
