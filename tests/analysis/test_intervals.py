"""The coverage of intervals, by seeded simulation."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.intervals import SHAPES, coverage, difference_coverage
from gymdeck.engine.analysis.statistics import IQM, MEAN, estimate

MODERATE, (HEAVY_SKEW, FAILING_SEEDS) = list(SHAPES)[:-2], list(SHAPES)[-2:]


@pytest.mark.parametrize("trim", [MEAN, IQM], ids=["mean", "iqm"])
@pytest.mark.parametrize("seeds", [3, 4, 5, 10, 20])
def test_intervals_hold_their_coverage(seeds, trim):
    # 0.94 is three standard errors of this simulation below 0.95.
    assert min(coverage(shape, seeds, trim, 5000) for shape in MODERATE) > 0.94
    assert coverage(HEAVY_SKEW, seeds, trim, 5000) > 0.89


def test_a_difference_allows_for_the_luck_of_shared_episodes_as_well_as_of_seeds():
    assert min(difference_coverage(seeds, 400) for seeds in (3, 20)) > 0.94


def test_the_iqm_holds_where_some_seeds_fail():
    assert min(coverage(FAILING_SEEDS, seeds, IQM, 5000) for seeds in (3, 5, 10)) > 0.94


@pytest.mark.parametrize(("seeds", "widening"), [(3, 1.88), (5, 1.66), (50, 1.08)])
def test_the_interval_of_the_mean_is_students_widened_for_skew(seeds, widening):
    scores = np.arange(seeds) ** 2.0
    mean, low, high = estimate(scores.tolist(), MEAN)
    students = stats.t.ppf(0.975, seeds - 1) * stats.sem(scores)
    assert mean == pytest.approx(scores.mean())
    assert [mean - low, high - mean] == pytest.approx([widening * students] * 2, rel=0.03)
