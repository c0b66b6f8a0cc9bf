"""Bring a database to today's schema, in one transaction."""

import functools
import hashlib
import re
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path

import psycopg
from psycopg import sql

from extremism import __version__, data
from extremism.errors import ExtremismError
from extremism.store import items, requirements, settings
from extremism.store.connection import lock
from extremism.store.queries import query, value

MIGRATIONS = Path(str(files("extremism.migrations")))

Mark = dict[str, str]
Names = dict[str, list[str]]


@functools.cache
def definitions() -> list[str]:
    """The files of sql/schema, in the order of their names."""
    folder = Path(str(files("extremism.sql"))) / "schema"
    return [path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.sql"))]


def public_names() -> Names:
    """What the definitions make in public. A procedure that makes a view takes its name first."""
    text = "".join(definitions())
    return {
        "views": sorted(set(re.findall(r"(?:VIEW public\.|CALL extremism_derived\.\w+\(\s*')(\w+)", text))),
        "functions": sorted(set(re.findall(r"(?:FUNCTION|PROCEDURE) public\.(\w+)", text))),
    }


@functools.cache
def wanted() -> Mark:
    """What marks a database as up to date. Finding it out needs no Alembic, which is slow to import."""
    return {
        "release": __version__,
        "migration": max(path.name[:4] for path in MIGRATIONS.glob("versions/[0-9]*.py")),
        "definitions": hashlib.sha256("".join(definitions()).encode()).hexdigest(),
    }


def ensure(conn: psycopg.Connection, furnish: Callable[[], None]) -> None:
    """Create or upgrade the schema if need be. `furnish` runs once, in the transaction that creates the study."""
    if installed(conn) == wanted():
        return
    with conn.transaction():
        if (mark := begin_change(conn)) == wanted():
            return
        made = made_names(conn) if mark else {}
        migrate(conn)
        define(conn, made)
        if not mark:
            items.add(conn, data.items())
            furnish()
        conn.execute("SELECT extremism_derived.refresh(force => true)")


def installed(conn: psycopg.Connection) -> Mark | None:
    # The catalog is read as a table: unlike a name lookup, that sees what another process has just committed.
    found = conn.execute(
        "SELECT FROM pg_tables WHERE schemaname = 'extremism_data' AND tablename = 'settings'"
    )
    return (
        value(conn, "SELECT value FROM extremism_data.settings WHERE name = 'schema'")
        if found.rowcount
        else None
    )


def made_names(conn: psycopg.Connection) -> Names:
    """The public names that this study has made, and so may replace."""
    return settings.read(conn).get("public_names") or public_names()


def begin_change(conn: psycopg.Connection) -> Mark | None:
    """Take the locks that a change of schema needs, check that it may go ahead, and say what is installed."""
    lock(conn, "schema")
    if (mark := installed(conn)) is None:
        requirements.refuse_taken_schemas(conn)
    else:
        refuse_newer(mark, "This study was last opened")
    requirements.meet(conn)
    return mark


def refuse_newer(mark: Mark, what: str) -> None:
    release, ours = ([int(part) for part in re.findall(r"\d+", m["release"])[:3]] for m in (mark, wanted()))
    if mark["migration"] > wanted()["migration"] or release > ours:
        raise ExtremismError(
            f"{what} by a newer extremism ({mark['release']}, format {mark['migration']}). "
            "Upgrade extremism to open it."
        )


class _Borrowed:
    """The connection as SQLAlchemy gets it: usable, but its transaction is not SQLAlchemy's to end."""

    def __init__(self, conn: psycopg.Connection) -> None:
        self._conn = conn

    def __getattr__(self, name: str) -> object:
        return (lambda: None) if name in ("commit", "rollback", "close") else getattr(self._conn, name)


def migrate(conn: psycopg.Connection, revision: str = "head") -> None:
    """Create or alter the tables."""
    import sqlalchemy
    from alembic import command
    from alembic.config import Config

    # Work in flight ends first. Taken after a table's lock, these could deadlock with it.
    lock(conn, "vectors")
    lock(conn, "refresh")
    conn.execute("CREATE SCHEMA IF NOT EXISTS extremism_data")
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://",
        creator=lambda: _Borrowed(conn),
        poolclass=sqlalchemy.NullPool,
        use_native_hstore=False,
    )
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    try:
        with engine.connect() as config.attributes["connection"]:
            command.upgrade(config, revision)
    except sqlalchemy.exc.DBAPIError as error:
        raise error.orig or error from None


def define(conn: psycopg.Connection, made: Names, aside: Sequence[str] = ()) -> None:
    """Run sql/schema afresh. The public views are replaced in place, so analysts' views and grants survive.

    `made` is what the study had made in public before, and `aside` names schemas to drop with the outdated one.
    """
    names = public_names()
    if taken := _public_objects(conn, names, made):
        raise ExtremismError(
            f"A study needs the name of your own {', '.join(f'{kind} {name}' for kind, name in taken)}. "
            "Rename that, or use another database. Nothing was changed."
        )
    conn.execute("CREATE SCHEMA IF NOT EXISTS extremism_derived")
    conn.execute("ALTER SCHEMA extremism_derived RENAME TO extremism_outdated")
    conn.execute("CREATE SCHEMA extremism_derived")
    # Both for 89_search_path.sql. Until it has run, a function may not find a pgvector that is outside public.
    conn.execute("SELECT set_config('extremism.functions', %s::text[]::text, true)", [names["functions"]])
    conn.execute(
        "SELECT set_config('check_function_bodies', (current_setting('search_path') = 'public')::text, true)"
    )
    for definition in definitions():
        conn.execute(definition)
    schemas = ["extremism_outdated", *aside]
    outdated = [row for schema in schemas for row in conn.execute(query("outdated_objects"), [schema])]
    _drop(conn, [*_public_objects(conn, made, names), *outdated, *(("schema", name) for name in schemas)])
    settings.write(conn, schema=wanted(), public_names=names)


def _public_objects(conn: psycopg.Connection, names: Names, but: Names) -> list[tuple[str, str]]:
    chosen = {kind: sorted({*names.get(kind, [])} - {*but.get(kind, [])}) for kind in ("views", "functions")}
    return conn.execute(query("public_objects"), chosen).fetchall()


def _drop(conn: psycopg.Connection, objects: list[tuple[str, str]]) -> None:
    """Without CASCADE, which would take an analyst's view along. Each round frees what the next can drop."""
    while objects:
        blocked = {}
        for kind, name in objects:
            try:
                with conn.transaction():
                    conn.execute(sql.SQL(f"DROP {kind} IF EXISTS {name}"))
            except psycopg.errors.DependentObjectsStillExist as error:
                blocked[kind, name] = error.diag.message_detail or name
        if len(blocked) == len(objects):
            lines = {line for detail in blocked.values() for line in detail.splitlines()}
            foreign = [
                line for line in sorted(lines) if "extremism_" not in line.partition(" depends on ")[0]
            ]
            raise ExtremismError(
                "The study cannot be changed while other objects are built on parts that must go: "
                f"{'; '.join(foreign).replace('extremism_outdated', 'extremism_derived')}. "
                "Drop them, or build them on the public views. Nothing was changed."
            )
        objects = list(blocked)
