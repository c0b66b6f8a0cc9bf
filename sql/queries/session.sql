-- The settings that every statement counts on, whatever the server's or the role's defaults.
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
SET extra_float_digits = 1;
-- After waiting for a lock, a statement must see what the lock's holder committed.
SET default_transaction_isolation = 'read committed';
-- A batch's transaction stays open while its posts are encoded.
SET idle_in_transaction_session_timeout = 0;
-- Hosted servers often keep pgvector in a schema of its own.
SELECT set_config(
    'search_path',
    concat_ws(', ', 'public', (
        SELECT nullif(extnamespace::regnamespace::text, 'public') FROM pg_extension WHERE extname = 'vector'
    )),
    false
)
