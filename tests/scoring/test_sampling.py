"""A partly embedded study gives estimates of what the whole would give."""

import numpy as np
import pytest
from scipy import stats

from tests.support import FakeEncoder

SIZES = {"large": 600, "middling_one": 150, "few": 50}
SCORED = "SELECT * FROM posts JOIN post_scores USING (post_id) WHERE factor = (SELECT min(factor) FROM factor_loadings)"


@pytest.fixture
def unembedded(demo, copy_study, forum_posts, monkeypatch):
    """Has the demo's model, and none of its posts."""
    study = copy_study(demo)
    study.ingest(forum_posts(SIZES), corpus="sampled", language="any")
    study.sql("DELETE FROM extremism_data.posts WHERE corpus <> 'sampled'")
    FakeEncoder(monkeypatch)
    return study


def row(study, view, factor, **key):
    study.refresh()
    ((field, name),) = key.items()
    return study.sql(f"SELECT * FROM {view} WHERE factor = %s AND {field} = %s", [factor, name]).iloc[0]


def test_a_budget_takes_the_same_share_of_every_forum(unembedded, monkeypatch):
    clock = iter(np.arange(0, 1e4, 1.0))
    monkeypatch.setattr(
        "extremism.store.embedding.time", type("Clock", (), {"monotonic": lambda: next(clock)})
    )
    done = unembedded.embed(budget="5s")["posts"].item()
    assert 0 < done < sum(SIZES.values()) / 2
    counts = unembedded.sql(SCORED)["forum"].value_counts()
    for forum, size in SIZES.items():
        assert abs(counts[forum] - size * done / sum(SIZES.values())) < 2


def test_the_order_follows_the_seed(unembedded, copy_study):
    def taken(seed):
        study = copy_study(unembedded)
        study.embed(per_forum=5, seed=seed)
        return set(study.sql(SCORED)["source_id"])

    assert taken(1) == taken(1) != taken(2)


def test_equal_samples_of_unequal_forums_are_weighted_by_forum_size(unembedded):
    unembedded.embed(per_forum=20)
    posts = unembedded.sql(SCORED)
    factor, means = posts["factor"][0], posts.groupby("forum")["score"].mean()
    corpus = row(unembedded, "corpus_scores", factor, corpus="sampled")
    assert corpus["mean"] == pytest.approx(np.average(means[list(SIZES)], weights=list(SIZES.values())))
    assert (corpus["posts"], corpus["coverage"]) == (60, 60 / 800)

    forum, sample = (
        row(unembedded, "forum_scores", factor, forum="few"),
        posts.query("forum == 'few'")["score"],
    )
    margin = stats.t.ppf(0.975, 19) * sample.sem() * np.sqrt(1 - 20 / 50)  # Cochran's, without replacement
    assert forum["sampling_high"] - forum["mean"] == pytest.approx(margin, rel=1e-4)

    unembedded.embed()
    whole = row(unembedded, "forum_scores", factor, forum="few")
    assert whole["sampling_low"] == whole["sampling_high"] == whole["mean"]
    assert unembedded.sql("SELECT * FROM extremism_data.queue").empty


def test_posts_embedded_for_a_purpose_do_not_move_the_estimates(unembedded):
    unembedded.embed(per_forum=20)
    factor = unembedded.sql(SCORED)["factor"][0]
    before = row(unembedded, "forum_scores", factor, forum="large")
    chosen = unembedded.sql("SELECT post_id FROM posts WHERE forum = 'large' AND text LIKE '%people%'")[
        "post_id"
    ]
    assert unembedded.embed(posts=chosen)["posts"].item() > 10
    after = row(unembedded, "forum_scores", factor, forum="large")
    assert (after["posts"], after["mean"]) == (20, pytest.approx(before["mean"]))


def test_a_sampled_later_load_is_weighted_against_a_complete_earlier_one(unembedded, forum_posts):
    unembedded.embed()
    unembedded.ingest(forum_posts({"few": 200}, "later"), corpus="sampled", language="any")
    unembedded.embed(per_forum=10)
    posts = unembedded.sql(SCORED).query("forum == 'few'")
    later = posts["source_id"].str.startswith("later")
    expected = (50 * posts["score"][~later].mean() + 200 * posts["score"][later].mean()) / 250
    assert row(unembedded, "forum_scores", posts["factor"].iloc[0], forum="few")["mean"] == pytest.approx(
        expected
    )
