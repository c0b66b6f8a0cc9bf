import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from extremism.stats.compare import Group, Moments, compare_clusters, compare_posts, holm

# Factors are simulated independently, so each is one more trial.
TRIALS = 50


def forums(rng, count, first, *, forum_sd=0.3, spread=1.0, shift=0.0):
    """Forums of unequal sizes, with forum, author and post effects."""
    forum = np.repeat(np.arange(count), np.ceil(rng.lognormal(3, spread, count)).astype(int))
    posts = rng.geometric(0.3, len(forum))
    means = rng.normal(shift, forum_sd, (count, TRIALS))[forum] + rng.normal(0, 0.5, (len(forum), TRIALS))
    means += rng.normal(size=means.shape) / np.sqrt(posts)[:, None]
    return Group(first * 10_000 + np.arange(len(forum)), first + forum, posts, means)


def one_forum(authors, means):
    return Group(np.asarray(authors), np.zeros(len(means), int), np.ones(len(means)), means)


def coverage(results, truth):
    return np.mean([(r.ci_low < truth) & (truth < r.ci_high) for r in results])


@pytest.mark.parametrize(
    ("counts", "shape"),
    [((9, 9), {}), ((5, 13), {"spread": 1.5}), ((5, 5), {"forum_sd": 0}), ((5, 60), {"spread": 0})],
)
def test_groups_of_forums_hold_the_error_rate_and_coverage(counts, shape):
    rng = np.random.default_rng(0)
    null, shifted = (
        [
            compare_clusters(
                forums(rng, counts[0], 0, shift=shift, **shape), forums(rng, counts[1], 100, **shape), "forum"
            )
            for _ in range(40)
        ]
        for shift in (0, 0.4)
    )
    assert 0.02 < np.mean([r.p_value < 0.05 for r in null]) < 0.065
    assert 0.93 < coverage(shifted, 0.4) < 0.98


def test_taking_authors_as_independent_would_fail_on_the_same_forums():
    rng = np.random.default_rng(0)
    results = [compare_clusters(forums(rng, 9, 0), forums(rng, 9, 100), "author") for _ in range(10)]
    assert np.mean([r.p_value < 0.05 for r in results]) > 0.4


def test_authors_in_both_groups_hold_the_coverage():
    rng = np.random.default_rng(1)
    results = []
    for _ in range(40):
        person = rng.normal(size=(40, TRIALS))
        a, b = (
            person[:30] + rng.normal(0.2, 0.5, (30, TRIALS)),
            person[10:] + rng.normal(0, 0.5, (30, TRIALS)),
        )
        results.append(compare_clusters(one_forum(range(30), a), one_forum(range(10, 40), b), "author"))
    assert 0.935 < coverage(results, 0.2) < 0.965


def test_authors_who_span_forums_hold_the_error_rate():
    rng = np.random.default_rng(2)

    def side(first):
        author, forum = np.divmod(rng.permutation(30 * 12)[:200], 12)
        means = rng.normal(size=(30, TRIALS))[author] + rng.normal(0, 0.3, (200, TRIALS))
        return Group(author + first, forum + first, np.ones(200), means)

    assert np.mean([compare_clusters(side(0), side(100), "forum").p_value < 0.05 for _ in range(20)]) < 0.06


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(5, 40), st.integers(5, 40), st.integers(0, 99))
def test_separate_authors_give_welchs_test(size_a, size_b, seed):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(0.5, 2, (size_a, 3)), rng.normal(size=(size_b, 3))
    result = compare_clusters(one_forum(range(size_a), a), one_forum(range(50, 50 + size_b), b), "author")
    welch = stats.ttest_ind(a, b, equal_var=False)
    assert result.p_value == pytest.approx(welch.pvalue)
    assert result.ci_low == pytest.approx(welch.confidence_interval().low)


def test_the_same_authors_on_both_sides_give_the_paired_test():
    a, b = np.random.default_rng(0).normal(size=(2, 12, 3))
    result = compare_clusters(one_forum(range(12), a), one_forum(range(12), a + b), "author")
    assert result.p_value == pytest.approx(stats.ttest_rel(a, a + b).pvalue)


def test_a_prolific_author_counts_once_and_few_clusters_give_no_p_value():
    a = Group(np.array([0, 0, 1]), np.array([0, 1, 0]), np.array([300, 100, 1]), np.array([[4.0], [8], [1]]))
    result = compare_clusters(a, one_forum(range(2, 9), np.arange(-3.0, 4)[:, None]), "author")
    assert result.difference == pytest.approx([(5 + 1) / 2])
    assert np.isnan([result.p_value, result.p_adjusted, result.ci_low]).all()


def test_identical_posts_give_no_p_value():
    same = np.full((6, 1), 0.1)
    result = compare_clusters(one_forum(range(6), same), one_forum(range(6, 12), same * 3), "author")
    assert np.isnan([result.p_value, result.effect_size]).all()


def test_the_paper_protocol_is_students_test():
    rng = np.random.default_rng(0)
    a, b = rng.normal(0.2, 2, (90, 4)), rng.normal(size=(40, 4))
    result = compare_posts(*(Moments(len(x), x.mean(axis=0), x.std(axis=0, ddof=1)) for x in (a, b)))
    student = stats.ttest_ind(a, b)
    assert result.p_value == pytest.approx(student.pvalue)
    assert result.effect_size == pytest.approx(student.statistic * np.sqrt(1 / 90 + 1 / 40))


@settings(derandomize=True, deadline=None, max_examples=5)
@given(st.lists(st.floats(0, 0.3), min_size=4, max_size=11))
def test_holm_equals_statsmodels(p_values):
    adjusted = holm(np.array([np.nan, *p_values]))
    assert np.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(multipletests(p_values, method="holm")[1])
