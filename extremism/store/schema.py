"""Bring a database to today's schema, in one transaction."""

import functools
import hashlib
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

import psycopg
from psycopg import sql

from extremism import __version__, data
from extremism.errors import ExtremismError
from extremism.store import items, settings
from extremism.store.connection import lock
from extremism.store.queries import query, value

MIGRATIONS = Path(str(files("extremism.migrations")))


@functools.cache
def definitions() -> list[str]:
    """The files of sql/schema, in the order of their names."""
    folder = Path(str(files("extremism.sql"))) / "schema"
    return [path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.sql"))]


@functools.cache
def wanted() -> dict[str, str]:
    """What marks a database as up to date. Finding it out needs no Alembic, which is slow to import."""
    return {
        "release": __version__,
        "migration": max(path.name[:4] for path in MIGRATIONS.glob("versions/[0-9]*.py")),
        "definitions": hashlib.sha256("".join(definitions()).encode()).hexdigest(),
    }


def ensure(conn: psycopg.Connection, furnish: Callable[[], None]) -> None:
    """Create or upgrade the schema if need be. `furnish` runs once, in the transaction that creates the study."""
    if _installed(conn) == wanted():
        return
    with conn.transaction():
        lock(conn, "schema")
        if (installed := _installed(conn)) == wanted():
            return
        if installed and _order(installed) > _order(wanted()):
            raise ExtremismError(
                f"This study was last opened by a newer extremism ({installed['release']}, format "
                f"{installed['migration']}). Upgrade extremism to open it."
            )
        _migrate(conn)
        _define(conn)
        if not installed:
            items.add(conn, data.items())
            furnish()
        conn.execute("SELECT extremism_derived.refresh(force => true)")
        settings.write(conn, schema=wanted())


def _installed(conn: psycopg.Connection) -> dict[str, str] | None:
    # The catalog is read as a table: unlike a name lookup, that sees what another process has just committed.
    found = conn.execute(
        "SELECT FROM pg_tables WHERE schemaname = 'extremism_data' AND tablename = 'settings'"
    )
    return (
        value(conn, "SELECT value FROM extremism_data.settings WHERE name = 'schema'")
        if found.rowcount
        else None
    )


def _order(mark: dict[str, str]) -> tuple[str, list[int]]:
    return mark["migration"], [int(part) for part in mark["release"].split(".")]


class _Borrowed:
    """The connection as SQLAlchemy gets it: usable, but its transaction is not SQLAlchemy's to end."""

    def __init__(self, conn: psycopg.Connection) -> None:
        self._conn = conn

    def __getattr__(self, name: str) -> object:
        return (lambda: None) if name in ("commit", "rollback", "close") else getattr(self._conn, name)


def _migrate(conn: psycopg.Connection) -> None:
    import sqlalchemy
    from alembic import command
    from alembic.config import Config

    conn.execute("CREATE SCHEMA IF NOT EXISTS extremism_data")
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://",
        creator=lambda: _Borrowed(conn),
        poolclass=sqlalchemy.NullPool,
        use_native_hstore=False,
    )
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with engine.connect() as config.attributes["connection"]:
        command.upgrade(config, "head")


def _define(conn: psycopg.Connection) -> None:
    """Run sql/schema afresh. The public views are replaced in place, so analysts' views and grants survive."""
    conn.execute("CREATE SCHEMA IF NOT EXISTS extremism_derived")
    conn.execute("ALTER SCHEMA extremism_derived RENAME TO extremism_outdated")
    conn.execute("CREATE SCHEMA extremism_derived")
    for definition in definitions():
        conn.execute(definition)
    # Without CASCADE, which would take an analyst's view along. Each round frees what the next can drop.
    while outdated := conn.execute(query("outdated_objects")).fetchall():
        blocked = []
        for kind, name in outdated:
            try:
                with conn.transaction():
                    conn.execute(sql.SQL(f"DROP {kind} IF EXISTS {name}"))
            except psycopg.errors.DependentObjectsStillExist as error:
                blocked.append(error.diag.message_detail or name)
        if len(blocked) == len(outdated):
            raise ExtremismError(
                "The study cannot be upgraded while other objects are built on its private schema: "
                f"{'; '.join(blocked)}. Drop them, or build them on the public views."
            )
    conn.execute("DROP SCHEMA extremism_outdated")
