"""Which posts to embed next: a seeded random order, stratified by forum."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import psycopg

from extremism.store import settings
from extremism.store.connection import lock
from extremism.store.queries import query, value


def enqueue(conn: psycopg.Connection, seed: int) -> None:
    """Make a wave of the posts that are neither scored nor queued, and give failed posts another try."""
    with conn.transaction():
        lock(conn, "vectors", shared=True)
        lock(conn, "queue")
        conn.execute("DELETE FROM extremism_data.embed_failures")
        if conn.execute(query("enqueue"), {"seed": seed}).rowcount:
            settings.write(conn, embed_seeds=sorted({*settings.read(conn).get("embed_seeds", []), seed}))
            conn.execute("ANALYZE extremism_data.queue")


def tidy(conn: psycopg.Connection) -> None:
    """Drop the waves that are done."""
    with conn.transaction():
        lock(conn, "vectors", shared=True)
        lock(conn, "queue")
        done = conn.execute(
            "DELETE FROM extremism_data.queue WHERE wave NOT IN (SELECT wave FROM extremism_derived.waves)"
        ).rowcount
    if done:
        conn.execute("VACUUM extremism_data.queue")


@dataclass(frozen=True)
class Plan:
    """The waiting posts that a run should embed: all, the first of each forum, or those named."""

    conn: psycopg.Connection
    per_forum: int | None = None
    posts: Sequence[int] | None = None

    def __len__(self) -> int:
        return value(self.conn, f"SELECT count(*) FROM ({query('waiting_posts')}) AS waiting", self._params)

    def __iter__(self) -> Iterator[int]:
        # Held by the server, so that memory here does not grow with the study.
        with self.conn.cursor("plan", withhold=True) as cursor:
            cursor.itersize = 10_000
            order = "rank, draw" if self.per_forum else "draw"
            cursor.execute(f"{query('waiting_posts')} ORDER BY {order}, post_id", self._params)
            for (post_id,) in cursor:
                yield post_id

    @property
    def _params(self) -> dict[str, object]:
        return {
            "per_forum": self.per_forum,
            "posts": None if self.posts is None else [int(p) for p in self.posts],
        }
