"""Item scores in SQL, beside the textbook cross join: `<=>`, default storage, and a row per post and item."""

from collections.abc import Iterator

import psycopg

from benchmarks.harness import Result, timed
from benchmarks.large import large_study

SIZES = [17_000]  # about 20,000 chunks
TEXTBOOK_TABLES = """
    CREATE TABLE textbook_chunks AS SELECT post_id, embedding::vector FROM chunks;
    CREATE TABLE textbook_items AS SELECT item_id, embedding FROM extremism_data.items;
    CREATE TABLE textbook_scores (post_id bigint, item_id text, score float8);
    ANALYZE textbook_chunks, textbook_items
"""
TEXTBOOK = """
    INSERT INTO textbook_scores
    SELECT post_id, item_id, avg(1 - (chunk.embedding <=> item.embedding))
    FROM textbook_chunks AS chunk CROSS JOIN textbook_items AS item GROUP BY post_id, item_id
"""
DIFFERENCE = """
    SELECT max(abs(ours.score - theirs.score)), (SELECT count(*) FROM chunks)
    FROM item_scores AS ours JOIN textbook_scores AS theirs USING (post_id, item_id)
"""


def run(posts: int) -> Iterator[Result]:
    with psycopg.connect(large_study(posts).db_url()) as conn, conn.transaction(force_rollback=True):
        conn.execute(TEXTBOOK_TABLES)

        def best(table: str, statement: str) -> float:
            times = []
            for _ in range(3):
                conn.execute(f"TRUNCATE {table}")
                times.append(timed(lambda: conn.execute(statement)))
            return min(times)

        ours = best(
            "extremism_data.post_vectors, extremism_derived.unindexed",
            "SELECT extremism_derived.score_posts(array_agg(post_id)) FROM posts",
        )
        theirs = best("textbook_scores", TEXTBOOK)
        difference, chunks = conn.execute(DIFFERENCE).fetchone()
    note = f"{chunks} chunks; scores differ by {difference:.0e} at most"
    yield Result("item scores (SQL)", posts, ours, "cross join", theirs, note=note)
