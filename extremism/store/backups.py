"""A study as one file: a zip of its tables in COPY's binary format, with a manifest.

Unlike a dump of SQL, it restores into an older PostgreSQL, under any role, and beside other people's tables.
"""

import graphlib
import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import psycopg
from psycopg import sql

from extremism import paths
from extremism.errors import ExtremismError
from extremism.store import additions, aggregates, schema
from extremism.store.connection import lock
from extremism.store.queries import query

MANIFEST = "extremism.json"
BLOCK = 2**20
# Vectors hardly compress, and they are most of the file.
VECTOR_TABLES = ("embeddings", "post_vectors")


def write(conn: psycopg.Connection, path: Path, embedded_url: str | None) -> None:
    """Write the study as it is at one moment. Other commands can go on meanwhile."""
    lock(conn, "schema", shared=True, session=True)
    with (
        paths.written(path) as file,
        zipfile.ZipFile(file, "w", compresslevel=1) as archive,
        conn.transaction(),
    ):
        conn.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        tables = {table: columns for table, columns, _ in conn.execute(query("study_tables"))}
        for table, columns in tables.items():
            archive.compression = zipfile.ZIP_STORED if table in VECTOR_TABLES else zipfile.ZIP_DEFLATED
            with (
                archive.open(f"tables/{table}", "w", force_zip64=True) as member,
                io.BufferedWriter(member, BLOCK) as buffer,
                conn.cursor().copy(_copy(table, columns, "TO STDOUT (FORMAT BINARY)")) as rows,
            ):
                for row in rows:
                    buffer.write(row)
        used = "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = 'extremism_data'"
        manifest = {
            "schema": schema.installed(conn),
            "public_names": schema.made_names(conn),
            "tables": tables,
            "sequences": {name: last for name, last in conn.execute(used) if last is not None},
        }
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
        additions.save(conn, archive, embedded_url)


def manifest(path: Path) -> dict[str, Any]:
    """What a backup holds, if this release can restore it."""
    try:
        with zipfile.ZipFile(path) as archive:
            found = json.loads(archive.read(MANIFEST))
        schema.refuse_newer(found["schema"], f"{path} was written")
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError) as error:
        raise ExtremismError(f"{path} is not a whole backup from `extremism db backup`.") from error
    return found


def restore(conn: psycopg.Connection, path: Path, url: str, *, replace: bool) -> None:
    """Make the study from a backup, in one transaction. One of an older format is loaded as such, then upgraded."""
    contents = manifest(path)
    with zipfile.ZipFile(path) as archive:
        with conn.transaction():
            made, aside = {}, []
            if schema.begin_change(conn):
                if not replace:
                    raise ExtremismError(
                        f"The study {conn.info.dbname!r} exists. Restore under another name with --study, "
                        "or overwrite it with --replace."
                    )
                made, aside = schema.made_names(conn), ["extremism_replaced"]
                conn.execute("ALTER SCHEMA extremism_data RENAME TO extremism_replaced")
            schema.migrate(conn, contents["schema"]["migration"])
            try:
                _load(conn, archive, contents)
            except (
                zipfile.BadZipFile,
                zlib.error,
                KeyError,
                psycopg.DataError,
                psycopg.IntegrityError,
            ) as error:
                raise ExtremismError(f"{path} is damaged. Nothing was changed.") from error
            schema.migrate(conn)
            schema.define(conn, made, aside)
            aggregates.refresh(conn, force=True)
        additions.restore(archive, contents["public_names"], url)


def _load(conn: psycopg.Connection, archive: zipfile.ZipFile, contents: dict[str, Any]) -> None:
    parents = {table: others for table, _, others in conn.execute(query("study_tables"))}
    everything = sql.SQL(", ").join(sql.Identifier("extremism_data", table) for table in parents)
    conn.execute(sql.SQL("TRUNCATE {}").format(everything))  # A migration may have put rows in.
    for table in graphlib.TopologicalSorter(parents).static_order():
        with (
            archive.open(f"tables/{table}") as member,
            conn.cursor().copy(
                _copy(table, contents["tables"][table], "FROM STDIN (FORMAT BINARY, FREEZE)")
            ) as rows,
        ):
            while block := member.read(BLOCK):
                rows.write(block)
    for name, last in contents["sequences"].items():
        conn.execute("SELECT setval(format('extremism_data.%%I', %s::text), %s)", [name, last])
    conn.execute(sql.SQL("ANALYZE {}").format(everything))


def _copy(table: str, columns: list[str], direction: str) -> sql.Composed:
    return sql.SQL("COPY {} ({}) {}").format(
        sql.Identifier("extremism_data", table),
        sql.SQL(", ").join(map(sql.Identifier, columns)),
        sql.SQL(direction),
    )
