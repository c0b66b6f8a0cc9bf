-- The two read-only roles, for a study on your own server. Run it as a superuser, in the study's database,
-- after extremism has opened that database once:
--
--     psql "$EXTREMISM_DB" -f db/roles.sql -c '\password analyst' -c '\password viewer'
--
-- Roles belong to the whole server. Give each study its own pair with -v analyst=NAME -v viewer=NAME.
-- It closes the database to every role with no CONNECT grant of its own. Running it again changes nothing.

\set ON_ERROR_STOP on
\if :{?analyst} \else
    \set analyst analyst
\endif
\if :{?viewer} \else
    \set viewer viewer
\endif

BEGIN;

SELECT format('CREATE ROLE %1$I LOGIN; ALTER ROLE %1$I SET default_transaction_read_only = on', name)
FROM unnest(ARRAY[:'analyst', :'viewer']) AS name
WHERE to_regrole(quote_ident(name)) IS NULL \gexec

CALL extremism_derived.grant_access(quote_ident(:'analyst')::regrole, quote_ident(:'viewer')::regrole);

COMMIT;
