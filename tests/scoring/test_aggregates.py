import numpy as np
import pandas as pd
import psycopg
import pytest
import statsmodels.api as sm
from pandas.testing import assert_frame_equal
from scipy import stats

from tests.support import FakeEncoder

VIEWS = {
    "user_scores": ["author"],
    "user_month_scores": ["author", "month"],
    "forum_scores": ["forum"],
    "forum_month_scores": ["forum", "month"],
    "corpus_scores": ["corpus"],
    "corpus_month_scores": ["corpus", "month"],
}


@pytest.fixture
def scored(demo, copy_study, forum_posts, monkeypatch):
    """The demo and its model, with posts that lack an author, a forum or a date, and a forum of one."""
    study = copy_study(demo)
    study.sql(f"ALTER DATABASE {study.name} SET TimeZone = 'Pacific/Auckland'")
    FakeEncoder(monkeypatch)
    study.run(forum_posts({"big": 120, "small": 9, "single": 1, None: 15}))
    return study


def test_every_aggregate_view_equals_pandas(scored):
    posts = scored.sql("SELECT * FROM posts JOIN post_scores USING (post_id)")
    posts["month"] = (
        posts["created_at"].dt.tz_convert("UTC").dt.tz_localize(None).dt.to_period("M").dt.start_time
    )
    for view, keys in VIEWS.items():
        keys = [*keys, "factor"]
        found = scored.sql(f"SELECT * FROM {view}")
        if "month" in keys:
            found["month"] = pd.to_datetime(found["month"]).astype(posts["month"].dtype)
        expected = posts.groupby(keys)["score"].agg(
            posts="size", mean="mean", sd="std", share_above_zero=lambda scores: (scores > 0).mean()
        )
        if "author" not in keys:
            by_author = posts.groupby([*keys, "author"])["score"].mean().groupby(keys)
            expected["authors"] = posts.groupby(keys)["author"].nunique()
            expected["author_mean"], expected["author_se"] = by_author.mean(), by_author.sem()
        assert len(found) > 0 and (found["coverage"] == 1).all()
        assert_frame_equal(
            found.set_index(keys).sort_index()[expected.columns], expected, check_dtype=False, atol=1e-6
        )


def test_standard_errors_are_clustered_by_author(scored):
    posts = scored.sql("SELECT * FROM posts JOIN post_scores USING (post_id) WHERE forum = 'big'")
    found = scored.sql("SELECT * FROM forum_scores WHERE forum = 'big'").set_index("factor")
    assert posts["author"].isna().any()
    for factor, rows in posts.groupby("factor"):
        clusters = pd.factorize(rows["author"].fillna(rows["post_id"].astype(str)))[0]
        fit = sm.OLS(rows["score"].to_numpy(), np.ones(len(rows))).fit(
            cov_type="cluster", cov_kwds={"groups": clusters}
        )
        assert found.loc[factor, "se"] == pytest.approx(fit.bse[0])
    assert scored.sql("SELECT se FROM forum_scores WHERE forum = 'single'")["se"].isna().all()


def test_new_posts_make_the_aggregates_stale_until_a_refresh(scored, forum_posts):
    def stale():
        return scored.sql("SELECT stale FROM freshness")["stale"].item()

    assert not stale()
    scored.ingest(forum_posts({"big": 40}, "more"))
    assert stale()
    scored.refresh()
    assert not stale()
    assert set(scored.sql("SELECT coverage FROM forum_scores WHERE forum = 'big'")["coverage"]) == {120 / 160}
    scored.embed()
    assert stale()


def test_readers_see_the_old_aggregates_during_a_refresh_without_waiting(scored):
    before = scored.sql("SELECT * FROM forum_scores ORDER BY 1, 2")
    with psycopg.connect(scored.db_url()) as refreshing:
        refreshing.execute("SELECT extremism_derived.refresh(force => true)")
        assert_frame_equal(
            scored.sql("SET lock_timeout = '2s'; SELECT * FROM forum_scores ORDER BY 1, 2"), before
        )


def test_the_t_quantile_matches_scipy(study):
    found = study.sql("SELECT df, extremism_derived.t_975(df) AS t FROM generate_series(1, 200) AS df")
    np.testing.assert_allclose(found["t"], stats.t.ppf(0.975, found["df"]), atol=0.004)
