"""The record of one load: its file, its options, its counts and its bad rows."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg.types.json import Jsonb

from extremism.sources.table import Rows, Table
from extremism.store import loading
from extremism.store.posts import Post, digest
from extremism.store.queries import value
from extremism.text.cleaning import storable

BAD_ROW = "bad_row"


@dataclass
class Load:
    """Nothing is recorded until the first batch is, so a file that is refused leaves no trace."""

    conn: psycopg.Connection
    table: Table
    columns: dict[str, str]
    options: dict[str, Any]
    text: loading.TextSettings
    replace: bool
    counts: Counter[str] = field(default_factory=Counter)
    load_id: int | None = None

    def write(self, rows: Rows, posts: list[Post]) -> None:
        """Store a batch. Its counts are committed with it, so they hold whenever the load stops."""
        with self.conn.transaction():
            counts = self.counts + rows.skipped + Counter({BAD_ROW: len(rows.rejected)})
            rejected = rows.rejected
            if posts:
                changes = loading.store(self.conn, posts, self.text, replace=self.replace)
                counts += changes.counts
                rejected = rejected + [(line, loading.OTHER_TEXT_REASON) for line in changes.conflicts]
            load_id = self.load_id or self._begin()
            self.conn.execute(
                "UPDATE extremism_data.loads SET counts = %s WHERE load_id = %s", [Jsonb(counts), load_id]
            )
            if rejected:
                with self.conn.cursor().copy("COPY extremism_data.rejected_rows FROM STDIN") as copy:
                    for line, reason in sorted(rejected):
                        copy.write_row((load_id, line, reason))
        self.counts, self.load_id = counts, load_id

    def finish(self, error: str | None) -> None:
        self.conn.execute(
            "UPDATE extremism_data.loads SET finished_at = now(), sha256 = %s, error = %s WHERE load_id = %s",
            [None if error else self.table.sha256(), error and storable(error), self.load_id],
        )

    def _begin(self) -> int:
        table = self.table
        return value(
            self.conn,
            "INSERT INTO extremism_data.loads (file, origin, format, columns, options) "
            "VALUES (%s, %s, %s, %s, %s) RETURNING load_id",
            [
                storable(table.name),
                table.path and digest(table.path).hex(),
                table.format,
                Jsonb({name: storable(column) for name, column in self.columns.items()}),
                Jsonb(self.options),
            ],
        )


def analyze(conn: psycopg.Connection, added: int) -> None:
    """Let the planner see a load that changed the size of the study, without waiting for autovacuum."""
    if (
        added
        > value(conn, "SELECT reltuples FROM pg_class WHERE oid = 'extremism_data.posts'::regclass") / 10
    ):
        conn.execute("ANALYZE (SKIP_LOCKED) extremism_data.posts, extremism_data.texts (post_id)")
