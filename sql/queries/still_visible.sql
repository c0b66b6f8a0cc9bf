-- Whether a session may still see rows that a transaction deleted: any older transaction in the server that has
-- written, or any older snapshot in this database. A vacuum's own snapshot holds nothing back.
SELECT pg_snapshot_xmin(pg_current_snapshot()) <= %(transaction)s::xid8 OR EXISTS (
    SELECT FROM pg_stat_activity
    WHERE datname = current_database()
        AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
        AND age(backend_xmin) >= age(xid(%(transaction)s::xid8))
)
