"""Large studies without days of encoding: real text, made-up authors and dates, and blends of real embeddings.

Everything but the encoder is the product's own path: the posts go through `ingest`, and the vectors through `embed`.
"""

import contextlib
import itertools
import json
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.harness import HOME, RESULTS, Result, command, empty_study, process, real_posts, timed
from extremism import Study, encoders
from extremism.store import search_index

POSTS_PER_AUTHOR, FORUMS, MONTHS = 50, 300, 48
# A tenth of the authors join this forum partway through, so that there is something to forecast.
TARGET = "target"
REAL_VECTORS = 1000


class Blend:
    """Stands in for the encoder. Each vector blends three real ones, so means and covariances stay realistic."""

    precision = "blended"

    def __init__(self) -> None:
        file = RESULTS / "real_vectors.npy"
        if not file.exists():
            texts = [
                " ".join(post["text"].split()[:100])
                for post in itertools.islice(real_posts("pool"), REAL_VECTORS)
            ]
            np.save(file, encoders.load(encoders.DEFAULT).encode(texts))
        real = np.load(file).astype(np.float32)
        self._mean, self._residuals = real.mean(axis=0), real - real.mean(axis=0)
        self._random = np.random.default_rng(0)
        self.seconds = 0.0

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        start = time.thread_time()
        shares = np.sqrt(self._random.dirichlet([1, 1, 1], len(texts))).astype(np.float32)
        picks = self._random.integers(len(self._residuals), size=shares.shape)
        vectors = self._mean + np.einsum("tk,tkd->td", shares, self._residuals[picks])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        self.seconds += time.thread_time() - start
        return vectors

    def standing_in(self) -> contextlib.AbstractContextManager[object]:
        return mock.patch.object(encoders, "locally", lambda *_: contextlib.nullcontext(self))


def posts_file(count: int, first: int = 0) -> Path:
    """`count` posts of 10 to 400 words. A number at the start of each chunk keeps the chunks distinct."""
    path = RESULTS / f"posts_{first}_{count}.jsonl"
    if path.exists():
        return path
    RESULTS.mkdir(parents=True, exist_ok=True)
    words = [post["text"].split() for post in real_posts("pool")]
    texts = [[" ".join(post[start : start + 99]) for start in range(0, len(post), 99)] for post in words]
    random = np.random.default_rng(first)
    authors = random.integers(max(1, (first + count) // POSTS_PER_AUTHOR), size=count)
    month = random.uniform(0, MONTHS, count)
    # Authors keep to a few forums, of very unequal size.
    forums = (random.zipf(1.5, count) * (1 + authors % 7) + authors % 3) % FORUMS
    joined = (authors % 10 == 0) & (month > 24 + authors % 12) & (random.random(count) < 0.5)
    with (draft := path.with_suffix(".new")).open("w") as file:
        for i, number in enumerate(range(first, first + count)):
            post = {
                "id": f"p{number}",
                "corpus": f"corpus{authors[i] % 2}",
                "author": f"user{authors[i]}",
                "forum": TARGET if joined[i] else f"forum{forums[i]}",
                "created_at": int(1_514_764_800 + month[i] * 2_629_800),
                "text": " ".join(f"({number}) {piece}" for piece in texts[number % len(texts)]),
            }
            file.write(json.dumps(post) + "\n")
    return draft.rename(path)


def large_study(count: int) -> Study:
    """An embedded and refreshed study of about `count` posts. It is kept, so leave it as you found it."""
    study = Study(f"large_{count}", home=HOME)
    if not len(study.sql("SELECT 1 FROM corpus_scores LIMIT 1")):
        list(fill(empty_study(study.name), count, posts_file(count)))
    return study


def fill(study: Study, count: int, file: Path, label: str = "") -> Iterator[Result]:
    """Ingest, embed and refresh, timing each."""
    seconds, peak = command(study, "ingest", file)
    yield Result(f"ingest{label}", count, seconds, peak_mb=peak)
    seconds, peak = process("-m", __name__, study.name, times := RESULTS / "embed_times.json")
    chunks, encoding, indexing = json.loads(times.read_text())
    seconds -= encoding + indexing
    yield Result(
        f"embed, without the encoder{label}",
        count,
        seconds,
        peak_mb=peak,
        note=f"{chunks / seconds:,.0f} chunks/s",
    )
    yield Result(f"search index{label}", count, indexing)
    seconds, peak = command(study, "refresh")
    yield Result(f"refresh{label}", count, seconds, peak_mb=peak)


def _embed(name: str, times: str) -> None:
    blend, update, indexing = Blend(), search_index.update, [0.0]
    with (
        blend.standing_in(),
        mock.patch.object(search_index, "update", lambda conn: indexing.append(timed(lambda: update(conn)))),
    ):
        chunks = int(Study(name, home=HOME).embed()["chunks_encoded"].item())
    Path(times).write_text(json.dumps([chunks, blend.seconds, sum(indexing)]))


if __name__ == "__main__":
    _embed(*sys.argv[1:])
