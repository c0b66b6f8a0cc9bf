"""Lookups, aggregate reads and exports, beside what an analyst would write by hand."""

import json
import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import psycopg

from benchmarks.harness import RESULTS, Result, command, process, timed
from benchmarks.large import TARGET, large_study
from extremism import Study, data, encoders
from extremism.store import search_index
from extremism.store.queries import value

QUERIES = ["immigration", "taxes are theft", "how do I fix my bike", "police violence", "I feel lonely"]
BY_HAND = "mean chunk cosine from the embeddings"
# It reads the tables, which is quicker than the chunks view, and uses the quickest operator.
RANKING = """
    SELECT post_id, avg(-(embedding <#> %s::halfvec)) AS score
    FROM extremism_data.chunks JOIN extremism_data.embeddings USING (hash)
    GROUP BY post_id ORDER BY score DESC LIMIT 20
"""
NEAREST = """
import sys, torch, numpy
from sentence_transformers import SentenceTransformer
name, revision, items, text = sys.argv[1:]
model = SentenceTransformer(name, revision=revision, model_kwargs={"dtype": torch.float32})
print(numpy.argsort(-numpy.load(items) @ model.encode(text, normalize_embeddings=True))[:10])
"""


def run(posts: int) -> Iterator[Result]:
    study, smaller = large_study(posts), large_study(posts // 10)
    with psycopg.connect(study.db_url(), autocommit=True, prepare_threshold=None) as conn:
        yield from _index(conn, posts)
        yield from _rankings(study, conn, posts)
        yield from _reads(conn, smaller, posts)
    yield from _commands(study, posts)
    yield from _exports(smaller, posts // 10)


def _index(conn: psycopg.Connection, posts: int) -> Iterator[Result]:
    if not value(conn, "SELECT count(*) FROM extremism_derived.search_index"):
        return
    conn.execute("DROP INDEX extremism_derived.signature_index")
    conn.execute("TRUNCATE extremism_derived.signatures, extremism_derived.search_index")
    seconds = timed(partial(search_index.update, conn))
    size = (
        "SELECT pg_total_relation_size('extremism_derived.signatures') / count(*) FROM extremism_data.chunks"
    )
    yield Result("build the search index", posts, seconds, note=f"{value(conn, size)} bytes per chunk")


def _rankings(study: Study, conn: psycopg.Connection, posts: int) -> Iterator[Result]:
    def top(arguments: str, *params: object) -> set[int]:
        return {row[0] for row in conn.execute(f"SELECT * FROM top_posts(k => 20, {arguments})", params)}

    vectors = [study.vector(text) for text in QUERIES]
    by_hand = timed(lambda: conn.execute(RANKING, [vectors[0]]), 2)
    for option, name in [("item", "ext_03"), ("scale", "Extremism Scale"), ("factor", "Xenophobia")]:
        seconds = timed(partial(top, f"{option} => %s", name), 3)
        yield Result(f"SQL: top 20 by {option}", posts, seconds, BY_HAND, by_hand)
    seconds = timed(lambda: study.search(factor="Xenophobia", k=20), 3)
    yield Result("Study.search(factor=)", posts, seconds, BY_HAND, by_hand)
    seconds = timed(lambda: study.search(text=QUERIES[0], k=20), 3)
    yield Result("Study.search(text=), encoding included", posts, seconds, BY_HAND, by_hand)

    cut = "SELECT percentile_disc(%s::float8) WITHIN GROUP (ORDER BY created_at) FROM posts"
    for share in (1, 0.5, 0.01):
        until = value(conn, cut, [share]) if share < 1 else None
        search = partial(top, "until => %s, embedding => %s, exact => %s", until)
        seconds = float(np.mean([timed(partial(search, vector, False), 2) for vector in vectors]))
        start = time.perf_counter()
        exact = {vector: search(vector, True) for vector in vectors}
        against = (
            (BY_HAND, by_hand) if share == 1 else ("exact", (time.perf_counter() - start) / len(vectors))
        )
        recalls = [len(search(vector, False) & best) / len(best) for vector, best in exact.items()]
        note = f"recall {np.mean(recalls):.3f}, lowest {min(recalls):.2f}"
        yield Result(f"SQL: top 20 by text, among {share:.0%} of posts", posts, seconds, *against, note=note)
    post = value(conn, "SELECT min(post_id) FROM posts")
    yield Result(
        "SQL: top 20 like a post", posts, timed(partial(top, "like_post => %s", post), 3), BY_HAND, by_hand
    )
    yield Result("Study.explain(post)", posts, timed(lambda: study.explain(post), 3))
    yield Result("Study.explain(author=)", posts, timed(lambda: study.explain(author="user1"), 3))
    yield Result("Study.explain(forum=)", posts, timed(lambda: study.explain(forum=TARGET), 3))


def _reads(conn: psycopg.Connection, smaller: Study, posts: int) -> Iterator[Result]:
    """A ratio of 0.5 or more means at most twice the time at ten times the data."""

    def read(conn: psycopg.Connection, view: str) -> float:
        field = "author" if view.startswith("user") else "forum"
        busiest = value(conn, f"SELECT {field} FROM posts GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1")
        return timed(
            lambda: conn.execute(f"SELECT * FROM {view} WHERE {field} = %s", [busiest]).fetchall(), 30
        )

    with psycopg.connect(smaller.db_url(), autocommit=True, prepare_threshold=None) as small:
        for view in (
            *(f"{level}_scores" for level in ("user", "user_month", "forum", "forum_month")),
            "user_month_scores_wide",
            "forum_month_item_scores",
            "forum_month_scale_scores",
        ):
            yield Result(
                f"one key of {view}", posts, read(conn, view), "a tenth of the posts", read(small, view)
            )


def _commands(study: Study, posts: int) -> Iterator[Result]:
    text, items = "The whole system has to go.", RESULTS / "item_vectors.npy"
    np.save(items, encoders.item_vectors(encoders.DEFAULT, [item.text for item in data.items()]))
    spec = encoders.DEFAULT
    theirs, _ = min(process("-c", NEAREST, spec.name, spec.revision, items, text) for _ in range(2))
    for arguments in (["nearest", text], ["score", text], ["search", "--text", text]):
        seconds, peak = min(command(study, *arguments) for _ in range(2))
        yield Result(
            f"CLI: {arguments[0]} TEXT", posts, seconds, "nearest, by sentence-transformers", theirs, peak
        )


def _exports(study: Study, posts: int) -> Iterator[Result]:
    for suffix in ("csv", "parquet"):
        file = RESULTS / f"export.{suffix}"
        url = json.dumps(study.db_url().replace("postgresql:", "postgresql+psycopg:"))
        script = f"import pandas; pandas.read_sql('SELECT * FROM posts', {url}).to_{suffix}({json.dumps(str(file))})"
        theirs, their_peak = process("-c", script)
        seconds, peak = command(study, "export", "posts", "-o", file)
        yield Result(
            f"CLI: export posts as {suffix}",
            posts,
            seconds,
            "pandas",
            theirs,
            peak,
            f"pandas: {their_peak:.0f} MB",
        )
        file.unlink()
