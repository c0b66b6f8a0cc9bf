"""The study's encoder, and the items' vectors under it."""

from collections.abc import Callable, Sequence
from typing import Any

import psycopg

from extremism.store import settings
from extremism.store.connection import lock
from extremism.store.queries import value

EmbedItems = Callable[[Sequence[str]], Any]


def is_fixed(conn: psycopg.Connection) -> bool:
    """Whether any post has been embedded, after which the encoder cannot change."""
    return value(conn, "SELECT EXISTS (SELECT FROM extremism_data.post_vectors)")


def record(conn: psycopg.Connection, name: str, revision: str) -> None:
    """Note the encoder. Item vectors of another revision are dropped, so call this only before it is fixed."""
    if settings.read(conn).get("revision") != revision:
        conn.execute("UPDATE extremism_data.items SET embedding = NULL")
    settings.write(conn, encoder=name, revision=revision)


def embed_items(conn: psycopg.Connection, embed: EmbedItems) -> None:
    """Give new wordings their vectors, and score every embedded post on them."""
    unembedded = "SELECT position, text FROM extremism_data.items WHERE embedding IS NULL ORDER BY position"
    if not conn.execute(unembedded).rowcount:
        return
    with conn.transaction():
        lock(conn, "vectors")
        lock(conn, "refresh")
        if items := conn.execute(unembedded).fetchall():
            positions, texts = zip(*items, strict=True)
            conn.cursor().executemany(
                "UPDATE extremism_data.items SET embedding = %s::float8[]::vector WHERE position = %s",
                zip(embed(texts).tolist(), positions, strict=True),
            )
            conn.execute("SELECT extremism_derived.score_items(%s)", [positions[0]])
