"""A simulated forum loaded through the product, with a stand-in for the encoder that plants the scores."""

import contextlib
from unittest import mock

import numpy as np
import pytest

from extremism import encoders
from tests.analyses.simulation import FORUMS, simulate
from tests.support import write_posts


class Planted:
    """Gives post n, named by its text's last word, a vector that leans as its simulated scores say."""

    precision = "planted"

    def __init__(self, scores):
        rng = np.random.default_rng(0)
        vectors = scores @ rng.normal(size=(scores.shape[1], 384)) + rng.normal(size=(len(scores), 384))
        vectors += 4 * rng.normal(size=384)
        self.vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)

    def encode(self, texts):
        return self.vectors[[int(text.split()[-1]) for text in texts]]

    def standing_in(self):
        return mock.patch.object(encoders, "locally", lambda *_: contextlib.nullcontext(self))


@pytest.fixture(scope="package")
def world():
    return simulate(0, joiners=36, others=84, posts=90, drift=3)


@pytest.fixture(scope="package")
def planted(world):
    return Planted(world.scores)


@pytest.fixture(scope="package")
def community(copy_study, world, planted, tmp_path_factory):
    """The world as an embedded study. Each joining post is too short to score. Tests may add analyses to it."""
    activity, folder = world.activity, tmp_path_factory.mktemp("community")
    pairs = np.column_stack([activity.author, activity.forum])
    entries = {
        row for row in np.unique(pairs, axis=0, return_index=True)[1].tolist() if activity.forum[row] < 2
    }
    posts = [
        {
            "id": f"p{row}",
            "corpus": "even" if author % 2 == 0 else "odd",
            "author": f"person{author}",
            "forum": FORUMS[forum],
            "created_at": f"{activity.time[row].astype('datetime64[s]')}Z",
            "text": "hello all"
            if row in entries
            else f"we talked about the weather {'again ' * (row % 7)}and then went home, note {row}",
        }
        for row, (author, forum) in enumerate(pairs.tolist())
    ]
    study = copy_study()
    study.ingest(write_posts(folder / "posts.jsonl", posts))
    with planted.standing_in():
        study.embed()
    study.fit(factors=4, activate=True)
    return study
