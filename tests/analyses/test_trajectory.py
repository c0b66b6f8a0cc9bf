import numpy as np
import pytest
from statsmodels.nonparametric.smoothers_lowess import lowess

from extremism.stats.cohort import group_posts, matched_cohort, member_posts, paper_cohort
from extremism.stats.trajectory import trajectory
from tests.analyses.simulation import TARGET, simulate


def follow(world, cohort=None, split=True):
    cohort = cohort or matched_cohort(world.activity, TARGET, lead_months=0)
    cells = group_posts(*member_posts(world.activity, cohort, -12, 12))
    means = world.means(cells)
    return trajectory(cohort, cells, means, months=12, span=0.5, split=split, seed=0), cells, means


def test_a_planted_drift_is_traced():
    result, _, _ = follow(simulate(0, drift=2))
    assert result.joiners.smoothed[:, 0] == pytest.approx(
        2 * np.minimum(1, result.months / 12 + 1.04), abs=0.25
    )
    assert result.controls.smoothed[:, 0] == pytest.approx(0, abs=0.15)


def test_a_jump_at_joining_does_not_leak_into_the_months_before():
    world = simulate(0, jump=2)
    (split, _, _), (whole, _, _) = follow(world), follow(world, split=False)
    assert split.joiners.smoothed[split.months == -1, 0] == pytest.approx(0, abs=0.25)
    assert whole.joiners.smoothed[whole.months == -1, 0] > 0.6
    assert split.change.ci_low[0] < 2 < split.change.ci_high[0]


def test_bands_and_contrast_cover_the_truth():
    results = [follow(simulate(seed, factors=20, posts=25, others=300))[0] for seed in range(10)]
    bands = np.mean([(r.joiners.ci_low < 0) & (r.joiners.ci_high > 0) for r in results])
    contrasts = np.mean([(r.change.ci_low < 0) & (r.change.ci_high > 0) for r in results])
    assert 0.92 < bands < 0.97
    assert 0.9 < contrasts < 0.99


def test_a_shared_trend_is_no_difference():
    change = follow(simulate(0, era=1))[0].change
    assert change.joiners_change[0] == pytest.approx(1, abs=0.15)
    assert change.ci_low[0] < 0 < change.ci_high[0]


def test_the_paper_protocol_equals_statsmodels():
    world = simulate(0, drift=1, posts=120, joiners=60, others=100)
    cohort = paper_cohort(world.activity, TARGET, random_dates=True)
    result, cells, means = follow(world, cohort, split=False)
    for curve, group in ((result.joiners, cohort.case), (result.controls, ~cohort.case)):
        mine = group[cells.member]
        expected = lowess(
            means[mine, 0], cells.month[mine], frac=0.5, it=0, xvals=result.months.astype(float)
        )
        assert curve.smoothed[:, 0] == pytest.approx(expected)
        assert curve.authors.tolist() == [(cells.month[mine] == month).sum() for month in range(-12, 13)]


def test_months_with_few_authors_show_no_value():
    curve = follow(simulate(0, joiners=12, posts=15))[0].joiners
    assert 0 < (curve.authors < 5).sum() < 25
    assert np.array_equal(np.isnan(curve.mean[:, 0]), curve.authors < 5)
    assert np.array_equal(np.isnan(curve.smoothed[:, 0]), curve.authors < 5)
