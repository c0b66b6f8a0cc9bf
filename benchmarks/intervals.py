"""How often the interval from 5% of the posts holds the forum's true mean, on `political` with a small encoder."""

from collections.abc import Iterator

import pandas as pd

from benchmarks.harness import HOME, SHARED, Result, empty_study, timed
from extremism import Study

SIZES = [30]  # samples, each with its own seed
ENCODER = "sentence-transformers/paraphrase-MiniLM-L3-v2"
SHARE = 0.05


def run(samples: int) -> Iterator[Result]:
    study = Study(empty_study("intervals").name, home=HOME, encoder=ENCODER)
    study.run(SHARED / "corpora" / "political.jsonl.gz")
    truth = study.sql("SELECT forum, factor, mean AS truth FROM forum_scores")
    posts, estimates = len(study.sql("SELECT post_id FROM posts")), []

    def sample(seed: int) -> None:
        # The embeddings stay, so that nothing is encoded again.
        study.sql(
            "DELETE FROM extremism_data.post_vectors; TRUNCATE extremism_data.chunks, extremism_data.queue"
        )
        study.embed(posts=[], seed=seed)
        # What a budget reaches if it runs out at this share.
        study.embed(
            posts=study.sql("SELECT post_id FROM extremism_data.queue WHERE draw <= %s", [SHARE])["post_id"]
        )
        study.refresh()
        estimates.append(study.sql("SELECT * FROM forum_scores").merge(truth))

    seconds = timed(lambda: [sample(seed) for seed in range(samples)])
    found = pd.concat(estimates)
    inside = found["truth"].between(found["sampling_low"], found["sampling_high"]).mean()
    note = f"{inside:.1%} of {len(found)} intervals hold the true mean; mean coverage {found['coverage'].mean():.3f}"
    yield Result("a 5% sample, not encoded again", posts, seconds / samples, note=note)
