"""Studies whose item scores are simulated, so that what a fit should find is known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from psycopg.types.json import Jsonb

from extremism import Study, encoders
from extremism.stats.patterns import table4
from tests.support import SMALL_ENCODER

POSTS = 900


@dataclass
class Simulated:
    study: Study
    posts: pd.DataFrame
    scores: pd.DataFrame


def simulate(study):
    """Scores planted from the first four factors of Table 4. The label `angry` follows the second."""
    rng, paper = np.random.default_rng(0), table4()
    latent = rng.standard_normal((POSTS, 4))
    latent[:200, 0] += 1
    x = (0.4 + 0.03 * (latent @ paper.loadings[:, :4].T + rng.normal(0, 0.7, (POSTS, 89)))).astype(np.float32)
    ids = np.arange(1, POSTS + 1)
    posts = pd.DataFrame(
        {
            "post_id": ids,
            "corpus": np.where(ids <= 200, "small", "large"),
            "forum": [f"forum{i % 3}" for i in ids],
            "author": [f"secret_author_{i % 150}" for i in ids],
            "created_at": pd.Timestamp("2020-01-01", tz="UTC") + pd.to_timedelta(ids, "D"),
            "words": rng.integers(10, 200, POSTS),
            "angry": latent[:, 1] + rng.standard_normal(POSTS) > 1,
            "rating": (latent[:, 3] + rng.standard_normal(POSTS)).round(2),
        }
    )
    with study._connect() as conn, conn.transaction():
        for post in posts.to_dict("records"):
            conn.execute(
                "INSERT INTO extremism_data.posts (post_id, key, corpus, forum, author, created_at, words) VALUES"
                " (%(post_id)s, gen_random_uuid(), %(corpus)s, %(forum)s, %(author)s, %(created_at)s, %(words)s)",
                post,
            )
            kept = {
                "angry": post["angry"],
                "rating": post["rating"],
                "tone": ["calm", "Angry"][post["angry"]],
            }
            conn.execute(
                "INSERT INTO extremism_data.texts (post_id, text, kept) VALUES (%s, %s, %s)",
                [post["post_id"], f"=secret text, numéro {post['post_id']}", Jsonb(kept)],
            )
        rows = [(int(post), str(scores.tolist())) for post, scores in zip(ids, x, strict=True)]
        conn.cursor().executemany("INSERT INTO extremism_data.post_vectors VALUES (%s, %s::vector)", rows)
    return Simulated(study, posts.set_index("post_id"), pd.DataFrame(x.astype(float), ids, paper.item_ids))


@pytest.fixture(scope="session")
def simulated(copy_study):
    """On the small encoder, with the fitted model `base` active. Read-only."""
    study = copy_study()
    with study._connect() as conn:
        study._prepare(conn)
    made = simulate(study)
    study.fit("base", activate=True)
    return made


@pytest.fixture
def fitted(simulated, copy_study):
    return copy_study(simulated.study, SMALL_ENCODER)


@pytest.fixture
def built_in(copy_study):
    """On the default encoder, which is never loaded: its item vectors are placeholders."""
    study = copy_study(encoder=encoders.DEFAULT.name)
    study.sql("UPDATE extremism_data.items SET embedding = '[1]'")
    return simulate(study)
