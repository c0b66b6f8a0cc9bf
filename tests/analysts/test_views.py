"""The views for BI tools, against pandas."""

import numpy as np
import pandas as pd
import psycopg
import pytest

from extremism import ExtremismError

LEVELS = {
    "forum": ["forum"],
    "forum_month": ["forum", "month"],
    "corpus": ["corpus"],
    "corpus_month": ["corpus", "month"],
}


@pytest.fixture(scope="module")
def posts(truth):
    dates = truth.posts["created_at"]
    return truth.posts.assign(month=[None if pd.isna(d) else d.date().replace(day=1) for d in dates])


def assert_same(found, expected):
    assert found.to_dict() == pytest.approx(expected.to_dict(), abs=2e-4, nan_ok=True)


def scale_means(truth, reverse_keyed):
    items = truth.items.query("reverse_keyed == @reverse_keyed")
    means = truth.item_scores[items.index].T.groupby(items["scale"]).mean().T
    return means.reindex(columns=truth.items["scale"].unique())


def test_scale_scores_keep_reverse_keyed_items_apart(mixed, truth):
    found = mixed.sql("SELECT * FROM scale_scores").set_index(["post_id", "scale"])
    assert_same(found["score"], scale_means(truth, False).stack(future_stack=True))
    assert_same(found["reverse_score"], scale_means(truth, True).stack(future_stack=True))


@pytest.mark.parametrize("level", LEVELS)
def test_item_and_scale_means_equal_pandas(mixed, truth, posts, level):
    keys = LEVELS[level]
    groups = [posts[key] for key in keys]
    items = mixed.sql(f"SELECT * FROM {level}_item_scores").set_index([*keys, "item_id"])
    assert_same(items["mean"], truth.item_scores.groupby(groups).mean().stack())
    assert_same(items["posts"], truth.item_scores.groupby(groups).count().stack())
    scales = mixed.sql(f"SELECT * FROM {level}_scale_scores").set_index([*keys, "scale"])
    for column, reverse_keyed in [("mean", False), ("reverse_mean", True)]:
        assert_same(
            scales[column], scale_means(truth, reverse_keyed).groupby(groups).mean().stack(future_stack=True)
        )


@pytest.mark.parametrize("level", [*LEVELS, "user", "user_month", "post"])
def test_wide_views_equal_pandas(mixed, truth, posts, level):
    keys = (LEVELS | {"user": ["author"], "user_month": ["author", "month"], "post": ["post_id"]})[level]
    wide = mixed.sql(f"SELECT * FROM {level}_scores_wide").set_index(keys)
    for factor in truth.model.factors:
        assert_same(
            wide[factor.name], truth.factor_scores(factor).groupby([posts[key] for key in keys]).mean()
        )


@pytest.mark.parametrize(
    ("level", "key"), [("post", "post_id"), ("user", "author"), ("forum",) * 2, ("corpus",) * 2]
)
def test_percentiles_interpolate_the_reference_quantiles(mixed, truth, posts, level, key):
    factor = truth.model.factors[2]
    means = truth.factor_scores(factor).groupby(posts[key]).mean()
    found = mixed.sql(f"SELECT * FROM {level}_percentiles WHERE factor = %s", [factor.name]).set_index(key)
    expected = np.interp(means, factor.quantiles, range(101))
    assert list(found["percentile"][means.index]) == pytest.approx(expected, abs=0.05)


def test_first_posts_count_those_left_out_of_scoring(mixed):
    loaded = mixed.sql("SELECT author, forum, created_at FROM extremism_data.posts").dropna()
    found = mixed.sql("SELECT * FROM first_posts").set_index(["author", "forum"])
    assert found["created_at"].to_dict() == loaded.groupby(["author", "forum"])["created_at"].min().to_dict()
    assert list(found.loc[found["created_at"] < "2024-01-01", "passed_filters"]) == [False]


def test_a_month_with_nothing_scored_has_coverage_but_no_scores(demo, copy_study):
    study = copy_study(demo)
    text = "One more post about the garden, which nobody has embedded as yet."
    study.ingest(
        pd.DataFrame({"forum": "number_one", "created_at": ["2024-06-09", "2024-08-09"], "text": text})
    )
    study.refresh()
    before = demo.sql("SELECT 1 FROM posts WHERE forum = 'number_one' AND created_at >= '2024-06-01'").shape[
        0
    ]
    late = "WHERE forum = 'number_one' AND month >= '2024-06-01' ORDER BY month"
    found = study.sql(f"SELECT eligible, posts, coverage FROM forum_month_coverage {late}")
    assert found.values.tolist() == [[before + 1, before, before / (before + 1)], [1, 0, 0]]
    for view in ("forum_month_item_scores", "forum_month_scale_scores", "forum_month_scores_wide"):
        assert len(study.sql(f"SELECT DISTINCT month FROM {view} {late}")) == 1


def test_a_renamed_factor_keeps_an_analysts_view_working(demo, copy_study, truth):
    study, old = copy_study(demo), truth.model.factors[0].name
    study.sql(f'CREATE VIEW mine AS SELECT forum, "{old}" AS first FROM forum_scores_wide')
    before = study.sql("SELECT * FROM mine ORDER BY forum")
    for name, column in [('a "b" %s #1', 'a "b" %s #1'), ("posts", "posts #1"), ("é" * 40, "é" * 14 + " #1")]:
        study.models_rename(old, name)
        old = name
        assert column in study.sql("SELECT * FROM forum_scores_wide")
        pd.testing.assert_frame_equal(study.sql("SELECT * FROM mine ORDER BY forum"), before)


def test_a_switch_of_model_is_refused_rather_than_break_a_view(demo, copy_study):
    study = copy_study(demo)
    study.fit(name="two", factors=2)
    study.sql("CREATE VIEW mine AS SELECT * FROM forum_scores_wide")
    with pytest.raises(ExtremismError, match=r"not switched.*view mine depends"):
        study.models_use("two")
    pd.testing.assert_frame_equal(
        study.sql("SELECT * FROM mine ORDER BY 1"), demo.sql("SELECT * FROM forum_scores_wide ORDER BY 1")
    )

    study.sql("DROP VIEW mine")
    for name, factors in [("two", 2), ("fit-1", len(demo.sql("SELECT * FROM factors")))]:
        study.models_use(name)
        wide = study.sql("SELECT * FROM forum_scores_wide").set_index("forum").iloc[:, 3:]
        assert wide.shape[1] == factors
        assert_same(
            wide.stack(), study.sql("SELECT * FROM forum_scores").set_index(["forum", "factor"])["mean"]
        )


def test_a_refresh_blocks_no_reader(demo, copy_study):
    study = copy_study(demo)
    with psycopg.connect(study.db_url()) as writer:
        writer.execute("SELECT extremism_derived.refresh(true)")
        for view in ("forum_scores_wide", "forum_item_scores", "forum_percentiles"):
            assert len(study.sql(f"SET lock_timeout = '1s'; SELECT DISTINCT forum FROM {view}")) == 6
