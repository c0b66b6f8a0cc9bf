"""What a fit reads from a study. Posts arrive in batches and are reduced to moments at once."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import reduce
from itertools import pairwise
from operator import add
from pathlib import Path

import numpy as np
import psycopg
from psycopg import sql
from psycopg.types.json import Jsonb
from threadpoolctl import threadpool_limits

from extremism.data import Item
from extremism.encoders import Spec
from extremism.errors import ExtremismError
from extremism.model import Encoding, Selection, Settings
from extremism.stats.moments import GROUPS, Sample, gather
from extremism.store import settings
from extremism.store.filters import Filters
from extremism.store.queries import query, value

BATCH_BYTES = 2_000_000
READERS, POSTS_PER_READER = 4, 50_000
READING = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL jit = off"
NO_POSTS = "No scored post matches the selection. Widen it, or run `extremism embed` first."


def current_items(conn: psycopg.Connection) -> dict[Item, int]:
    """The items in their current wording, each with its position in a post's scores."""
    rows = conn.execute(
        "SELECT position, item_id, scale, text, reverse_keyed, wording_source, citation"
        " FROM extremism_data.items WHERE current AND embedding IS NOT NULL ORDER BY position"
    )
    return {Item(*fields): position for position, *fields in rows}


def encoding_of(conn: psycopg.Connection) -> Encoding:
    recorded = settings.read(conn)
    spec = Spec(recorded["encoder"], recorded["revision"])
    # A model is passed around, and a folder's path would name its owner.
    name = Path(spec.name).name if spec.is_folder else spec.name
    return Encoding(encoder=name, revision=spec.revision, keep_quotes=recorded.get("keep_quotes", False))


@threadpool_limits.wrap(limits=1)
def read_sample(
    connect: Callable[[], AbstractContextManager[psycopg.Connection]],
    items: dict[Item, int],
    filters: Filters,
    choices: Settings,
) -> tuple[Sample, Selection]:
    """The moments of the selected posts. Several connections read at once, all from one snapshot."""
    with connect() as conn, conn.transaction():
        conn.execute(READING)
        counts = conn.execute(query("fit_counts"), filters.params()).fetchall()
        corpora = {corpus: scored for corpus, scored, *_ in counts if scored}
        if not (posts := sum(corpora.values())):
            raise ExtremismError(NO_POSTS)
        weights = {corpus: posts / len(corpora) / n for corpus, n in corpora.items()}
        params = filters.params() | {
            "seed": choices.seed,
            "weights": Jsonb(weights) if choices.balance else None,
        }
        snapshot = sql.SQL("SET TRANSACTION SNAPSHOT {}").format(value(conn, "SELECT pg_export_snapshot()"))

        def read(ids: tuple[int, int]) -> Sample:
            with connect() as reader, reader.transaction():
                reader.execute(READING)
                reader.execute(snapshot)
                batches = _batches(reader, params | {"after": ids[0], "last": ids[1]}, list(items.values()))
                return gather(batches, posts, len(items), [choices.seed, ids[0]])

        # The number of readers depends on the posts alone, so every machine adds up in the same order.
        readers = min(READERS, 1 + posts // POSTS_PER_READER)
        before, last = min(row[3] for row in counts) - 1, max(row[4] for row in counts)
        cuts = [before + (last - before) * part // readers for part in range(readers + 1)]
        with ThreadPoolExecutor(readers) as pool:
            sample = reduce(add, pool.map(read, pairwise(cuts)))
    return sample, Selection(
        corpora=corpora,
        unscored=sum(row[2] for row in counts),
        forums=filters.forum or [],
        authors=len(filters.author) if filters.author else None,
        since=filters.since.isoformat() if filters.since else None,
        until=filters.until.isoformat() if filters.until else None,
    )


def _batches(
    conn: psycopg.Connection, params: dict, positions: list[int]
) -> Iterator[tuple[np.ndarray, ...]]:
    # pgvector sends four bytes of header, then float32s: so an item's position is also its column.
    width = 1 + value(conn, "SELECT vector_dims(scores) FROM extremism_data.post_vectors LIMIT 1")
    params["rows"] = BATCH_BYTES // (4 * width)
    while True:
        # Unprepared, so that each batch is planned for the filters that it really has.
        [row] = conn.execute(query("fit_batch"), params, binary=True, prepare=False).fetchall()
        params["after"], authors, weights, vectors = row
        if not vectors:
            return
        scores = np.frombuffer(vectors, ">f4").reshape(-1, width).take(positions, axis=1).astype(np.float32)
        weights = np.frombuffer(weights, ">f8").astype(float) if weights else np.ones(len(scores))
        yield np.frombuffer(authors, ">i8") % GROUPS, weights, scores
