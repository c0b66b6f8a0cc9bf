from datetime import datetime

import numpy as np
import pytest
from dateutil.relativedelta import relativedelta
from hypothesis import given, settings
from hypothesis import strategies as st

from extremism.stats.activity import Activity, add_months, month_of, months_since
from extremism.stats.cohort import Funnel, matched_cohort, paper_cohort
from extremism.stats.features import History
from tests.analyses.simulation import FORUMS, TARGET, simulate

TIMES = st.datetimes(datetime(1960, 1, 1), datetime(2040, 1, 1))


def activity_of(*posts):
    """Posts as (author, forum, time, words). Forum 0 is the target; under 10 words is too short to score."""
    author, forum, time, words = map(np.array, zip(*sorted(posts, key=lambda p: (p[0], p[2])), strict=True))
    return Activity(np.arange(len(posts)), author, forum, time.astype("datetime64[us]"), words, words >= 10)


@settings(derandomize=True, deadline=None)
@given(TIMES, st.integers(-30, 30), TIMES)
def test_calendar_arithmetic_equals_dateutil(origin, months, time):
    start = np.array([origin], "datetime64[us]")
    assert add_months(start, months)[0] == origin + relativedelta(months=months)
    whole = int(months_since(start, np.array([time], "datetime64[us]"))[0])
    assert origin + relativedelta(months=whole) <= time < origin + relativedelta(months=whole + 1)


def test_an_author_joins_with_a_post_too_short_to_score():
    activity = activity_of(
        (0, 2, "2018-01-01", 20),
        (0, 0, "2020-03-10", 2),
        (0, 0, "2020-09-01", 20),
        (1, 2, "2018-02-01", 20),
        (1, 1, "2020-03-20", 2),
    )
    cohort = matched_cohort(activity, TARGET, lead_months=12)
    assert cohort.joined.astype("datetime64[D]").astype(str).tolist() == ["2020-03-10", "2020-03-20"]
    assert cohort.case.tolist() == [True, False]


def test_every_joiner_is_accounted_for():
    activity = activity_of(
        *[(0, 2, "2018-01-01", 20), (0, 0, "2020-03-10", 20)],
        *[(1, 2, "2019-03-10", 20), (1, 0, "2020-03-10", 20)],  # exactly at the cutoff
        *[(2, 2, "2018-01-01", 3), (2, 0, "2020-03-10", 20)],
        *[(3, 2, "2018-01-01", 20), (3, 0, "2020-04-10", 20)],  # no control in April
        *[(4, 2, "2018-01-01", 20), (4, 1, "2020-03-01", 20)],
        *[(5, 2, "2010-01-01", 20), (5, 1, "2020-03-01", 20)],  # a history from another era
    )
    cohort = matched_cohort(activity, TARGET, lead_months=12)
    assert cohort.funnel == Funnel(joiners=4, too_little_history=2, unmatched=1)
    assert cohort.author.tolist() == [0, 4]
    assert matched_cohort(activity, TARGET, lead_months=12, match_months=1).funnel.unmatched == 1


@pytest.mark.parametrize("seed", range(3))
def test_controls_are_used_once_never_join_and_share_their_cases_month(seed):
    activity = simulate(seed).activity
    cohort = matched_cohort(activity, TARGET, lead_months=12, seed=seed)
    assert len(set(cohort.author)) == len(cohort.author)
    assert np.array_equal(cohort.case, np.isin(cohort.author, activity.author[activity.forum == 0]))
    assert np.array_equal(month_of(cohort.joined), month_of(cohort.joined[cohort.case])[cohort.matched_set])
    assert np.bincount(cohort.matched_set, cohort.weight) == pytest.approx(2)


def test_a_larger_sample_keeps_the_smaller_one():
    activity = simulate(0).activity
    small, large = (matched_cohort(activity, TARGET, lead_months=12, max_cases=n) for n in (20, 50))
    assert (small.cases, large.cases) == (20, 50)
    assert set(small.author) < set(large.author)


def test_the_papers_cases_are_active_in_ten_of_twelve_consecutive_months():
    def joiner(author, months):
        dates = [str(np.datetime64("2020-01") + np.timedelta64(month, "M")) + "-15" for month in months]
        return [(author, 2, "2019-06-01", 20)] + [(author, 0, date, 20) for date in dates]

    activity = activity_of(
        *joiner(0, [*range(9), 11]), *joiner(1, [*range(9), 12]), *joiner(2, [0, *range(20, 30)])
    )
    cohort = paper_cohort(activity, TARGET, random_dates=False)
    assert cohort.author.tolist() == [0, 2]
    assert cohort.funnel.not_active == 1


def test_features_equal_a_plain_filter_on_posts_strictly_before_the_cutoff():
    world = simulate(0, joiners=20, others=100)
    activity = world.activity
    cohort = matched_cohort(activity, TARGET, lead_months=12)
    history = History(activity, cohort, 12)
    scores = history.scores(world.means(history.cells), list("abcd"))
    for score, busy, where in zip(scores, history.activity(), history.forums(FORUMS), strict=True):
        assert "target" not in where.terms
        for member in range(0, len(cohort.author), 7):
            cutoff = cohort.joined[member].item() - relativedelta(months=score.months_before)
            seen = (activity.author == cohort.author[member]) & (activity.time < np.datetime64(cutoff))
            days = [(cutoff - t.item()).total_seconds() / 86400 for t in activity.time[seen][[0, -1]]]
            shares = [np.mean(activity.forum[seen] == FORUMS.index(name)) for name in where.terms]
            assert score.values[member] == pytest.approx(world.scores[seen].mean(axis=0))
            assert np.expm1(busy.values[member]) == pytest.approx(
                [seen.sum(), activity.words[seen].mean(), *days]
            )
            assert where.values[member] ** 2 == pytest.approx(shares)
