import json
import socket

import msgspec
import numpy as np
import pandas as pd
import pytest

from extremism import model


class BruteForce:
    """A study's scores, worked out in NumPy from its chunks' vectors and its model's document."""

    def __init__(self, study):
        self.chunks = study.sql("SELECT * FROM chunks WHERE embedding IS NOT NULL ORDER BY post_id, position")
        self.vectors = self.parse(self.chunks["embedding"])
        self.posts = study.sql("SELECT * FROM posts ORDER BY post_id").set_index("post_id", drop=False)
        self.items = study.sql(
            "SELECT item_id, scale, reverse_keyed, embedding FROM extremism_data.items WHERE current ORDER BY position"
        ).set_index("item_id")
        self.cosines = self.vectors @ self.parse(self.items["embedding"]).T
        self.item_scores = self.per_post(self.cosines).set_axis(self.items.index, axis=1)
        (document,) = study.sql("SELECT document FROM extremism_data.models WHERE active")["document"]
        self.model = msgspec.convert(document, model.Model)

    @staticmethod
    def parse(vectors):
        return np.array([json.loads(vector) for vector in vectors])

    def per_post(self, values):
        return pd.DataFrame(values).groupby(self.chunks["post_id"]).mean()

    def terms(self, cosines, factor):
        """Each item's weight times its keyed, standardised cosine."""
        mean, sd, sign = np.array([[i.mean, i.sd, -1 if i.reverse_keyed else 1] for i in self.model.items]).T
        return (cosines - mean) / sd * sign * factor.weights

    def factor_scores(self, factor):
        return self.terms(self.item_scores, factor).sum(axis=1)


@pytest.fixture(scope="session")
def brute_force():
    return BruteForce


@pytest.fixture(scope="session")
def mixed(demo, copy_study):
    """The demo, plus posts of several chunks, one with no author or date, and a short one that dates a joining."""
    study = copy_study(demo)
    texts = list(study.sql("SELECT text FROM posts ORDER BY source_id")["text"])
    posts = [
        ("long1", "demo_user_01", "old_country", "2024-03-05", " ".join(texts[0:90:9])),
        ("long2", "demo_user_02", "clean_break", "2024-09-05", " ".join(texts[100:200:7])),
        ("unsigned", None, "old_country", None, " ".join(texts[200:202])),
        ("early", "demo_user_01", "old_country", "2023-01-01", "Hello all"),
    ]
    study.ingest(pd.DataFrame(posts, columns=["id", "author", "forum", "created_at", "text"]))
    study.embed()
    study.refresh()
    return study


@pytest.fixture(scope="session")
def truth(mixed):
    return BruteForce(mixed)


@pytest.fixture(scope="session")
def port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
