"""What a fit reads from a study. Posts arrive in batches and are reduced to moments at once."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psycopg
from psycopg.types.json import Jsonb

from extremism.data import Item
from extremism.encoders import Spec
from extremism.errors import ExtremismError
from extremism.model import Encoding, Selection, Settings
from extremism.stats.moments import GROUPS, Sample, gather
from extremism.store import settings
from extremism.store.filters import Filters
from extremism.store.queries import query, value

BATCH_BYTES = 4_000_000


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


def read_sample(
    conn: psycopg.Connection, items: dict[Item, int], filters: Filters, choices: Settings
) -> tuple[Sample, Selection]:
    """The moments of the selected posts, all from one snapshot of the study."""
    with conn.transaction():
        conn.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL jit = off")
        counts = conn.execute(query("fit_counts"), filters.params()).fetchall()
        corpora = {corpus: scored for corpus, scored, _ in counts if scored}
        if not (posts := sum(corpora.values())):
            raise ExtremismError(
                "No scored post matches the selection. Widen it, or run `extremism embed` first."
            )
        weights = {corpus: posts / len(corpora) / n for corpus, n in corpora.items() if choices.balance}
        params = filters.params() | {"seed": choices.seed, "weights": Jsonb(weights)}
        sample = gather(_batches(conn, params, list(items.values())), posts, len(items), choices.seed)
    return sample, Selection(
        corpora=corpora,
        unscored=sum(unscored for _, _, unscored in counts),
        forums=filters.forum or [],
        authors=len(filters.author) if filters.author else None,
        since=filters.since.isoformat() if filters.since else None,
        until=filters.until.isoformat() if filters.until else None,
    )


def _batches(
    conn: psycopg.Connection, params: dict, positions: list[int]
) -> Iterator[tuple[np.ndarray, ...]]:
    width = value(conn, "SELECT vector_dims(scores) FROM extremism_data.post_vectors LIMIT 1")
    record = np.dtype(
        [("post_id", ">i8"), ("author", ">i8"), ("weight", ">f8"), ("header", "V4"), ("scores", ">f4", width)]
    )
    params = params | {"after": 0, "rows": BATCH_BYTES // record.itemsize}
    columns = np.array(positions) - 1
    # Unprepared, so that each batch is planned for the filters that it really has.
    while packed := conn.execute(query("fit_batch"), params, binary=True, prepare=False).fetchall()[0][0]:
        batch = np.frombuffer(packed, record)
        params["after"] = int(batch["post_id"].max())
        scores = batch["scores"].astype(np.float32).take(columns, axis=1)
        yield batch["author"] % GROUPS, batch["weight"].astype(float), scores
