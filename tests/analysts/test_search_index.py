"""Search through the index, in a study just large enough to have one."""

import contextlib
import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from extremism import Study, encoders

POSTS = 20_000
QUERIES = ["rising rents", "immigration", "my bicycle chain", "violence is justified", "tomatoes", "the"]


@pytest.fixture(scope="module")
def add_posts(truth):
    """Loads and embeds posts whose vectors blend three of the demo's, and gives those vectors by source id."""
    random, vectors = np.random.default_rng(0), {}
    centre = truth.vectors.mean(axis=0)

    def encode(texts):
        blends = centre + (truth.vectors - centre)[
            random.integers(len(truth.vectors), size=(3, len(texts)))
        ].sum(0)
        blends = (blends / np.linalg.norm(blends, axis=1, keepdims=True)).astype(np.float16)
        vectors.update(zip(texts, blends, strict=True))
        return blends

    def add(study, ids, text=None):
        texts = [text or f"This is one of the many posts that we wrote, and its number is {i}." for i in ids]
        study.ingest(
            pd.DataFrame({"id": [f"p{i}" for i in ids], "forum": [f"f{i % 100}" for i in ids], "text": texts})
        )
        with pytest.MonkeyPatch.context() as patch:
            stand_in = SimpleNamespace(encode=encode, precision="int8")
            patch.setattr(encoders, "locally", lambda *_: contextlib.nullcontext(stand_in))
            study.embed()
        return vectors

    return add


@pytest.fixture(scope="module")
def large(copy_study, add_posts):
    study = copy_study()
    vectors = add_posts(study, range(POSTS))
    posts = study.sql("SELECT post_id, forum, text FROM posts")
    return study, posts, np.array([vectors[text] for text in posts["text"]], np.float32)


def scalar(study, query):
    return study.sql(query).iloc[0, 0]


def test_a_small_study_has_no_index(mixed):
    assert scalar(mixed, "SELECT count(*) FROM pg_indexes WHERE indexdef ~ 'ivfflat'") == 0


def test_embedding_builds_a_small_index_that_search_uses(large):
    study, _, _ = large
    scans = study.sql(
        "SELECT FROM top_posts(like_post => 1);"
        "SELECT pg_stat_get_xact_numscans('extremism_derived.signature_index'::regclass)"
    )
    assert scans.iloc[0, 0] >= 1
    assert scalar(study, "SELECT pg_total_relation_size('extremism_derived.signatures')") / POSTS < 400


@pytest.mark.parametrize("forums", [100, 50, 1])
def test_recall_is_at_least_95_percent(large, forums):
    study, posts, vectors = large
    names = [f"f{i}" for i in range(forums)]
    recalls = []
    for text in QUERIES:
        scores = pd.Series(vectors @ json.loads(study.vector(text)), posts["post_id"])
        best = scores[posts["forum"].isin(names).values].nlargest(20)
        found = study.search(text=text, k=20, forum=names if forums < 100 else None)
        assert len(found) == 20
        assert list(found["score"]) == pytest.approx(list(scores[found["post_id"]]), abs=2e-4)
        recalls.append(found["post_id"].isin(best.index).mean())
    assert np.mean(recalls) >= 0.95


@pytest.mark.parametrize(("k", "forum", "rows"), [(150, None, 150), (3000, None, 3000), (300, "f7", 200)])
def test_k_rows_come_back_whenever_they_exist(large, k, forum, rows):
    assert large[0].search(text="tomatoes", k=k, forum=forum)["post_id"].nunique() == rows


def test_the_index_follows_new_and_deleted_posts(large, copy_study, add_posts, monkeypatch):
    study = copy_study(large[0])
    twin = large[1].iloc[0]
    with monkeypatch.context() as interrupted:
        interrupted.setattr(study, "_after_embedding", lambda conn: None)
        add_posts(study, [POSTS], twin["text"])
    new = scalar(study, "SELECT post_id FROM extremism_derived.unindexed")
    assert study.search(like=twin["post_id"], k=1)["post_id"][0] == new

    add_posts(study, [POSTS + 1])
    assert scalar(study, "SELECT count(*) FROM extremism_derived.unindexed") == 0
    assert study.search(like=twin["post_id"], k=1)["post_id"][0] == new

    study.sql("DELETE FROM extremism_data.posts WHERE forum = 'f0'")
    assert scalar(study, "SELECT count(*) FROM extremism_derived.signatures") == POSTS + 2 - 201


def test_search_rebuilds_the_index_after_an_upgrade(large, copy_study):
    study = copy_study(large[0])
    study.sql(
        """UPDATE extremism_data.settings SET value = value || '{"definitions": ""}' WHERE name = 'schema'"""
    )
    assert len(study.sql("SELECT * FROM top_posts(like_post => 1)")) == 10
    assert scalar(study, "SELECT count(*) FROM extremism_derived.signatures") == 0
    pd.testing.assert_frame_equal(study.search(like=1), study.search(like=1, exact=True))
    assert scalar(study, "SELECT count(*) FROM extremism_derived.signatures") == POSTS


@pytest.mark.slow
def test_a_restored_study_is_searched_alike(large, home, tmp_path):
    large[0].db_backup(tmp_path / "backup")
    restored = Study("restored_large", home=home)
    restored.db_restore(tmp_path / "backup")
    pd.testing.assert_frame_equal(restored.search(like=1), large[0].search(like=1))
    assert scalar(restored, "SELECT count(*) FROM extremism_derived.signatures") == POSTS
