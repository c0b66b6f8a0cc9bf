"""Erase authors, posts, forums or corpora, with all that was derived from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg import sql
from psycopg.rows import dict_row

from extremism.errors import ExtremismError
from extremism.store import aggregates, scrubbing
from extremism.store.connection import lock
from extremism.store.filters import Filters
from extremism.store.pseudonyms import Pseudonyms
from extremism.store.queries import query, value


@dataclass(frozen=True)
class Erasure:
    counts: dict[str, int]
    # Only counted, so that no message repeats a name.
    unknown_authors: int


def erase(conn: psycopg.Connection, kind: str, names: Sequence[Any], *, dry_run: bool) -> Erasure:
    """Delete and refresh in one transaction, so that no reader sees an aggregate of what is gone."""
    with conn.transaction():
        if not dry_run:
            lock(conn, "vectors")  # Loads and embedding hold it shared, a batch at a time.
        found = [_stored(conn, kind, name) for name in names]
        values = [stored for matches in found for stored in matches]
        unknown = [name for name, matches in zip(names, found, strict=True) if not matches]
        # If all are gone and their bytes are not, this is the rerun of an erase that was interrupted.
        if unknown and kind != "author" and (values or not scrubbing.pending(conn)):
            raise ExtremismError(f"This study has no {kind} {unknown[0]!r}. Nothing was erased.")
        (counts,) = _run(conn, "erasure_counts", kind, values)
        if kind == "author" and not dry_run:
            _bar(conn, [*map(str, names), *values])
        if values and not dry_run:
            _run(conn, "erase", kind, values)
            aggregates.refresh(conn, force=True)
            scrubbing.request(conn)
    return Erasure(counts, len(unknown) if kind == "author" else 0)


def _stored(conn: psycopg.Connection, kind: str, name: Any) -> list[Any]:
    if kind == "post":
        if not str(name).isdecimal():
            raise ExtremismError(f"{name!r} is not a post_id, which is a whole number. Nothing was erased.")
        return value(
            conn, "SELECT ARRAY(SELECT post_id FROM extremism_data.posts WHERE post_id = %s)", [int(name)]
        )
    try:
        return getattr(Filters.of(conn, **{kind: str(name)}), kind)
    except ExtremismError:
        return []


def _bar(conn: psycopg.Connection, authors: Sequence[str]) -> None:
    """Keep authors out of later loads, by pseudonym even in a study that keeps names."""
    pseudonyms = Pseudonyms.of(conn)
    stored = [pseudonyms.stored(author) for author in authors]
    conn.execute(
        "INSERT INTO extremism_data.erased SELECT 'author', unnest(%s::text[]) ON CONFLICT DO NOTHING",
        [list(map(pseudonyms.pseudonym, stored)) if pseudonyms.keep_names else stored],
    )


def _run(conn: psycopg.Connection, name: str, kind: str, values: list[Any]) -> psycopg.Cursor[dict[str, Any]]:
    column = sql.Identifier("post_id" if kind == "post" else kind)
    statement = sql.SQL(query("erasure_scope") + query(name)).format(column=column)
    params = {"kind": kind, "values": values, "names": list(map(str, values))}
    return conn.cursor(row_factory=dict_row).execute(statement, params)
