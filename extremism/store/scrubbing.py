"""Take deleted rows out of the database's files, where a DELETE and a plain VACUUM both leave their bytes."""

import time

import psycopg
from psycopg import sql

from extremism.errors import ExtremismError
from extremism.store import settings
from extremism.store.queries import query, value

# Longer than a batch of `embed`, which is the longest transaction of our own.
WAIT_SECONDS = 180


def request(conn: psycopg.Connection) -> None:
    """Call it in the transaction that deletes, so that an interrupted scrub is made up for by the next."""
    settings.write(conn, unscrubbed=value(conn, "SELECT pg_current_xact_id()::text"))


def pending(conn: psycopg.Connection) -> str | None:
    """The id of the last transaction whose deleted rows may still be in the files."""
    return settings.read(conn).get("unscrubbed")


def scrub(conn: psycopg.Connection, *, embedded: bool) -> None:
    """Rewrite the tables and their statistics and, in the embedded server, retire its log."""
    if not (transaction := pending(conn)):
        return
    tables = [
        sql.Identifier(*name)
        for name in conn.execute(
            "SELECT schemaname, tablename FROM pg_tables WHERE schemaname IN ('extremism_data', 'extremism_derived')"
        )
    ]
    conn.execute("SELECT set_config('lock_timeout', %s, false)", [f"{WAIT_SECONDS}s"])
    try:
        with conn.transaction():
            # The planner's statistics hold sample values, and ANALYZE keeps those of a table that is now empty.
            if embedded:
                conn.execute(query("forget_statistics"))
            last = value(conn, "SELECT pg_current_xact_id()::text")
        _outlast(conn, last)
        for table in tables:
            conn.execute(sql.SQL("VACUUM (FULL, ANALYZE) {}").format(table))
            # A rewrite clears the map that index-only scans need.
            conn.execute(sql.SQL("VACUUM {}").format(table))
        if embedded:
            conn.execute("VACUUM FULL pg_statistic")
            retire_log(conn)
    except (psycopg.errors.LockNotAvailable, psycopg.errors.DiskFull, TimeoutError) as error:
        cause = (
            "the disk has no room for a copy of the largest table. Free some"
            if isinstance(error, psycopg.errors.DiskFull)
            else "another session holds a transaction open. End it"
        )
        raise ExtremismError(
            f"The posts are gone from every query, but not yet from the database's files: {cause}, "
            "then run the same erase again."
        ) from error
    conn.execute(
        "DELETE FROM extremism_data.settings WHERE name = 'unscrubbed' AND value #>> '{}' = %s", [transaction]
    )


def retire_log(conn: psycopg.Connection) -> None:
    """Remove the files of the write-ahead log, which repeat all that was lately written."""
    conn.execute("SELECT pg_switch_wal()")
    conn.execute("CHECKPOINT")


def _outlast(conn: psycopg.Connection, transaction: str) -> None:
    """Wait until no session can see what was deleted up to this transaction. Until then, a rewrite keeps it."""
    deadline = time.monotonic() + WAIT_SECONDS
    while value(conn, query("still_visible"), {"transaction": transaction}):
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.1)
