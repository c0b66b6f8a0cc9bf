"""The studies in the embedded server: one database each."""

import psycopg
from psycopg import sql

from extremism.store import access, connection, scrubbing
from extremism.store.server import Server


def sizes(server: Server) -> dict[str, int]:
    """Each study's bytes on disk. A home that has no server yet is left without one."""
    if not server.data.exists():
        return {}
    server.start()
    with connection.connect(server.url("postgres")) as conn:
        found = "SELECT datname, pg_database_size(oid) FROM pg_database WHERE datname <> ALL(%s) ORDER BY 1"
        return dict(conn.execute(found, [list(connection.SYSTEM_DATABASES)]).fetchall())


def describe(server: Server, study: str) -> tuple[int, str | None]:
    """A study's posts and the release that last opened it. Looking upgrades nothing."""
    with connection.connect(server.url(study)) as conn:
        try:
            (row,) = conn.execute(
                "SELECT (SELECT count(*) FROM public.posts), value ->> 'release' "
                "FROM extremism_data.settings WHERE name = 'schema'"
            )
        except psycopg.errors.UndefinedTable:  # Its creation did not finish.
            return 0, None
    return row


def drop(server: Server, study: str) -> None:
    """Delete a study, with the roles and passwords that it was served with."""
    if (passwords := access.password_file(server.home, study)).exists():
        with connection.connect(server.url(study)) as conn:
            access.revoke(conn, passwords)
    with connection.connect(server.url("postgres")) as conn:
        conn.execute(sql.SQL("DROP DATABASE IF EXISTS {} WITH (FORCE)").format(sql.Identifier(study)))
        scrubbing.retire_log(conn)
