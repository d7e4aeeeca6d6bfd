"""What a learner is given to learn from."""

from typing import NamedTuple

import numpy as np

# Names in `Experience.extras` of the action masks for an observation and for the next one.
MASK, NEXT_MASK = "mask", "next_mask"


class Sequences(NamedTuple):
    """Consecutive steps, for a network with memory. All but `state` have the axes [time, sequence]."""

    observation: np.ndarray
    # The action that led to the observation.
    action: np.ndarray
    # 0 where an episode begins, and otherwise 1.
    going: np.ndarray
    # The memory's state before each sequence, as it was when the steps were played.
    state: np.ndarray


class Experience(NamedTuple):
    """Transitions under two leading axes: [update, batch] from replay, or [tick, environment] as a rollout."""

    observation: np.ndarray
    action: np.ndarray
    # The discounted sum over the n steps.
    reward: np.ndarray
    # As in TF-Agents: gamma ** (n - 1), or 0 after a terminal state. The agent multiplies by gamma once more.
    discount: np.ndarray
    next_observation: np.ndarray
    # False, in rollouts only, where a reset took the decision's place.
    valid: np.ndarray
    # Action masks, and each of the replay's flags, which is set if any of the n steps had it.
    extras: dict[str, np.ndarray]
    # With these, both observations are indices into their flattened [time, sequence]. Replay has a set for each update.
    sequences: Sequences | tuple[()] = ()
