"""Keep the aggregate views up to date."""

import psycopg

from extremism.store.queries import value


def refresh(conn: psycopg.Connection, *, force: bool = False) -> bool:
    """Refill the aggregates if they are stale, and say whether they were. It may run inside a transaction."""
    refreshed = value(conn, "SELECT extremism_derived.refresh(%s)", [force])
    if refreshed and conn.info.transaction_status == psycopg.pq.TransactionStatus.IDLE:
        conn.execute("VACUUM (ANALYZE, TRUNCATE false) extremism_derived.cells, extremism_derived.item_cells")
    return refreshed
