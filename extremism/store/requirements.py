"""What a database must offer before a study is made in it, and the SQL to ask for when it does not."""

import psycopg
from psycopg import sql

from extremism.errors import ExtremismError
from extremism.store.queries import query, value

OLDEST_SERVER = 15
OLDEST_PGVECTOR = (0, 8)
SCHEMAS = ["aggregates", "extremism_data", "extremism_derived", "extremism_outdated", "extremism_replaced"]


def meet(conn: psycopg.Connection) -> None:
    """Install pgvector if it is missing and this role may. Otherwise refuse, naming what is missing."""
    if (major := conn.info.server_version // 10000) < OLDEST_SERVER:
        raise ExtremismError(f"This server is PostgreSQL {major}. A study needs {OLDEST_SERVER} or newer.")
    if (encoding := conn.info.parameter_status("server_encoding")) != "UTF8":
        raise ExtremismError(
            f"This database stores text as {encoding}, which cannot hold every post. Ask an administrator for: "
            "CREATE DATABASE study ENCODING 'UTF8' TEMPLATE template0 OWNER "
            f"{sql.Identifier(conn.info.user).as_string()};"
        )
    asks = [*_pgvector(conn), *(grant for (grant,) in conn.execute(query("missing_grants")))]
    if asks:
        raise ExtremismError(
            f"The database {conn.info.dbname} is not ready for a study. Ask an administrator to run, in it:\n"
            + "\n".join(f"  {ask};" for ask in asks)
        )


def refuse_taken_schemas(conn: psycopg.Connection) -> None:
    if taken := value(conn, "SELECT nspname FROM pg_namespace WHERE nspname = ANY(%s)", [SCHEMAS]):
        raise ExtremismError(
            f"This database has a schema named {taken} but no study. Rename it, or use another database."
        )


def _pgvector(conn: psycopg.Connection) -> list[str]:
    found = "SELECT default_version, installed_version FROM pg_available_extensions WHERE name = 'vector'"
    available, installed = conn.execute(found).fetchone() or (None, None)
    if _recent(installed):
        return []
    if not _recent(available):
        raise ExtremismError(
            f"A study needs pgvector {'.'.join(map(str, OLDEST_PGVECTOR))} or newer, and this server has "
            f"{available or 'none'}. Ask an administrator to install it, and then to run, in {conn.info.dbname}: "
            + ("ALTER EXTENSION vector UPDATE;" if installed else "CREATE EXTENSION vector;")
        )
    if installed:  # Others may be using it, so it is not ours to update.
        return ["ALTER EXTENSION vector UPDATE"]
    try:
        with conn.transaction():
            conn.execute("CREATE EXTENSION vector SCHEMA public")
    except psycopg.errors.InsufficientPrivilege:
        return ["CREATE EXTENSION vector"]
    return []


def _recent(version: str | None) -> bool:
    return version is not None and tuple(map(int, version.split(".")[:2])) >= OLDEST_PGVECTOR
