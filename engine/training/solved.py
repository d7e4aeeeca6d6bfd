"""The statistical rule that decides whether a policy has solved its task. It plays nothing itself.

A check has to pass two tests.

- Its mean beats the target by two standard errors of the difference from a new test of eval.target_episodes.
- It rules out a failure so rare that the episodes so far have missed it, which no standard error can show. For that
  it bets on each episode to beat the target, and has to multiply its stake by some factor. If the true mean is at or
  below the target, the chance of ever doing so is at most one in that factor (Ville's inequality), however long the
  check goes on. The factor grows with each check of a run, so that all their chances add up to 1 in 20.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gymdeck.engine.config.sections.training import EvalSettings

_RISK = 0.05
_STANDARD_ERRORS = 2.0
# The shares of its capital that each bet would lose on the worst score, and the share of the stake that each gets.
_BETS, _STAKES = np.array([0.98, 0.5, 0.25, 0.12, 0.06]), np.array([0.5, 0.2, 0.1, 0.1, 0.1])
# The longest check would meet a failure that strikes once in twice eval.target_episodes, or at least once in this many.
_RAREST_FAILURE = 50
_SECOND_CHANCE_EVERY = 5


class Check(NamedTuple):
    scores: list[float]
    solved: bool


def deserves_check(scores: Sequence[float], target: float, evaluation: int) -> bool:
    """Whether an evaluation's scores are worth a check.

    All of a run's evaluations play the same few episodes, which may be hard ones. So that these cannot keep a good
    policy from its check for ever, every fifth evaluation need only come within three standard errors of the target.
    """
    shortfall = target - float(np.mean(scores))
    if shortfall <= 0 or (evaluation + 1) % _SECOND_CHANCE_EVERY:
        return shortfall <= 0
    return len(scores) == 1 or shortfall <= 3 * float(np.std(scores, ddof=1)) / math.sqrt(len(scores))


def most_episodes(settings: EvalSettings, earlier_checks: int) -> int:
    """The length of the longest check."""
    return math.ceil(max(2 * settings.target_episodes, _RAREST_FAILURE) * _evidence_needed(earlier_checks))


def run_check(episodes: Iterable[float], settings: EvalSettings, earlier_checks: int, worst: float) -> Check:
    """Take scores from `episodes` until they decide, which is after `most_episodes` at the latest.

    `worst` is the lowest score in the run's evaluations and checks so far.
    """
    planned, most = settings.target_episodes, most_episodes(settings, earlier_checks)
    stride = max(5, planned // 20)
    scores: list[float] = []
    for score in episodes:
        scores.append(score)
        if len(scores) % stride and len(scores) not in (planned, most):
            continue
        if len(scores) <= planned and not may_yet_pass(scores, settings):
            break
        if len(scores) >= planned and (solved := _decision(scores, settings, earlier_checks, worst)) is not None:
            return Check(scores, solved)
    return Check(scores, False)


def passes(scores: Sequence[float], settings: EvalSettings, margin: float) -> bool:
    """Whether the scores beat the target by `margin`, and by enough that a new test would too."""
    assert settings.target is not None
    # Relative to the target, equal scores that meet it exactly have no rounding error.
    surplus = np.subtract(scores, settings.target)
    error = float(surplus.std()) * math.sqrt(1 / len(scores) + 1 / settings.target_episodes)
    return float(surplus.mean()) >= max(margin, _STANDARD_ERRORS * error)


def may_yet_pass(scores: Sequence[float], settings: EvalSettings) -> bool:
    """Whether eval.target_episodes would pass if the remaining ones fell midway between mean and upper quartile."""
    hoped = max(min(scores), float(np.mean(scores) + np.quantile(scores, 0.75)) / 2)
    return passes([*scores, *[hoped] * (settings.target_episodes - len(scores))], settings, settings.margin)


def _decision(scores: list[float], settings: EvalSettings, earlier_checks: int, worst: float) -> bool | None:
    """None means that more episodes are needed."""
    assert settings.target is not None
    if not passes(scores, settings, 0.0):
        return False
    needed, most = _evidence_needed(earlier_checks), most_episodes(settings, earlier_checks)
    evidence = _evidence(scores, settings.target, worst)
    if evidence >= needed:
        return True
    # A target that is the best possible score cannot be beaten, only met every time.
    if min(scores) >= settings.target:
        return True if len(scores) >= most else None
    return None if evidence * most / len(scores) >= needed else False


def _evidence(scores: list[float], target: float, worst: float) -> float:
    """The logarithm of the factor by which bets on these scores multiply their stake.

    A failure is taken to score no less than the worst episode so far, or than losing the target's whole size.
    """
    loss = max(target - min(worst, *scores), abs(target))
    if not loss:
        return 0.0
    gains = np.log1p(np.outer(_BETS, np.subtract(scores, target) / loss)).sum(1)
    return float(np.logaddexp.reduce(gains + np.log(_STAKES)))


def _evidence_needed(earlier_checks: int) -> float:
    """The checks' shares of the risk are 4/(4·5), 4/(5·6) and so on, which add up to 1."""
    return math.log((earlier_checks + 4) * (earlier_checks + 5) / 4 / _RISK)
