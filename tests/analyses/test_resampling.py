import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from extremism.stats.resampling import cluster_counts, percentile_interval, weighted_auc


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5), st.floats(0.1, 9)), max_size=30))
def test_weighted_auc_equals_scikit_learn_with_ties(rows):
    labels, scores, weights = map(np.array, zip(*rows, (True, 2, 1.0), (False, 3, 1.0), strict=True))
    expected = roc_auc_score(labels, scores, sample_weight=weights)
    assert weighted_auc(labels, scores, weights) == pytest.approx(expected)


def test_bootstrap_weights_equal_repeating_the_rows():
    rng = np.random.default_rng(0)
    labels, scores, cluster = np.arange(60) % 2 == 0, rng.normal(size=60), np.arange(60) // 3
    counts = cluster_counts(20, 4, rng)
    assert counts.sum(axis=0).tolist() == [20] * 4
    repeated = [np.repeat(np.arange(60), column.astype(int)) for column in counts[cluster].T]
    expected = [roc_auc_score(labels[rows], scores[rows]) for rows in repeated]
    assert weighted_auc(labels, scores, counts[cluster]) == pytest.approx(expected)


def test_auc_of_one_class_is_undefined():
    assert np.isnan(weighted_auc(np.ones(3, dtype=bool), np.arange(3.0)))


def test_interval_is_undefined_where_most_draws_are():
    low, high = percentile_interval(np.array([np.arange(201.0), np.full(201, np.nan)]))
    assert (low[0], high[0]) == pytest.approx((5, 195))
    assert np.isnan([low[1], high[1]]).all()
