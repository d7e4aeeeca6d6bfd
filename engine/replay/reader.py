"""Reading a replay as experience: n-step transitions or a rollout, with frames stacked, and in sequences if asked."""

import numpy as np

from gymdeck.engine.replay.buffer import STATE, VIEW, Replay
from gymdeck.engine.replay.experience import MASK, NEXT_MASK, Experience, Sequences
from gymdeck.engine.replay.hindsight import REAL, Hindsight
from gymdeck.engine.replay.shaping import Shaping


def sampled_sequence_steps(length: int, n_step: int) -> int:
    """The observations in a sequence from replay: the burn-in, its transitions, and what the last of them needs."""
    return _burn_in(length) + length + n_step + 1


def _burn_in(length: int) -> int:
    """Steps that only bring a stored state up to date with the present weights."""
    return length // 2


class Reader:
    """With a `length`, experience comes in sequences of that many transitions."""

    def __init__(
        self, replay: Replay, frame_stack: int = 1, n_step: int = 1, length: int = 0, hindsight: Hindsight | None = None
    ) -> None:
        self._replay, self._take, self._count = replay, replay.take, replay.count
        self._stack, self._n_step, self._length, self._hindsight = frame_stack, n_step, length, hindsight

    def can_sample(self) -> bool:
        first, end = self._starts()
        # No environment spends two ticks in a row on resets, so two rows hold a transition.
        return end - first >= 2

    def sample(self, random: np.random.Generator, shape: tuple[int, int], shaping: Shaping) -> Experience:
        """[update, batch] transitions, drawn uniformly."""
        first, end = (row * self._count for row in self._starts())
        if self._length:
            return self._sample_sequences(
                random, random.integers(first, end, (shape[0], 1, shape[1] // self._length)), shaping
            )
        cells = random.integers(first, end, shape[0] * shape[1])
        resets = np.flatnonzero(self._take("age", cells + self._count) == 0)
        while len(resets):
            cells[resets] = random.integers(first, end, len(resets))
            resets = resets[self._take("age", cells[resets] + self._count) == 0]
        cells = cells.reshape(shape)
        goals = self._hindsight.draw(random, cells) if self._hindsight else None
        experience = self._transitions(cells, goals, shaping)
        return experience._replace(
            observation=self._features(cells, goals),
            next_observation=self._features(experience.next_observation, goals),
        )

    def rollout(self, ticks: int, shaping: Shaping) -> Experience:
        """The newest [tick, environment] transitions, in order."""
        count, end = self._count, self._replay.end
        cells = np.arange((end - 1 - ticks) * count, (end - 1) * count).reshape(ticks, count)
        experience = self._transitions(cells, None, shaping)
        if not self._length:
            return experience._replace(
                observation=self._features(cells), next_observation=self._features(cells + count)
            )
        starts = cells[:: self._length].reshape(1, -1)
        places = by_tick(np.arange(cells.size, dtype=np.int32).reshape(self._length, -1), count)
        sequences = self._sequences(starts + np.arange(self._length + 1)[:, None] * count, None)
        return experience._replace(
            observation=places, next_observation=places + np.int32(starts.size), sequences=sequences
        )

    def _sample_sequences(self, random: np.random.Generator, starts: np.ndarray, shaping: Shaping) -> Experience:
        count, (updates, _, width) = self._count, starts.shape
        steps = starts + np.arange(sampled_sequence_steps(self._length, self._n_step))[:, None] * count
        cells = steps[:, _burn_in(self._length) :][:, : self._length]
        # A reset is no transition, so the one after it counts twice.
        cells = cells + count * (self._take("age", cells + count) == 0)
        step_goals = goals = None
        if self._hindsight:
            step_goals = self._hindsight.draw_for_sequences(random, steps)
            goals = np.take_along_axis(step_goals, (cells - starts) // count, 1).reshape(updates, -1)
        experience = self._transitions(cells.reshape(updates, -1), goals, shaping)

        def places(chosen: np.ndarray) -> np.ndarray:
            times = (chosen.reshape(cells.shape) - starts) // count
            return np.asarray(times * width + np.arange(width), np.int32).reshape(updates, -1)

        return experience._replace(
            observation=places(cells),
            next_observation=places(experience.next_observation),
            sequences=self._sequences(steps, step_goals),
        )

    def _starts(self) -> tuple[int, int]:
        """The rows whose earlier frames and later steps are all still here."""
        replay = self._replay
        later = sampled_sequence_steps(self._length, self._n_step) - 1 if self._length else self._n_step
        return (replay.start + self._stack - 1 if replay.start else 0), replay.end - later

    def _transitions(self, cells: np.ndarray, goals: np.ndarray | None, shaping: Shaping) -> Experience:
        """With the cells of their observations in place of those."""
        take, last = self._take, cells + self._count
        valid = take("age", last) > 0
        action, reward = take("action", last), self._reward(last, goals, shaping)
        extras = {name: take(name, last) for name in self._replay.flags}
        discount = (~take("terminal", last)).astype(np.float32)
        going = valid
        for ahead in range(2, self._n_step + 1):
            later = cells + ahead * self._count
            going = going & (discount > 0) & (take("age", later) > 0)
            weight = discount * np.float32(shaping.gamma)
            reward += (
                going * weight * self._reward(later, goals if goals is None else np.where(going, goals, REAL), shaping)
            )
            discount = np.where(going, weight * ~take("terminal", later), discount)
            for name, flags in extras.items():
                flags |= going & take(name, later)
            last = np.where(going, later, last)
        if MASK in self._replay.arrays:
            extras |= {MASK: take(MASK, cells), NEXT_MASK: take(MASK, last)}
        return Experience(cells, action, reward, discount, last, valid, extras)

    def _reward(self, cells: np.ndarray, goals: np.ndarray | None, shaping: Shaping) -> np.ndarray:
        rewards = self._take("reward", cells)
        if self._hindsight and goals is not None:
            rewards += self._hindsight.reward_changes(cells, goals)
        return shaping.apply(rewards, self._replay, cells)

    def _sequences(self, steps: np.ndarray, goals: np.ndarray | None) -> Sequences:
        going = (self._take("age", steps) > 0).astype(np.float32)
        return Sequences(
            self._features(steps, goals), self._take("action", steps), going, self._take(STATE, steps[..., 0, :])
        )

    def _features(self, cells: np.ndarray, goals: np.ndarray | None = None) -> np.ndarray:
        """As `FrameStack.features` was at that tick. Replay holds each view once, so the stack is put together here."""
        back = np.arange(self._stack - 1, -1, -1)
        views = self._take(VIEW, cells[..., None] - back * self._count if self._stack > 1 else cells)
        if self._hindsight and goals is not None:
            self._hindsight.relabel(views, goals)
        if self._stack > 1:
            views[back > self._take("age", cells)[..., None]] = 0
        return views.reshape(*cells.shape, -1, views.shape[-1])


def by_tick(values: np.ndarray, count: int) -> np.ndarray:
    """From a rollout's [time, sequence] to its [tick, environment]."""
    return values.reshape(len(values), -1, count).swapaxes(0, 1).reshape(-1, count)
